recordings:
  get:
    operationId: listRecordings
    tags: [Recordings]
    summary: List a target's recordings
    parameters:
      - $ref: '../parameters.yaml#/target'
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: One row for each kind.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/targets.yaml#/Recording' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

recording:
  get:
    operationId: getRecording
    tags: [Recordings]
    summary: Get a recording's state and time left
    parameters:
      - $ref: '../parameters.yaml#/target'
      - name: kind
        in: path
        required: true
        description: The recording.
        schema: { type: string, enum: [identity, allocations, unmanaged] }
    responses:
      '200':
        description: The recording.
        content:
          application/json:
            schema: { $ref: '../schemas/targets.yaml#/Recording' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
  put:
    operationId: startRecording
    tags: [Recordings]
    summary: Start a recording
    parameters:
      - $ref: '../parameters.yaml#/target'
      - name: kind
        in: path
        required: true
        description: The recording.
        schema: { type: string, enum: [identity, allocations, unmanaged] }
      - $ref: '../parameters.yaml#/prefer'
    requestBody:
      content:
        application/json:
          schema:
            $ref: '../schemas/targets.yaml#/RecordingRequest'
    responses:
      '200':
        description: It runs.
        content:
          application/json:
            schema: { $ref: '../schemas/targets.yaml#/Recording' }
      '202': { $ref: '../responses.yaml#/job' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
  delete:
    operationId: stopRecording
    tags: [Recordings]
    summary: Stop a recording
    parameters:
      - $ref: '../parameters.yaml#/target'
      - name: kind
        in: path
        required: true
        description: The recording.
        schema: { type: string, enum: [identity, allocations, unmanaged] }
    responses:
      '200':
        description: It has stopped.
        content:
          application/json:
            schema: { $ref: '../schemas/targets.yaml#/Recording' }
      '202': { $ref: '../responses.yaml#/job' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

leak_hunt:
  post:
    operationId: startLeakHunt
    tags: [Recordings]
    summary: Start a leak hunt
    description: |
      Starts `identity` and `allocations`, and takes the baseline. They end by themselves, with a closing snapshot.
    parameters:
      - $ref: '../parameters.yaml#/target'
      - $ref: '../parameters.yaml#/prefer'
    requestBody:
      content:
        application/json:
          schema:
            $ref: '../schemas/targets.yaml#/RecordingRequest'
    responses:
      '201':
        description: The recordings run, and the baseline is taken.
        content:
          application/json:
            schema:
              type: object
              required: [baseline, recordings]
              properties:
                baseline: { $ref: '../schemas/snapshots.yaml#/Summary' }
                recordings: { type: array, items: { $ref: '../schemas/targets.yaml#/Recording' } }
      '202': { $ref: '../responses.yaml#/job' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
