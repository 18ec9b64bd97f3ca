of_target:
  get:
    operationId: listSnapshots
    tags: [Snapshots]
    summary: List a target's snapshots
    parameters:
      - $ref: '../parameters.yaml#/target'
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: Newest first.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/snapshots.yaml#/Snapshot' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
  post:
    operationId: takeSnapshot
    tags: [Snapshots]
    summary: Take a snapshot
    parameters:
      - $ref: '../parameters.yaml#/target'
      - $ref: '../parameters.yaml#/prefer'
    requestBody:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              name: { type: [string, 'null'], maxLength: 200, description: Retention never deletes a named snapshot. }
              method: { type: string, enum: [auto, precopy, fork, copy, events] }
              max_pause_ms: { type: number, minimum: 1, maximum: 60000 }
              force_gc: { type: boolean, default: false }
              values: { type: boolean, default: false, description: 'Keep its values for 15 minutes. It needs the values token.' }
    responses:
      '201':
        description: The snapshot is stored.
        content:
          application/json:
            schema: { $ref: '../schemas/snapshots.yaml#/Summary' }
      '202': { $ref: '../responses.yaml#/job' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

by_position:
  get:
    operationId: getSnapshotByPosition
    tags: [Snapshots]
    summary: Get a summary at a fixed URL
    description: |
      Every route under `/snapshots/{snapshot}` is served under this path too.
    parameters:
      - $ref: '../parameters.yaml#/target'
      - name: position
        in: path
        required: true
        description: Which snapshot. `previous` is the one before the latest.
        schema: { type: string, enum: [latest, previous, first] }
      - $ref: '../parameters.yaml#/baseline'
      - name: format
        in: query
        description: '`text` gives the terminal report.'
        schema: { type: string, enum: [json, text], default: json }
    responses:
      '200':
        description: The summary.
        content:
          application/json:
            schema: { $ref: '../schemas/snapshots.yaml#/Summary' }
          text/plain: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

snapshot:
  get:
    operationId: getSnapshot
    tags: [Snapshots]
    summary: Get a snapshot's summary
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - $ref: '../parameters.yaml#/baseline'
      - name: format
        in: query
        description: '`text` gives the terminal report.'
        schema: { type: string, enum: [json, text], default: json }
    responses:
      '200':
        description: The summary.
        content:
          application/json:
            schema: { $ref: '../schemas/snapshots.yaml#/Summary' }
          text/plain: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
  patch:
    operationId: renameSnapshot
    tags: [Snapshots]
    summary: Rename a snapshot
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
    requestBody:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              name: { type: [string, 'null'], maxLength: 200 }
            required: [name]
    responses:
      '200':
        description: The summary.
        content:
          application/json:
            schema: { $ref: '../schemas/snapshots.yaml#/Summary' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
  delete:
    operationId: deleteSnapshot
    tags: [Snapshots]
    summary: Delete a snapshot
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
    responses:
      '204': { description: Deleted. }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
