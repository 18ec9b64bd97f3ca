values:
  get:
    operationId: getValues
    tags: [Values]
    summary: Say what is kept of a snapshot's values
    description: |
      Only the values token may ask; any other gets 403. A snapshot that was taken without values answers 409,
      and one whose values have expired or been deleted answers 410.
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
    responses:
      '200':
        description: They are there.
        content:
          application/json:
            schema: { $ref: '../schemas/values.yaml#/Kept' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
  delete:
    operationId: deleteValues
    tags: [Values]
    summary: Delete a snapshot's values
    description: |
      The snapshot stays.
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
    responses:
      '204': { description: They are gone. }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

object:
  get:
    operationId: getObjectValues
    tags: [Values]
    summary: Show an object's fields and entries
    description: |
      `limit` and `offset` page the entries. Garbage, and an object outside the sample, answer 409.
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - { name: object, in: path, required: true, schema: { type: string, examples: [o1042] } }
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
    responses:
      '200':
        description: The object.
        content:
          application/json:
            schema: { $ref: '../schemas/values.yaml#/ObjectValues' }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

keys:
  get:
    operationId: listKeys
    tags: [Values]
    summary: List a dictionary's keys, with their commonest prefixes
    description: |
      Of a Dictionary, a ConcurrentDictionary or a HashSet.
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - { name: object, in: path, required: true, schema: { type: string, examples: [o1042] } }
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: The commonest first.
        content:
          application/json:
            schema: { $ref: '../schemas/values.yaml#/Tally' }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }

type:
  get:
    operationId: listTypeValues
    tags: [Values]
    summary: List the commonest values of a class's field
    description: |
      Over the live objects of the class, or a uniform sample of them.
    parameters:
      - $ref: '../parameters.yaml#/snapshot'
      - { name: type, in: path, required: true, schema: { type: string, examples: [t17] } }
      - name: field
        in: query
        description: A field, or a path such as `Customer.Country`. Without it, the objects themselves, as for strings.
        schema: { type: string }
      - name: keys
        in: query
        description: Count the keys of the dictionaries that are found there.
        schema: { type: boolean, default: false }
      - $ref: '../parameters.yaml#/limit'
      - $ref: '../parameters.yaml#/offset'
      - $ref: '../parameters.yaml#/sort'
      - $ref: '../parameters.yaml#/filter'
      - $ref: '../parameters.yaml#/format'
    responses:
      '200':
        description: The commonest first.
        content:
          application/json:
            schema: { $ref: '../schemas/values.yaml#/Tally' }
          text/csv: { schema: { type: string } }
      4XX: { $ref: '../responses.yaml#/problem' }
      5XX: { $ref: '../responses.yaml#/problem' }
