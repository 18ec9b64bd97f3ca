page_maps:
  post:
    operationId: takePageMap
    tags: [Memory]
    summary: Take a page map
    description: |
      Stops no process. The daemon keeps the last four maps, in memory.
    parameters:
      - $ref: '../parameters.yaml#/prefer'
    requestBody:
      required: false
      content:
        application/json:
          schema:
            type: object
            properties:
              pids:
                type: array
                description: The processes to map, in order. Without it, all that heapwatch may read.
                items: { type: integer, minimum: 1 }
    responses:
      '201':
        description: The new map.
        content:
          application/json:
            schema: { $ref: '../schemas/page-maps.yaml#/PageMap' }
      '202': { $ref: '../responses.yaml#/job' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

page_map:
  get:
    operationId: getPageMap
    tags: [Memory]
    summary: Get a page map
    parameters:
      - name: id
        in: path
        required: true
        description: A page map's id, or `latest`.
        schema: { type: string }
      - name: format
        in: query
        description: With `text`, the whole report, every line included.
        schema: { type: string, enum: [json, text], default: json }
    responses:
      '200':
        description: Its totals, or its text.
        content:
          application/json:
            schema: { $ref: '../schemas/page-maps.yaml#/PageMap' }
          text/plain: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

lines:
  get:
    operationId: listPageMapLines
    tags: [Memory]
    summary: List a page map's lines
    parameters:
      - name: id
        in: path
        required: true
        description: A page map's id, or `latest`.
        schema: { type: string }
      - name: pid
        in: query
        description: Only this process.
        schema: { type: integer, minimum: 1 }
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: By process, then by address.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/page-maps.yaml#/Line' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
