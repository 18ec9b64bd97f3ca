async:
  get:
    operationId: listAsyncCalls
    tags: [Runtime]
    summary: List the async calls that wait
    description: |
      Grouped by their logical stack, and by what they wait for.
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
        description: Largest first. A snapshot that cannot tell answers 409, with the reason.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/runtime.yaml#/AsyncGroup' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

threads:
  get:
    operationId: listThreads
    tags: [Runtime]
    summary: List the managed threads
    description: |
      Grouped by their managed call stack.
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
        description: Largest first. A snapshot that cannot tell answers 409, with the reason.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/runtime.yaml#/ThreadGroup' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

gc:
  get:
    operationId: listCollections
    tags: [Runtime]
    summary: List the GCs before a snapshot
    description: |
      Those of its last five minutes, by generation and reason. The summary has their totals, in `gc_activity`.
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
        description: Largest first. A snapshot that cannot tell answers 409, with the reason.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/runtime.yaml#/GcGroup' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

waste:
  get:
    operationId: listWaste
    tags: [Runtime]
    summary: List memory that holds nothing of use
    description: |
      Empty and sparse collections by their owning field, duplicate strings by value, and garbage by class.
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - $ref: '../parameters.yaml#/baseline'
      - name: kind
        in: query
        description: Only one kind. `garbage` needs no object graph.
        schema: { type: string, enum: [empty, sparse, duplicate_strings, garbage] }
      - name: values
        in: query
        description: Give the text of duplicate strings. It needs the values token, and a snapshot with values.
        schema: { type: boolean, default: false }
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: Largest first. A snapshot that cannot tell answers 409, with the reason.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/runtime.yaml#/Waste' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
