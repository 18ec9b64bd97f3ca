Sizes:
  type: object
  description: Figures in the baseline, or their change since.
  properties:
    count: { $ref: 'common.yaml#/Change' }
    bytes: { $ref: 'common.yaml#/Change' }
    retained_bytes: { $ref: 'common.yaml#/Change' }
Instance:
  type: object
  required: [id, identity, status, type, address, generation, bytes, retained_bytes, has_stack]
  properties:
    id: { $ref: 'common.yaml#/OptionalId', description: 'Null for a deleted object: see `baseline.id`.' }
    identity: { $ref: 'common.yaml#/OptionalId', description: The same in each snapshot of an `identity` recording. }
    status: { type: [string, 'null'], examples: [created, active, deleted] }
    uncertain:
      type: boolean
      description: It is called active, but a background GC may have let it take the place of another of its type and size.
    type: { type: string }
    address: { $ref: 'common.yaml#/Address' }
    generation: { $ref: 'common.yaml#/Text', description: Null in a .gcdump. }
    bytes: { $ref: 'common.yaml#/Bytes' }
    retained_bytes: { $ref: 'common.yaml#/Bytes', description: With all that only it keeps alive. }
    has_stack: { type: boolean }
    baseline:
      $ref: '#/Sizes'
      properties:
        id: { $ref: 'common.yaml#/OptionalId' }
    change: { $ref: '#/Sizes' }
Path:
  type: object
  required: [root, uncertain, steps, folded]
  properties:
    folded:
      type: object
      description: The path as a developer reads it. It starts at its last DI singleton, and a run of framework objects is one step.
      properties:
        root: { type: string }
        steps:
          type: array
          items:
            type: object
            properties:
              step: { type: integer, description: The index in `steps` of its first object. }
              field: { $ref: 'common.yaml#/Text' }
              meaning: { $ref: 'common.yaml#/Text', examples: [a running timer] }
    root:
      type: object
      required: [kind, name, thread, label]
      properties:
        kind:
          type: string
          examples: [static, thread_static, strong_handle, pinned_handle, finalizer_queue, frozen, stack, various]
        name: { $ref: 'common.yaml#/Text', description: A field's or a thread's name. }
        thread: { $ref: 'common.yaml#/Count', description: "On one object's path, the thread's id as the target sees it." }
        label: { type: string, examples: [static Shop.Cache.orders] }
    uncertain: { type: boolean, description: 'It starts at a word on a stack, which may be stale.' }
    steps:
      type: array
      description: From the root's object to the one asked about.
      items:
        type: object
        required: [type, type_id, field, link, cycle]
        properties:
          type: { type: string }
          label: { type: string, description: 'The type''s name, or for a state machine or a closure, its method''s.' }
          type_id: { $ref: 'common.yaml#/Id' }
          field: { $ref: 'common.yaml#/Text', description: Of the step before. Null for a plain array's element. }
          link: { $ref: 'common.yaml#/Text', description: 'A field that leads on to the same type, as in a linked list.' }
          cycle: { type: integer, description: 'How many steps, ending with this one, may repeat; else 0.' }
          id: { $ref: 'common.yaml#/Id', description: "On one object's path: the step's last object." }
          repeats: { type: integer, description: "On one object's path: the objects folded into the step." }
PathGroup:
  $ref: '#/Path'
  required: [path, count, bytes, example]
  properties:
    path: { type: string, description: The path on one line. }
    count: { $ref: 'common.yaml#/Count' }
    bytes: { $ref: 'common.yaml#/Bytes' }
    example: { $ref: 'common.yaml#/OptionalId', description: One of the objects. }
    baseline: { $ref: '#/Sizes' }
    change: { $ref: '#/Sizes' }
BriefObject:
  type: object
  required: [id, type, type_id, bytes, retained_bytes]
  properties:
    id: { $ref: 'common.yaml#/Id' }
    type: { type: string }
    label: { type: string, description: 'The type''s name, or for a state machine or a closure, its method''s.' }
    type_id: { $ref: 'common.yaml#/Id' }
    bytes: { $ref: 'common.yaml#/Bytes' }
    retained_bytes: { $ref: 'common.yaml#/Bytes', description: Null for garbage. }
References:
  type: array
  description: The 100 that retain most.
  items:
    $ref: '#/BriefObject'
    required: [field]
    properties:
      field: { $ref: 'common.yaml#/Text' }
HeapObject:
  $ref: '#/BriefObject'
  required:
    [identity, address, generation, live, pinned, dominator, path, references, reference_count, referrers, referrer_count,
     roots, root_count, allocation_stack]
  properties:
    identity: { $ref: 'common.yaml#/OptionalId' }
    address: { $ref: 'common.yaml#/Address' }
    generation: { $ref: 'common.yaml#/Text', description: Null in a .gcdump. }
    live: { type: boolean }
    pinned: { type: boolean }
    count: { $ref: 'common.yaml#/Count', description: 'Of a collection, or the non-null elements of an array of references.' }
    capacity: { $ref: 'common.yaml#/Count' }
    dominator:
      description: The nearest object that every path to this one leads through.
      oneOf: [{ $ref: '#/BriefObject' }, { type: 'null' }]
    path:
      oneOf: [{ $ref: '#/Path' }, { type: 'null' }]
    references: { $ref: '#/References' }
    reference_count: { type: integer }
    referrers: { $ref: '#/References' }
    referrer_count: { type: integer }
    roots:
      type: array
      description: The first 100 roots that refer to it directly.
      items: { $ref: '#/Path/properties/root' }
    root_count: { type: integer }
    allocation_stack:
      anyOf: [{ $ref: 'allocations.yaml#/Stack' }, { type: 'null' }]
Dominator:
  type: object
  description: The objects of one type that the parent node keeps alive; or a root; or all that is too small to list.
  required: [id, name, kind, type_id, example, count, bytes, retained_bytes, has_children]
  properties:
    id: { $ref: 'common.yaml#/OptionalId' }
    name: { type: string }
    label: { type: string, description: 'The type''s name, or for a state machine or a closure, its method''s.' }
    kind: { type: string, examples: [root, type, rest] }
    type_id: { $ref: 'common.yaml#/OptionalId' }
    example: { $ref: 'common.yaml#/OptionalId', description: The object that retains most. }
    count: { $ref: 'common.yaml#/Count' }
    bytes: { $ref: 'common.yaml#/Bytes' }
    retained_bytes: { $ref: 'common.yaml#/Bytes' }
    has_children: { type: boolean }
    baseline: { $ref: '#/Sizes' }
    change: { $ref: '#/Sizes' }
Finding:
  type: object
  required: [id, kind, severity, title, evidence, remedy]
  properties:
    id: { type: string, description: The same in each snapshot of a target for as long as the cause lasts. }
    kind: { type: string, examples: [growing_type, dominant_holder, near_limit] }
    severity: { type: string, examples: [info, warning, critical] }
    title: { type: string }
    evidence:
      type: array
      items:
        type: object
        required: [label, value, unit, link]
        properties:
          label: { type: string }
          value: { type: [number, string, 'null'] }
          unit: { type: string, examples: [bytes, count, percent, seconds, bytes_per_second, text] }
          link: { $ref: 'common.yaml#/Text', description: The path of the route that shows it. }
    remedy: { type: string }
    since: { type: [string, 'null'], format: date-time, description: The first of the snapshots in a row that have it. }
    last_seen_at:
      type: [string, 'null']
      format: date-time
      description: Set where this snapshot's objects could not be examined, and the finding is carried from an earlier one.
