processes:
  get:
    operationId: listProcesses
    tags: [Targets]
    summary: List the processes that could be watched
    parameters:
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: The processes.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/targets.yaml#/Process' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

targets:
  get:
    operationId: listTargets
    tags: [Targets]
    summary: List the targets
    parameters:
      - name: state
        in: query
        description: Only targets in this state.
        schema: { type: string, enum: [running, ended, detached, imported] }
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: Running and ended targets.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/targets.yaml#/Target' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
  post:
    operationId: addTarget
    tags: [Targets]
    summary: Watch a process, .NET or not
    requestBody:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              pid: { type: integer, minimum: 1 }
            required: [pid]
    responses:
      '200':
        description: It was already watched.
        content:
          application/json:
            schema: { $ref: '../schemas/targets.yaml#/Target' }
      '201':
        description: The new target.
        content:
          application/json:
            schema: { $ref: '../schemas/targets.yaml#/Target' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

target:
  get:
    operationId: getTarget
    tags: [Targets]
    summary: Get a target
    parameters:
      - $ref: '../parameters.yaml#/target'
    responses:
      '200':
        description: The target.
        content:
          application/json:
            schema: { $ref: '../schemas/targets.yaml#/Target' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
  patch:
    operationId: changeTarget
    tags: [Targets]
    summary: Change a target's schedule
    parameters:
      - $ref: '../parameters.yaml#/target'
    requestBody:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              interval_seconds: { type: [number, 'null'], description: Null or 0 ends scheduled snapshots. }
              method: { type: string, enum: [auto, precopy, fork, copy, events] }
              suspended: { type: boolean, description: False resumes automatic captures. }
    responses:
      '200':
        description: The target.
        content:
          application/json:
            schema: { $ref: '../schemas/targets.yaml#/Target' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
  delete:
    operationId: deleteTarget
    tags: [Targets]
    summary: Stop watching a target and delete its history
    parameters:
      - $ref: '../parameters.yaml#/target'
    responses:
      '204': { description: Deleted. }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

timeline:
  get:
    operationId: getTimeline
    tags: [Targets]
    summary: Get samples and GCs
    parameters:
      - $ref: '../parameters.yaml#/target'
      - name: from
        in: query
        description: A time, or a span before now such as `-15m`. The default is the target's start.
        schema: { type: string }
      - name: to
        in: query
        description: Likewise. The default is now, or the target's end.
        schema: { type: string }
      - name: points
        in: query
        description: The most samples to give.
        schema: { type: integer, minimum: 2, maximum: 10000, default: 600 }
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: The timeline, thinned so that peaks stay. As CSV, its samples.
        content:
          application/json:
            schema: { $ref: '../schemas/targets.yaml#/Timeline' }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

gc:
  post:
    operationId: forceGc
    tags: [Targets]
    summary: Force a full GC
    description: |
      This pauses the target, ends a no-GC region and does not compact the LOH. Concurrent calls merge.
    parameters:
      - $ref: '../parameters.yaml#/target'
      - $ref: '../parameters.yaml#/prefer'
    responses:
      '200':
        description: The GC is over.
        content:
          application/json:
            schema: { $ref: '../schemas/targets.yaml#/ForcedGc' }
      '202': { $ref: '../responses.yaml#/job' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
