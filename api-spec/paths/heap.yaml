types:
  get:
    operationId: listTypes
    tags: [Heap]
    summary: List the types of live objects
    description: |
      Types match across snapshots by assembly and full name, and equal ones are summed.
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - $ref: '../parameters.yaml#/baseline'
      - name: generation
        in: query
        description: Only the objects of one heap. `retained_bytes` is then null, since it is a figure of a whole class.
        schema: { type: string, enum: [gen0, gen1, gen2, loh, poh, frozen] }
      - name: retained
        in: query
        description: With `true`, wait for retained sizes, as sorting by them does. Otherwise they are null until they are known.
        schema: { type: boolean, default: false }
      - name: group_by
        in: query
        description: '`method` groups by allocating method, from the `allocations` recording.'
        schema: { type: string, enum: [type, method], default: type }
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: Largest first.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/heap.yaml#/Type' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

type:
  get:
    operationId: getType
    tags: [Heap]
    summary: Get one type
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - $ref: '../parameters.yaml#/type'
      - $ref: '../parameters.yaml#/baseline'
      - name: generation
        in: query
        description: Only the objects of one heap.
        schema: { type: string, enum: [gen0, gen1, gen2, loh, poh, frozen] }
      - name: retained
        in: query
        description: With `true`, wait for retained sizes, as sorting by them does. Otherwise they are null until they are known.
        schema: { type: boolean, default: false }
    responses:
      '200':
        description: Its row of the list.
        content:
          application/json:
            schema: { $ref: '../schemas/heap.yaml#/Type' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

loh_fragments:
  get:
    operationId: listLohFragments
    tags: [Heap]
    summary: List the holes in the large object heap
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - $ref: '../parameters.yaml#/baseline'
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: Largest first.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/heap.yaml#/LohFragment' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

assemblies:
  get:
    operationId: listAssemblies
    tags: [Heap]
    summary: List the loaded assemblies
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - $ref: '../parameters.yaml#/baseline'
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: Repeated names are grouped.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/heap.yaml#/Assembly' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
