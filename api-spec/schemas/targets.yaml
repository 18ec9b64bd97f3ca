Runtime:
  type: [object, 'null']
  description: Null for a process that is not .NET.
  required: [version]
  properties:
    version: { $ref: 'common.yaml#/Text' }
Container:
  type: [object, 'null']
  description: Null outside a container.
  required: [id, name, pod, namespace]
  properties:
    id: { $ref: 'common.yaml#/Text' }
    name: { $ref: 'common.yaml#/Text' }
    pod: { $ref: 'common.yaml#/Text' }
    namespace: { $ref: 'common.yaml#/Text' }
Process:
  type: object
  required: [pid, name, command, user, runtime, resident_bytes, target]
  properties:
    pid: { type: integer }
    name: { type: string }
    command: { $ref: 'common.yaml#/Text' }
    user: { $ref: 'common.yaml#/Text' }
    runtime: { $ref: '#/Runtime' }
    container: { $ref: '#/Container' }
    started_at: { $ref: 'common.yaml#/OptionalTime' }
    resident_bytes: { $ref: 'common.yaml#/Bytes' }
    target: { $ref: 'common.yaml#/OptionalId', description: Its target's id while it is watched. }
Target:
  type: object
  description: One run of a watched process. Its history outlives it.
  required: [id, pid, name, state, runtime, container, resident_bytes, limit_bytes, worst_finding, latest_snapshot,
    capabilities, started_at, ended_at, exit, command, schedule, previous_run, snapshot_count, trend]
  properties:
    id: { $ref: 'common.yaml#/Id' }
    pid: { type: integer }
    name: { type: string, description: 'The entry assembly, or else the program.' }
    command: { $ref: 'common.yaml#/Text' }
    state: { type: string, description: '`running`, `ended`, `detached` (no longer selected) or `imported`.' }
    runtime: { $ref: '#/Runtime' }
    container: { $ref: '#/Container' }
    started_at: { $ref: 'common.yaml#/OptionalTime' }
    ended_at: { $ref: 'common.yaml#/OptionalTime' }
    exit:
      type: [object, 'null']
      required: [reason, detail]
      properties:
        reason: { type: string, description: '`exited`, `signal`, `oom_kill`, `exec`, `stopped`, `unobserved` or `unknown`.' }
        detail: { $ref: 'common.yaml#/Text' }
        status: { type: [integer, 'null'] }
        signal: { type: [integer, 'null'] }
        during_capture: { type: boolean }
    user: { $ref: 'common.yaml#/Text' }
    previous_run: { $ref: 'common.yaml#/OptionalId' }
    next_run: { $ref: 'common.yaml#/OptionalId' }
    resident_bytes: { $ref: 'common.yaml#/Bytes' }
    limit_bytes: { $ref: 'common.yaml#/Bytes', description: 'The nearer of the GC''s hard limit and the cgroup''s.' }
    limit_used_bytes: { $ref: 'common.yaml#/Bytes', description: What counts against that limit. }
    limit_kind: { $ref: 'common.yaml#/Text', description: '`container` or `gc`.' }
    trend:
      type: array
      description: Recent resident sizes, oldest first.
      items: { $ref: 'common.yaml#/Bytes' }
    schedule:
      type: object
      required: [interval_seconds, suspended, reason]
      properties:
        interval_seconds: { type: [number, 'null'], description: Null when there are no scheduled snapshots. }
        method: { $ref: 'common.yaml#/Text' }
        max_pause_ms: { $ref: 'common.yaml#/Count' }
        observe_only: { type: boolean }
        next_at: { $ref: 'common.yaml#/OptionalTime' }
        last_error: { $ref: 'common.yaml#/Text', description: Why the latest capture failed. }
        suspended: { type: boolean, description: Automatic captures have stopped until someone resumes them. }
        reason: { $ref: 'common.yaml#/Text' }
    snapshot_count: { type: integer }
    latest_snapshot:
      type: [object, 'null']
      required: [id, name, taken_at, live_bytes, examined]
      properties:
        id: { $ref: 'common.yaml#/Id' }
        name: { $ref: 'common.yaml#/Text' }
        taken_at: { $ref: 'common.yaml#/Time' }
        live_bytes: { $ref: 'common.yaml#/Bytes' }
        examined: { type: boolean, description: 'Until it is, `worst_finding` is that of an earlier snapshot, or null.' }
    worst_finding:
      type: [object, 'null']
      required: [kind, severity, title]
      properties:
        kind: { type: string }
        severity: { type: string }
        title: { type: string }
    capabilities:
      type: array
      items:
        type: object
        required: [name, available, reason, remedy]
        properties:
          name: { type: string }
          available: { type: boolean }
          reason: { $ref: 'common.yaml#/Text' }
          remedy: { $ref: 'common.yaml#/Text' }
Timeline:
  type: object
  required: [from, to, samples, gcs, gaps]
  properties:
    from: { $ref: 'common.yaml#/Time' }
    to: { $ref: 'common.yaml#/Time' }
    samples:
      type: array
      items:
        type: object
        required: [at, resident_bytes, private_bytes, swap_bytes, gen0_bytes, gen1_bytes, gen2_bytes, loh_bytes,
          poh_bytes, gc_committed_bytes, container_usage_bytes, container_working_set_bytes, limit_bytes,
          limit_used_bytes]
        description: The generations are as the latest GC left them.
        properties:
          at: { $ref: 'common.yaml#/Time' }
        additionalProperties: { $ref: 'common.yaml#/Bytes' }
    gcs:
      type: array
      items:
        type: object
        required: [at, generation, pause_ms]
        properties:
          at: { $ref: 'common.yaml#/Time' }
          generation: { type: integer, description: The oldest that was collected. }
          collections: { type: integer, description: Over 1 where neighbours were merged. }
          induced: { type: boolean }
          longest_pause_ms: { $ref: 'common.yaml#/Real' }
          pause_ms: { $ref: 'common.yaml#/Real' }
    gaps:
      type: array
      description: Stretches between two samples in which none was taken, as when no daemon ran.
      items:
        type: object
        required: [from, to]
        properties:
          from: { $ref: 'common.yaml#/Time' }
          to: { $ref: 'common.yaml#/Time' }
ForcedGc:
  type: object
  required: [before_bytes, after_bytes, collections, pause_ms]
  properties:
    before_bytes: { $ref: 'common.yaml#/Bytes' }
    after_bytes: { $ref: 'common.yaml#/Bytes' }
    collections:
      $ref: 'common.yaml#/Count'
      description: Every GC that the request caused. It is 0 if a full GC of the process's own served instead.
    pause_ms: { $ref: 'common.yaml#/Real' }
Recording:
  type: object
  required: [kind, state, started_at, ends_at, seconds_left, reason]
  properties:
    kind: { type: string, description: '`identity`, `allocations` or `unmanaged`.' }
    state: { type: string, description: '`off`, `starting`, `running` or `failed`.' }
    started_at: { $ref: 'common.yaml#/OptionalTime' }
    ends_at: { $ref: 'common.yaml#/OptionalTime' }
    seconds_left: { $ref: 'common.yaml#/Real' }
    reason: { $ref: 'common.yaml#/Text', description: Why it failed or ended. }
    default_duration_seconds: { $ref: 'common.yaml#/Real', description: Null if it runs until it is stopped. }
    cost: { $ref: 'common.yaml#/Text', description: What it costs the target. }
RecordingRequest:
  type: object
  additionalProperties: false
  properties:
    duration_seconds: { type: number, minimum: 1, maximum: 86400 }
