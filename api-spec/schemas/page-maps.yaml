Totals:
  type: object
  description: Pages by symbol. `d` is null where duplicates are unknown.
  required: ['-', C, c, R, r, D, E, p, S, H, W, P, d]
  additionalProperties: { $ref: 'common.yaml#/Count' }
PageMap:
  type: object
  required: [id, taken_at, page_size, duplicates_known, notes, totals, swapped_pages, legend, processes]
  properties:
    id: { $ref: 'common.yaml#/Id' }
    taken_at: { $ref: 'common.yaml#/Time' }
    page_size: { type: integer }
    duplicates_known: { type: boolean, description: False without the right to see frame numbers. }
    notes: { type: array, items: { type: string } }
    totals: { $ref: '#/Totals' }
    swapped_pages: { $ref: 'common.yaml#/Count', description: 'They show as `-`, but are not in its total.' }
    legend: { type: object, description: What each symbol means., additionalProperties: { type: string } }
    processes:
      type: array
      items:
        type: object
        required: [pid, name, totals, swapped_pages, lines, modules]
        properties:
          pid: { type: integer }
          name: { $ref: 'common.yaml#/Text' }
          totals: { $ref: '#/Totals' }
          swapped_pages: { $ref: 'common.yaml#/Count' }
          lines: { $ref: 'common.yaml#/Count' }
          modules:
            type: array
            items:
              type: object
              required: [path, start_address, end_address]
              properties:
                path: { $ref: 'common.yaml#/Text' }
                start_address: { $ref: 'common.yaml#/Address' }
                end_address: { $ref: 'common.yaml#/Address' }
Line:
  type: object
  description: 64 KiB of a process, or a longer run with nothing resident, folded.
  required: [pid, base_address, pages, symbol, page_count, component]
  properties:
    pid: { type: integer }
    base_address: { $ref: 'common.yaml#/Address' }
    pages: { $ref: 'common.yaml#/Text', description: 'A symbol for each page, and a space where none is mapped. Null if folded.' }
    symbol: { $ref: 'common.yaml#/Text', description: 'The symbol of every page of a folded line, and otherwise null.' }
    page_count: { $ref: 'common.yaml#/Count', description: 'The pages that the line spans.' }
    component: { $ref: 'common.yaml#/Text', description: 'What uses the pages. Several are separated by ` | `.' }
