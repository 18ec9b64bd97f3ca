regions:
  get:
    operationId: listRegions
    tags: [Memory]
    summary: List the regions of the address space
    description: |
      `usage`, `private` and `categories` follow the three `show_` switches, but no filter.
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - $ref: '../parameters.yaml#/baseline'
      - name: category
        in: query
        description: Only the regions of one category.
        schema: { type: string, enum: [managed_heap, heap, image, mapped_file, shareable, stack, profiler_heap, other] }
      - name: allocation_base
        in: query
        description: Only the regions of one allocation.
        schema: { type: string }
      - name: group_by
        in: query
        description: With `allocation_base`, one row for each image, stack, arena or GC region.
        schema: { type: string, enum: [none, allocation_base], default: none }
      - name: show_reserved
        in: query
        description: Include inaccessible ranges, and a stack's room to grow.
        schema: { type: boolean, default: false }
      - name: show_free
        in: query
        description: Include the gaps between mappings.
        schema: { type: boolean, default: false }
      - name: show_profiler_heap
        in: query
        description: Include what heapwatch itself put into the process.
        schema: { type: boolean, default: false }
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: By address.
        content:
          application/json:
            schema:
              $ref: '../schemas/memory.yaml#/RegionList'
              properties:
                items: { type: array, items: { $ref: '../schemas/memory.yaml#/Region' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

modules:
  get:
    operationId: listModules
    tags: [Memory]
    summary: List the loaded native modules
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
        description: Most resident first.
        content:
          application/json:
            schema:
              $ref: '../schemas/common.yaml#/List'
              properties:
                items: { type: array, items: { $ref: '../schemas/memory.yaml#/Module' } }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

account:
  get:
    operationId: getAccount
    tags: [Memory]
    summary: Account for the memory
    description: |
      The container's charge, in parts that add up to it exactly.
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - $ref: '../parameters.yaml#/baseline'
      - name: basis
        in: query
        description: With `process`, leave the rest of the container out.
        schema: { type: string, enum: [container, process], default: container }
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: The account. As CSV, its parts.
        content:
          application/json:
            schema: { $ref: '../schemas/memory.yaml#/Account' }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
