// The kinds of column that a table can have.
import * as format from '../lib/format.js';
import { fieldOf } from '../lib/table-model.js';
import { amount, clipped, delta, size } from './figures.js';
import { html } from './lit.js';

/**
 * @typedef {object} Column
 * @property {string} field the row's field, which also names the column in the picker's memory
 * @property {string} label
 * @property {(row: any, list: Api.List<any>) => unknown} cell
 * @property {string} [detail] a second line in the header
 * @property {string} [tip]
 * @property {number} [width] in pixels; columns without one share the rest
 * @property {boolean} [numeric]
 * @property {string | false} [sort] the field to sort by, if it is another or none
 * @property {boolean} [fixed] cannot be hidden
 * @property {boolean} [optional] hidden until the user picks it
 *
 * @typedef {(field: string, label: string, options?: Partial<Column>) => Column} ColumnKind
 */

/** @param {(value: any) => unknown} draw @param {Partial<Column>} defaults @returns {ColumnKind} */
function kind(draw, defaults) {
  return (field, label, options) => ({
    field,
    label,
    cell: (row) => draw(fieldOf(row, field)),
    ...defaults,
    ...options,
  });
}

export const textColumn = kind(clipped, {});
export const pathColumn = kind(
  (value) => value && html`<span class="path" data-tip=${value}><bdi dir="ltr">${value}</bdi></span>`,
  {},
);
export const wordColumn = kind(format.words, { width: 100 });
export const flagColumn = kind(
  (value) => (value == null ? clipped(null) : value ? 'Yes' : html`<span class="muted">No</span>`),
  { width: 100 },
);
export const addressColumn = kind((value) => html`<code>${value ?? clipped(null)}</code>`, { width: 136 });
export const timeColumn = kind((value) => clipped(value, format.time(value)), { width: 130 });
export const numberColumn = kind((value) => value ?? clipped(null), { numeric: true, width: 84 });
export const countColumn = kind(amount, { numeric: true, width: 104 });
export const bytesColumn = kind(size, { numeric: true, width: 108 });
export const countChangeColumn = kind((value) => delta(value, format.count), { numeric: true, width: 108 });
export const bytesChangeColumn = kind(delta, { numeric: true, width: 112 });
