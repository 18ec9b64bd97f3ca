tree:
  get:
    operationId: listAllocations
    tags: [Heap]
    summary: List who allocated, by module, function, line, instruction or type
    description: |
      The profile from the start of the `allocations` recording until the snapshot, or with a baseline the part
      between the two. Without a recording the list is empty, and `recording` is false.
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - $ref: '../parameters.yaml#/baseline'
      - name: level
        in: query
        description: The default is `module`, or the level beneath the parent.
        schema: { type: string, enum: [module, function, line, instruction, type] }
      - name: parent
        in: query
        description: The id of a row of an earlier level.
        schema: { type: string }
      - $ref: '#/parameters/live'
      - $ref: '#/parameters/type'
      - $ref: '#/parameters/my_code'
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: Most inclusive bytes first.
        content:
          application/json:
            schema:
              allOf: [{ $ref: '../schemas/common.yaml#/List' }, { $ref: '../schemas/allocations.yaml#/Profile' }]
              properties:
                items: { type: array, items: { $ref: '../schemas/allocations.yaml#/Row' } }
                totals: { $ref: '../schemas/allocations.yaml#/Totals' }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

flame:
  get:
    operationId: getFlameGraph
    tags: [Heap]
    summary: Get the call tree of the allocations
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - $ref: '../parameters.yaml#/baseline'
      - $ref: '#/parameters/live'
      - $ref: '#/parameters/type'
      - $ref: '#/parameters/my_code'
    responses:
      '200':
        description: The 5,000 nodes with the largest share of the bytes or of the objects.
        content:
          application/json:
            schema:
              $ref: '../schemas/allocations.yaml#/Profile'
              required: [nodes, omitted_nodes, totals, notes]
              properties:
                nodes: { type: array, items: { $ref: '../schemas/allocations.yaml#/FlameNode' } }
                omitted_nodes: { type: integer }
                totals: { $ref: '../schemas/allocations.yaml#/Totals' }
                notes: { type: array, items: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

of_type:
  get:
    operationId: listAllocationSites
    tags: [Heap]
    summary: List where a class's live instances were allocated
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - $ref: '../parameters.yaml#/type'
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: Most bytes first. Instances older than the recording are in no row.
        content:
          application/json:
            schema:
              allOf: [{ $ref: '../schemas/common.yaml#/List' }, { $ref: '../schemas/allocations.yaml#/Profile' }]
              properties:
                items: { type: array, items: { $ref: '../schemas/allocations.yaml#/Origin' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

parameters:
  live:
    name: live
    in: query
    description: Only what is still alive. With a baseline, what each site has gained since.
    schema: { type: boolean, default: false }
  type:
    name: type
    in: query
    description: Only the type with this whole name, or else those that match as in `filter`.
    schema: { type: string }
  my_code:
    name: my_code
    in: query
    description: Leaves out the frames of .NET and of libraries, so that their allocations become their caller's.
    schema: { type: boolean, default: false }
