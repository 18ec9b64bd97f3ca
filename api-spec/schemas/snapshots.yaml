Snapshot:
  type: object
  description: What a list of snapshots says of each.
  required: [id, target, number, name, taken_at, cause, live_bytes, live_objects, capture]
  properties:
    id: { $ref: 'common.yaml#/Id' }
    target: { $ref: 'common.yaml#/Id' }
    number: { type: integer, description: Counts from 1 within the target. }
    name: { $ref: 'common.yaml#/Text' }
    taken_at: { $ref: 'common.yaml#/Time' }
    cause:
      type: string
      description: '`manual`, `scheduled`, `limit`, `size`, `growth`, `leak_hunt`, `recording_end` or `imported`.'
    cause_detail: { $ref: 'common.yaml#/Text' }
    resident_bytes: { $ref: 'common.yaml#/Bytes' }
    file_bytes: { $ref: 'common.yaml#/Bytes' }
    has_graph: { type: boolean, description: 'The disk limit drops the graph of old snapshots, and with it paths and objects.' }
    live_bytes: { $ref: 'common.yaml#/Bytes' }
    live_objects: { $ref: 'common.yaml#/Count' }
    capture:
      type: object
      required: [method, pause_ms, complete]
      properties:
        method: { $ref: 'common.yaml#/Text', description: '`precopy`, `fork`, `copy`, `events`, `core` or `gcdump`. Null with no heap part.' }
        method_reason: { $ref: 'common.yaml#/Text', description: Why each cheaper method was passed over. }
        pause_ms: { $ref: 'common.yaml#/Real' }
        duration_ms: { $ref: 'common.yaml#/Real' }
        complete: { type: boolean }
        parts:
          type: array
          items:
            type: object
            required: [name, state, reason]
            properties:
              name: { type: string }
              state: { type: string, description: '`complete`, `partial`, `missing` or `not_applicable`.' }
              reason: { $ref: 'common.yaml#/Text' }
Figures:
  allOf:
    - $ref: '#/Snapshot'
    - type: object
      required: [stack_only_bytes, finalizer_queue_bytes, garbage_awaiting_finalization_bytes, memory, generations, loh,
        assemblies, malloc, container, gc, breakdown]
      properties:
        garbage_bytes: { $ref: 'common.yaml#/Bytes' }
        stack_only_bytes: { $ref: 'common.yaml#/Bytes', description: Live only through a word on a stack. }
        finalizer_queue_bytes: { $ref: 'common.yaml#/Bytes' }
        garbage_awaiting_finalization_bytes: { $ref: 'common.yaml#/Bytes' }
        memory: { $ref: '#/Memory' }
        generations:
          type: object
          required: [gen0, gen1, gen2, loh, poh, frozen]
          additionalProperties: { $ref: '#/Generation' }
        loh: { $ref: '#/Loh' }
        assemblies:
          type: object
          required: [count, dynamic_count, warning]
          properties:
            count: { $ref: 'common.yaml#/Count' }
            dynamic_count: { $ref: 'common.yaml#/Count' }
            from_bytes_count: { $ref: 'common.yaml#/Count' }
            loader_bytes: { $ref: 'common.yaml#/Bytes' }
            warning: { $ref: 'common.yaml#/Text', description: 'Set when they are many, or growing since the baseline.' }
        malloc:
          type: object
          required: [arenas, in_use_bytes, free_resident_bytes]
          properties:
            arenas: { $ref: 'common.yaml#/Count' }
            in_use_bytes: { $ref: 'common.yaml#/Bytes' }
            free_bytes: { $ref: 'common.yaml#/Bytes' }
            reason: { $ref: 'common.yaml#/Text', description: Why the figures are null or approximate. }
            free_resident_bytes: { $ref: 'common.yaml#/Bytes' }
        container:
          type: object
          required: [limit_bytes, usage_bytes, working_set_bytes, page_cache_bytes, kernel_bytes]
          additionalProperties: { $ref: 'common.yaml#/Bytes' }
        gc:
          type: object
          required: [server, committed_bytes, hard_limit_bytes]
          properties:
            server: { $ref: 'common.yaml#/Flag' }
            committed_bytes: { $ref: 'common.yaml#/Bytes' }
            heap_count: { $ref: 'common.yaml#/Count' }
            hard_limit_bytes: { $ref: 'common.yaml#/Bytes' }
        gc_activity: { $ref: 'runtime.yaml#/GcActivity' }
        resources: { $ref: 'runtime.yaml#/Resources' }
        account:
          type: array
          description: Each part of the account, with null for one that does not apply.
          items:
            type: object
            properties:
              name: { type: string }
              bytes: { type: [integer, 'null'] }
        breakdown: { $ref: '#/Breakdown' }
Summary:
  allOf:
    - $ref: '#/Figures'
    - type: object
      properties:
        baseline: { $ref: '#/Figures', description: The baseline's own summary. Only with `baseline`. }
        change:
          type: object
          description: Now less the baseline, for each size and count above and in the same shape. Only with `baseline`.
Memory:
  type: object
  required: [resident_bytes, private_bytes, committed_bytes, categories]
  properties:
    resident_bytes: { $ref: 'common.yaml#/Bytes' }
    private_bytes: { $ref: 'common.yaml#/Bytes' }
    committed_bytes: { $ref: 'common.yaml#/Bytes' }
    swap_bytes: { $ref: 'common.yaml#/Bytes' }
    gc_resident_bytes: { $ref: 'common.yaml#/Bytes', description: Of the GC's object heaps and empty regions. }
    categories:
      type: array
      items:
        type: object
        required: [category, resident_bytes, committed_bytes, reserved_bytes]
        properties:
          category:
            type: string
            description: '`managed_heap`, `heap`, `image`, `mapped_file`, `shareable`, `stack`, `profiler_heap` or `other`.'
          resident_bytes: { $ref: 'common.yaml#/Bytes' }
          committed_bytes: { $ref: 'common.yaml#/Bytes' }
          reserved_bytes: { $ref: 'common.yaml#/Bytes' }
Generation:
  type: object
  required: [size_bytes, live_bytes, garbage_bytes, free_bytes]
  additionalProperties: { $ref: 'common.yaml#/Bytes' }
Loh:
  type: object
  required: [size_bytes, fragment_count, fragment_bytes, largest_fragment_bytes, unusable_bytes, threshold_bytes,
    verdict, verdict_reason, remedy]
  properties:
    size_bytes: { $ref: 'common.yaml#/Bytes' }
    fragment_count: { $ref: 'common.yaml#/Count' }
    fragment_bytes: { $ref: 'common.yaml#/Bytes' }
    largest_fragment_bytes: { $ref: 'common.yaml#/Bytes' }
    unusable_bytes: { $ref: 'common.yaml#/Bytes', description: In fragments too small for any large object. }
    threshold_bytes: { $ref: 'common.yaml#/Bytes', description: The size from which an object is large. }
    verdict: { $ref: 'common.yaml#/Text', description: '`none`, `possible` or `severe`.' }
    verdict_reason: { $ref: 'common.yaml#/Text', description: 'The verdict in plain words, with its thresholds.' }
    remedy: { $ref: 'common.yaml#/Text' }
Breakdown:
  type: [object, 'null']
  description: .NET and unmanaged memory, as slices that sum to `total_bytes`. Null with no heap part.
  required: [total_bytes, basis, slices]
  properties:
    total_bytes: { type: integer, minimum: 0 }
    basis: { type: string, description: 'What the total is, in plain words.' }
    slices:
      type: array
      items:
        type: object
        required: [name, bytes]
        properties:
          name:
            type: string
            description: |
              A heap (`gen0`, `gen1`, `gen2`, `loh`, `poh`, `frozen`), whose bytes equal those of
              `types?generation=`; then `garbage`, `unused` and `unmanaged`.
          bytes: { $ref: 'common.yaml#/Bytes' }
