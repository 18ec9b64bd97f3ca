export:
  get:
    operationId: exportSnapshot
    tags: [Snapshots]
    summary: Download a snapshot
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - name: format
        in: query
        description: Our own file, a .gcdump for Visual Studio and PerfView, a gzipped pprof profile, or a report.
        schema: { type: string, enum: [heapwatch, gcdump, pprof, html, markdown], default: heapwatch }
      - name: profile
        in: query
        description: For pprof. The default is `allocations` if that recording ran, and otherwise `dominators`.
        schema: { type: string, enum: [allocations, dominators] }
      - name: baseline
        in: query
        description: For a report, which compares with it; or an allocation profile, which holds only what came after it.
        schema: { type: string }
    responses:
      '200':
        description: The file, named by `Content-Disposition`.
        content:
          application/octet-stream: {}
          text/html: {}
          text/markdown: {}
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

import:
  post:
    operationId: importSnapshot
    tags: [Snapshots]
    summary: Import a snapshot file, a core dump or a .gcdump
    description: |
      The file is told by its content, and may be compressed with gzip or zstd. It goes under a target in the state `imported`, and compares with any other snapshot. The imports of one
      process are numbered by their own times, in whatever order they arrive. A damaged file is
      refused, and nothing changes. It may take half of the disk's free space.
    parameters:
      - name: name
        in: query
        description: A name for it, which keeps the disk limit from removing it. The default is the name that it was exported with.
        schema: { type: string, maxLength: 200 }
      - $ref: '../parameters.yaml#/prefer'
      - name: taken_at
        in: query
        description: When a dump that does not say so was written. The default is now.
        schema: { type: string }
      - name: values
        in: query
        description: Keep a core dump's values for 15 minutes. It needs the values token.
        schema: { type: boolean, default: false }
    requestBody:
      required: true
      content:
        application/octet-stream: {}
    responses:
      '200':
        description: It had been imported before. This is that snapshot, and no copy was made.
        content:
          application/json:
            schema: { $ref: '../schemas/snapshots.yaml#/Summary' }
      '201':
        description: The snapshot is stored.
        content:
          application/json:
            schema: { $ref: '../schemas/snapshots.yaml#/Summary' }
      '202': { $ref: '../responses.yaml#/job' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
