AsyncGroup:
  type: object
  required: [method, waits_on, count, retained_bytes, stack, frames]
  properties:
    method: { type: string, description: The innermost that is the application's own. }
    waits_on: { type: string, examples: [the semaphore Shop.Api.gate] }
    count: { $ref: 'common.yaml#/Count' }
    retained_bytes: { $ref: 'common.yaml#/Bytes', description: 'What their state machines keep alive.' }
    stack: { type: string }
    example: { $ref: 'common.yaml#/OptionalId' }
    frames:
      type: array
      description: Innermost first.
      items:
        type: object
        properties:
          method: { type: string }
          await: { type: integer, description: 'Which of the method''s awaits it waits at, from 1.' }
    baseline: { type: object }
    change: { type: object }
ThreadGroup:
  type: object
  required: [method, name, count, held_bytes, stack, frames]
  properties:
    method: { type: string, description: The innermost that is the application's own. }
    name: { $ref: 'common.yaml#/Text', description: 'Null if their names differ in more than numbers.' }
    count: { $ref: 'common.yaml#/Count' }
    held_bytes: { $ref: 'common.yaml#/Bytes', description: 'What only stacks keep alive. Null without the object graph.' }
    stack: { type: string }
    example: { $ref: 'common.yaml#/OptionalId' }
    frames:
      type: [array, 'null']
      description: Innermost first. Null if the stack could not be read.
      items:
        type: object
        properties:
          method: { type: string }
    baseline: { type: object }
    change: { type: object }
GcGroup:
  type: object
  required: [generation, reason, background, count, pause_ms, longest_pause_ms]
  properties:
    generation: { type: integer }
    reason: { type: string, examples: [small_allocation, large_allocation, induced] }
    background: { type: boolean }
    count: { $ref: 'common.yaml#/Count' }
    pause_ms: { $ref: 'common.yaml#/Real' }
    longest_pause_ms: { $ref: 'common.yaml#/Real' }
    baseline: { type: object }
    change: { type: object }
GcActivity:
  type: [object, 'null']
  description: The GCs of the last five minutes, or since watching began. Null if they were not being followed.
  properties:
    window_seconds: { type: number }
    count: { $ref: 'common.yaml#/Count' }
    full_count: { $ref: 'common.yaml#/Count' }
    paused_percent: { $ref: 'common.yaml#/Real' }
    longest_pause_ms: { $ref: 'common.yaml#/Real' }
    allocated_bytes_per_second: { $ref: 'common.yaml#/Real', description: 'Measured from GC to GC, so null with fewer than two.' }
    pauses:
      type: array
      items:
        type: object
        properties:
          up_to_ms: { $ref: 'common.yaml#/Real', description: 'Null for the longest.' }
          count: { $ref: 'common.yaml#/Count' }
Counts:
  type: array
  items:
    type: object
    properties:
      name: { type: string }
      count: { $ref: 'common.yaml#/Count' }
Resources:
  type: object
  properties:
    thread_count: { $ref: 'common.yaml#/Count' }
    mapping_count: { $ref: 'common.yaml#/Count' }
    file_mapping_count: { $ref: 'common.yaml#/Count' }
    waiting_async_count: { $ref: 'common.yaml#/Count', description: 'Async methods that wait, the outer ones of each call included.' }
    descriptor_count: { $ref: 'common.yaml#/Count' }
    descriptors: { $ref: '#/Counts' }
    handles: { $ref: '#/Counts' }
Waste:
  type: object
  required: [kind, owner, type, count, wasted_bytes]
  properties:
    kind: { type: string, examples: [empty, sparse, duplicate_strings, garbage] }
    owner: { $ref: 'common.yaml#/Text', description: 'The field that holds them. Null for garbage.' }
    type: { type: string }
    count: { $ref: 'common.yaml#/Count' }
    wasted_bytes: { $ref: 'common.yaml#/Bytes' }
    used: { $ref: 'common.yaml#/Count', description: 'Elements, over all of these collections.' }
    capacity: { $ref: 'common.yaml#/Count' }
    bytes_each: { $ref: 'common.yaml#/Bytes', description: 'Of a duplicate string.' }
    text: { $ref: 'common.yaml#/Text', description: 'Of a duplicate string, with `values=true`.' }
    cut: { type: boolean, description: That text is only its beginning. }
    example: { $ref: 'common.yaml#/OptionalId' }
    baseline: { type: object }
    change: { type: object }
