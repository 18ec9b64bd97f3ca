Type:
  type: object
  description: The live objects of one type.
  required: [id, name, module, count, bytes, retained_bytes]
  properties:
    id: { $ref: 'common.yaml#/OptionalId', description: Null for a type that only the baseline has. }
    name: { type: string }
    label: { type: string, description: 'The type''s name, or for a state machine or a closure, its method''s.' }
    module: { $ref: 'common.yaml#/Text' }
    count: { $ref: 'common.yaml#/Count' }
    bytes: { $ref: 'common.yaml#/Bytes' }
    retained_bytes: { $ref: 'common.yaml#/Bytes', description: With all that only these objects keep alive. }
    bytes_percent: { type: [number, 'null'], description: 'Its share of all live bytes, or of those in the chosen heap, from 0 to 100.' }
    estimated: { type: boolean, description: 'With `group_by=method`, whether the figures come from samples.' }
    samples: { $ref: 'common.yaml#/Count', description: 'With `group_by=method`, how many.' }
    baseline:
      type: object
      required: [id, count, bytes, retained_bytes]
      properties:
        id: { $ref: 'common.yaml#/OptionalId' }
        count: { $ref: 'common.yaml#/Count' }
        bytes: { $ref: 'common.yaml#/Bytes' }
        retained_bytes: { $ref: 'common.yaml#/Bytes' }
    change:
      type: object
      required: [count, bytes, retained_bytes, created, deleted]
      properties:
        count: { $ref: 'common.yaml#/Change' }
        bytes: { $ref: 'common.yaml#/Change' }
        retained_bytes: { $ref: 'common.yaml#/Change' }
        created: { $ref: 'common.yaml#/Count', description: Null without the `identity` recording. }
        deleted: { $ref: 'common.yaml#/Count', description: Null without the `identity` recording. }
        uncertain:
          $ref: 'common.yaml#/Count'
          description: Active objects that may have been replaced unseen. Created and deleted may both be higher by as many.
LohFragment:
  type: object
  required: [address, size_bytes, offset_bytes]
  properties:
    address: { $ref: 'common.yaml#/Address' }
    size_bytes: { $ref: 'common.yaml#/Bytes' }
    offset_bytes: { $ref: 'common.yaml#/Bytes', description: 'Into the LOH, with its regions laid end to end.' }
    baseline: { type: object }
    change: { type: object }
Assembly:
  type: object
  description: The assemblies that share a name, path and load context.
  required: [name, path, dynamic, collectible, load_context, count]
  properties:
    name: { $ref: 'common.yaml#/Text' }
    path: { $ref: 'common.yaml#/Text' }
    dynamic: { $ref: 'common.yaml#/Flag' }
    collectible: { $ref: 'common.yaml#/Flag' }
    load_context: { $ref: 'common.yaml#/Text' }
    count: { $ref: 'common.yaml#/Count' }
    baseline:
      type: object
      properties:
        count: { $ref: 'common.yaml#/Count' }
    change:
      type: object
      properties:
        count: { $ref: 'common.yaml#/Change' }
