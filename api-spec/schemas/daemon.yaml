Status:
  type: object
  required: [version, hostname, role, observe_only]
  properties:
    version: { type: string }
    hostname: { type: string }
    role: { type: string, description: 'What the caller''s token may do: `admin`, `read` or `values`.' }
    observe_only: { type: boolean, description: No process is ever stopped. }
    started_at: { $ref: 'common.yaml#/Time' }
    disk_bytes: { $ref: 'common.yaml#/Bytes' }
    max_disk_bytes: { $ref: 'common.yaml#/Bytes' }
    webhooks:
      type: array
      description: In the order in which they were configured. The counts are since the daemon started.
      items:
        type: object
        properties:
          host: { type: string, description: The rest of the URL is a secret. }
          waiting: { type: integer }
          sent: { type: integer }
          dropped: { type: integer, description: Notices that were given up. }
          last_sent_at: { $ref: 'common.yaml#/OptionalTime' }
          last_error: { $ref: 'common.yaml#/Text', description: Null unless the latest attempt failed. }
Job:
  type: object
  required: [id, state, phase, progress, result, error]
  properties:
    id: { $ref: 'common.yaml#/Id' }
    kind: { type: string }
    target: { $ref: 'common.yaml#/OptionalId' }
    created_at: { $ref: 'common.yaml#/Time' }
    finished_at: { $ref: 'common.yaml#/OptionalTime' }
    state: { type: string, description: '`queued`, `running`, `done` or `failed`.' }
    phase: { type: [string, 'null'], description: What it is doing now. }
    progress: { type: [number, 'null'], minimum: 0, maximum: 1 }
    result: { type: [object, 'null'], description: What the request would have answered without `Prefer`. }
    created:
      type: [boolean, 'null']
      description: Whether that answer would have been 201. False for a file that had been imported before, and null without a result.
    error:
      oneOf: [{ $ref: 'common.yaml#/Problem' }, { type: 'null' }]
