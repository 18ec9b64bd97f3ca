openapi: 3.1.0
info:
  title: heapwatch
  version: '1'
  summary: Memory snapshots of running .NET processes.
  description: |
    Sizes are bytes, times are RFC 3339 in UTC, and addresses are hex strings. An unknown value is null, never
    zero. Every enumeration is open: expect new values. Ids are opaque.

    **Fixed URLs.** Every route under `/snapshots/{snapshot}` is also served under
    `/targets/{target}/snapshots/latest`, `previous` and `first`.

    **Lists** take `limit`, `offset`, `sort`, `filter` and `format=csv`. With `baseline`, each row gains `baseline`
    and `change`, and rows that are gone are listed too.

    **A POST** needs no body and answers when the work is done. With `Prefer: respond-async` it answers 202 and a job.

    **Errors** are RFC 9457 problem documents.
servers:
  - url: /
security:
  - token: []
tags:
  - { name: Targets, description: The watched processes. }
  - { name: Snapshots, description: A target's memory at one moment. }
  - { name: Heap, description: The managed objects of a snapshot. }
  - { name: Runtime, description: 'Async calls, threads, GCs and waste.' }
  - { name: Values, description: What objects contain. They need `--allow-values` and the values token. }
  - { name: Memory, description: The address space and unmanaged memory. }
  - { name: Recordings, description: Costlier tracking that is switched on for a while. }
  - { name: Daemon, description: heapwatch itself. }
paths:
  /healthz: { $ref: 'api-spec/paths/daemon.yaml#/health' }
  /metrics: { $ref: 'api-spec/paths/daemon.yaml#/metrics' }
  /sign-in: { $ref: 'api-spec/paths/daemon.yaml#/signIn' }
  /api/v1/status: { $ref: 'api-spec/paths/daemon.yaml#/status' }
  /api/v1/jobs/{id}: { $ref: 'api-spec/paths/daemon.yaml#/job' }
  /api/v1/processes: { $ref: 'api-spec/paths/targets.yaml#/processes' }
  /api/v1/targets: { $ref: 'api-spec/paths/targets.yaml#/targets' }
  /api/v1/targets/{target}: { $ref: 'api-spec/paths/targets.yaml#/target' }
  /api/v1/targets/{target}/timeline: { $ref: 'api-spec/paths/targets.yaml#/timeline' }
  /api/v1/targets/{target}/gc: { $ref: 'api-spec/paths/targets.yaml#/gc' }
  /api/v1/targets/{target}/recordings: { $ref: 'api-spec/paths/recordings.yaml#/recordings' }
  /api/v1/targets/{target}/recordings/{kind}: { $ref: 'api-spec/paths/recordings.yaml#/recording' }
  /api/v1/targets/{target}/leak-hunt: { $ref: 'api-spec/paths/recordings.yaml#/leak_hunt' }
  /api/v1/targets/{target}/snapshots: { $ref: 'api-spec/paths/snapshots.yaml#/of_target' }
  /api/v1/targets/{target}/snapshots/{position}: { $ref: 'api-spec/paths/snapshots.yaml#/by_position' }
  /api/v1/snapshots/{snapshot}: { $ref: 'api-spec/paths/snapshots.yaml#/snapshot' }
  /api/v1/snapshots: { $ref: 'api-spec/paths/exports.yaml#/import' }
  /api/v1/snapshots/{snapshot}/export: { $ref: 'api-spec/paths/exports.yaml#/export' }
  /api/v1/snapshots/{snapshot}/types: { $ref: 'api-spec/paths/heap.yaml#/types' }
  /api/v1/snapshots/{snapshot}/types/{type}: { $ref: 'api-spec/paths/heap.yaml#/type' }
  /api/v1/snapshots/{snapshot}/types/{type}/instances: { $ref: 'api-spec/paths/retention.yaml#/instances' }
  /api/v1/snapshots/{snapshot}/types/{type}/paths: { $ref: 'api-spec/paths/retention.yaml#/paths' }
  /api/v1/snapshots/{snapshot}/objects/{object}: { $ref: 'api-spec/paths/retention.yaml#/object' }
  /api/v1/snapshots/{snapshot}/objects/{object}/references: { $ref: 'api-spec/paths/retention.yaml#/references' }
  /api/v1/snapshots/{snapshot}/dominators: { $ref: 'api-spec/paths/retention.yaml#/dominators' }
  /api/v1/snapshots/{snapshot}/findings: { $ref: 'api-spec/paths/retention.yaml#/findings' }
  /api/v1/snapshots/{snapshot}/allocations: { $ref: 'api-spec/paths/allocations.yaml#/tree' }
  /api/v1/snapshots/{snapshot}/allocations/flame: { $ref: 'api-spec/paths/allocations.yaml#/flame' }
  /api/v1/snapshots/{snapshot}/types/{type}/allocations: { $ref: 'api-spec/paths/allocations.yaml#/of_type' }
  /api/v1/snapshots/{snapshot}/loh-fragments: { $ref: 'api-spec/paths/heap.yaml#/loh_fragments' }
  /api/v1/snapshots/{snapshot}/assemblies: { $ref: 'api-spec/paths/heap.yaml#/assemblies' }
  /api/v1/snapshots/{snapshot}/async: { $ref: 'api-spec/paths/runtime.yaml#/async' }
  /api/v1/snapshots/{snapshot}/threads: { $ref: 'api-spec/paths/runtime.yaml#/threads' }
  /api/v1/snapshots/{snapshot}/gc: { $ref: 'api-spec/paths/runtime.yaml#/gc' }
  /api/v1/snapshots/{snapshot}/waste: { $ref: 'api-spec/paths/runtime.yaml#/waste' }
  /api/v1/snapshots/{snapshot}/values: { $ref: 'api-spec/paths/values.yaml#/values' }
  /api/v1/snapshots/{snapshot}/objects/{object}/values: { $ref: 'api-spec/paths/values.yaml#/object' }
  /api/v1/snapshots/{snapshot}/objects/{object}/keys: { $ref: 'api-spec/paths/values.yaml#/keys' }
  /api/v1/snapshots/{snapshot}/types/{type}/values: { $ref: 'api-spec/paths/values.yaml#/type' }
  /api/v1/snapshots/{snapshot}/regions: { $ref: 'api-spec/paths/memory.yaml#/regions' }
  /api/v1/snapshots/{snapshot}/modules: { $ref: 'api-spec/paths/memory.yaml#/modules' }
  /api/v1/snapshots/{snapshot}/account: { $ref: 'api-spec/paths/memory.yaml#/account' }
  /api/v1/snapshots/{snapshot}/unmanaged: { $ref: 'api-spec/paths/unmanaged.yaml#/unmanaged' }
  /api/v1/snapshots/{snapshot}/unmanaged/{row}/stacks: { $ref: 'api-spec/paths/unmanaged.yaml#/stacks' }
  /api/v1/page-maps: { $ref: 'api-spec/paths/page-maps.yaml#/page_maps' }
  /api/v1/page-maps/{id}: { $ref: 'api-spec/paths/page-maps.yaml#/page_map' }
  /api/v1/page-maps/{id}/lines: { $ref: 'api-spec/paths/page-maps.yaml#/lines' }
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: |
        `heapwatch token` prints the admin token, which opens everything. The read token (`--read`) may only GET,
        and the metrics token (`--metrics`) opens only `/metrics`.
