problem:
  description: The request failed, and `detail` says what to do.
  content:
    application/problem+json:
      schema: { $ref: 'schemas/common.yaml#/Problem' }
job:
  description: The work goes on. Poll the job that `Location` names.
  content:
    application/json:
      schema: { $ref: 'schemas/daemon.yaml#/Job' }
