// What the lists of async calls and of threads share.

import { stackOfRow } from '../../components/call-stack.js';
import {
  bytesChangeColumn,
  bytesColumn,
  countChangeColumn,
  countColumn,
  textColumn,
} from '../../components/columns.js';
import { clipped, size } from '../../components/figures.js';
import { html } from '../../components/lit.js';
import * as format from '../../lib/format.js';
import { objectHref } from '../retention/object.js';

/** @param {string} label */
export const methodColumn = (label) =>
  textColumn('method', label, { fixed: true, cell: ({ method }) => clipped(method, format.shortFunction(method)) });

/**
 * A row's count and size, with their changes. The size opens one of its objects.
 * @param {Scope} scope @param {string} counted @param {string} field @param {string} label @param {string} tip
 */
export const amountColumns = (scope, counted, field, label, tip) => [
  countColumn('count', counted, { width: 84 }),
  ...(scope.baseline ? [countChangeColumn('change.count', counted, { detail: 'Change', width: 88 })] : []),
  bytesColumn(field, label, {
    tip,
    cell: (row) =>
      row.example ? html`<a href=${objectHref(scope, row.example)}>${size(row[field])}</a>` : size(row[field]),
  }),
  ...(scope.baseline ? [bytesChangeColumn(`change.${field}`, label, { detail: 'Change' })] : []),
];

/** @param {{frames: {method: string, await?: number}[] | null}} row */
export function stackRow({ frames }) {
  if (!frames?.length)
    return html`<p class="muted">${frames ? 'These threads run no managed code.' : 'These threads had moved on before their stacks were read.'}</p>`;
  return stackOfRow({
    frames: frames.map((frame) => ({ function: frame.method, module: frame.await ? `await ${frame.await}` : null })),
  });
}
