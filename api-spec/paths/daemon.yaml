health:
  get:
    operationId: getHealth
    tags: [Daemon]
    summary: Check that the daemon works
    security: []
    description: |
      Answers 503 with the cause when the warden is dead, sampling has stalled or the store cannot write.
    responses:
      '200':
        description: All is well.
        content:
          application/json:
            schema: { type: object, required: [status], properties: { status: { const: ok } } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

signIn:
  get:
    operationId: getSignIn
    tags: [Daemon]
    summary: Learn how to get a token
    security: []
    responses:
      '200':
        description: What the sign-in page shows.
        content:
          application/json:
            schema:
              type: object
              required: [token_command]
              properties:
                token_command: { type: [string, 'null'], description: '`--token-command`. Null means `heapwatch token`.' }
                link_only: { type: boolean, description: 'True under `heapwatch open`, whose only token is in the link that it prints. Otherwise absent.' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

metrics:
  get:
    operationId: getMetrics
    tags: [Daemon]
    summary: Scrape metrics
    description: |
      A scrape never causes a capture or a GC. An unknown value is absent.
    responses:
      '200':
        description: Prometheus text format.
        content:
          text/plain: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

status:
  get:
    operationId: getStatus
    tags: [Daemon]
    summary: Describe the daemon and the caller
    responses:
      '200':
        description: The daemon.
        content:
          application/json:
            schema: { $ref: '../schemas/daemon.yaml#/Status' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

job:
  get:
    operationId: getJob
    tags: [Daemon]
    summary: Follow a job
    description: |
      A finished job is kept for ten minutes, or until 256 later ones have finished.
    parameters:
      - name: id
        in: path
        required: true
        description: The job's id.
        schema: { type: string }
    responses:
      '200':
        description: Its state and progress.
        content:
          application/json:
            schema: { $ref: '../schemas/daemon.yaml#/Job' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
