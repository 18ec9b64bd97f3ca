Id: { type: string, pattern: '^[A-Za-z0-9_.~-]*[A-Za-z_.~-][A-Za-z0-9_.~-]*$' }
OptionalId: { type: [string, 'null'], pattern: '^[A-Za-z0-9_.~-]*[A-Za-z_.~-][A-Za-z0-9_.~-]*$' }
Bytes: { type: [integer, 'null'], minimum: 0, description: Null when unknown. }
Count: { type: [integer, 'null'], minimum: 0, description: Null when unknown. }
Change: { type: [integer, 'null'], description: Now less the baseline. Null when either is unknown. }
Real: { type: [number, 'null'] }
Text: { type: [string, 'null'] }
Flag: { type: [boolean, 'null'] }
Address: { type: [string, 'null'], pattern: '^0x[0-9a-f]+$' }
Time: { type: string, format: date-time }
OptionalTime: { type: [string, 'null'], format: date-time }
List:
  type: object
  required: [items, total, offset, limit]
  properties:
    items: { type: array }
    total: { type: integer, minimum: 0, description: The rows that pass the filter. }
    offset: { type: integer, minimum: 0 }
    limit: { type: integer, minimum: 0 }
    totals:
      type: object
      description: Sums over all the rows that pass the filter, for the fields that add up.
    notes:
      type: array
      description: What a reader should know, such as why a field is null.
      items: { type: string }
Problem:
  type: object
  required: [type, title, status, detail]
  properties:
    type: { type: string, description: Stable. Programs should test this., examples: ['urn:heapwatch:problem:not-found'] }
    title: { type: string }
    status: { type: integer }
    detail: { type: string, description: 'The cause, and what to do about it.' }
    matches:
      type: array
      description: The targets that an ambiguous name could mean.
      items:
        type: object
        properties:
          id: { type: string }
          pid: { type: integer }
          name: { type: string }
