// The arithmetic of the table component.

/** Reads a field such as `change.bytes`. @param {any} row @param {string} field */
export function fieldOf(row, field) {
  return field.split('.').reduce((value, name) => value?.[name], row);
}

/** The order after a click on a header: figures start with the largest, text with A. @param {string} sort @param {string} field @param {boolean} numeric */
export function nextSort(sort, field, numeric) {
  if (sort === field) return `-${field}`;
  if (sort === `-${field}`) return field;
  return numeric ? `-${field}` : field;
}

/**
 * @template {{field: string, fixed?: boolean, optional?: boolean}} C
 * @param {C[]} columns
 * @param {Record<string, boolean>} choices what the user switched on or off
 */
export function visibleColumns(columns, choices) {
  return columns.filter((column) => column.fixed || (choices[column.field] ?? !column.optional));
}

const OVERSCAN_ROWS = 8;

/** The rows to draw, `first` up to but not including `end`. @param {number} top @param {number} height @param {number} rowHeight @param {number} total */
export function visibleRows(top, height, rowHeight, total) {
  const end = Math.min(total, Math.ceil((top + height) / rowHeight) + OVERSCAN_ROWS);
  const first = Math.max(0, Math.min(Math.floor(top / rowHeight), end) - OVERSCAN_ROWS);
  return { first, end };
}
