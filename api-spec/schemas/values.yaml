Kept:
  type: object
  required: [objects, bytes, sampled, expires_at]
  properties:
    objects: { $ref: 'common.yaml#/Count' }
    bytes: { $ref: 'common.yaml#/Bytes' }
    sampled: { type: boolean, description: 'They passed `--max-values`, so a uniform sample of each class was kept.' }
    expires_at: { type: string, format: date-time }

Shown:
  type: object
  required: [kind, type, text, object, length, cut]
  properties:
    kind:
      type: string
      description: '`scalar`, `string`, `struct`, `object`, `null`, or `unread` for one that was not kept.'
    type: { $ref: 'common.yaml#/Text' }
    text: { type: [string, 'null'], description: 'As a debugger shows it. A string has no quotes. Null if unread.' }
    object: { $ref: 'common.yaml#/OptionalId', description: What it refers to. }
    length: { $ref: 'common.yaml#/Count', description: 'Of a string in UTF-16 units, or of an inline array or a fixed buffer, whose `fields` are its first 1,024 elements.' }
    cut: { type: boolean, description: The text is only its beginning. }

Value:
  $ref: '#/Shown'
  properties:
    name: { type: string, description: Of a field. }
    fields: { type: [array, 'null'], items: { type: object }, description: "A struct's fields, in this same form." }

ObjectValues:
  $ref: '#/Shown'
  required: [fields, entries]
  properties:
    fields: { type: array, items: { $ref: '#/Value' } }
    entries:
      type: [object, 'null']
      description: Of an array or a collection.
      required: [count, total, cut, has_keys, offset, limit, items]
      properties:
        count: { $ref: 'common.yaml#/Count', description: How many it has. }
        total: { type: integer, description: 'How many were kept, and can be paged.' }
        cut: { type: boolean }
        has_keys: { type: boolean }
        offset: { type: integer }
        limit: { type: integer }
        items:
          type: array
          items:
            type: object
            properties:
              index: { type: integer }
              key: { oneOf: [{ $ref: '#/Value' }, { type: 'null' }], description: Null in a sequence. }
              value: { oneOf: [{ $ref: '#/Value' }, { type: 'null' }], description: Null in a set. }

Tally:
  $ref: 'common.yaml#/List'
  required: [fields, prefixes, counted, sampled]
  properties:
    fields: { type: array, items: { type: string }, description: The names that `field` takes for this class. }
    counted: { type: integer, description: 'How many values were counted, which the shares are of.' }
    sampled: { type: boolean, description: Some were left out. }
    prefixes:
      type: array
      description: What at least 2% of the values begin with.
      items:
        type: object
        properties:
          text: { type: string }
          count: { type: integer }
          bytes: { type: integer }
          share: { type: number }
    items:
      type: array
      items:
        type: object
        required: [text, kind, count, bytes, share]
        properties:
          text: { type: string }
          kind: { type: string }
          cut: { type: boolean }
          count: { type: integer }
          bytes: { type: integer, description: "Of the class's objects and of what the value refers to, each once." }
          share: { type: number, description: From 0 to 1. }
          example: { $ref: 'common.yaml#/OptionalId' }
