// Memory that holds nothing of use.

import { countColumn, textColumn, wordColumn } from '../../components/columns.js';
import { segmented } from '../../components/controls.js';
import { empty } from '../../components/feedback.js';
import { clipped, size } from '../../components/figures.js';
import { html, keyed, nothing } from '../../components/lit.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';
import { setParams } from '../../state/router.js';
import { objectPanel } from '../retention/object.js';
import { loadKept, withValues } from '../values/kept.js';
import { valueText } from '../values/value.js';
import { amountColumns } from './stack-columns.js';

/** @type {[string, string][]} */
const KINDS = [
  ['', 'All'],
  ['empty', 'Empty'],
  ['sparse', 'Sparse'],
  ['duplicate_strings', 'Duplicate strings'],
  ['garbage', 'Garbage'],
];

/** @param {{used: Figure, capacity: Figure}} row */
const usedCell = ({ used, capacity }) =>
  capacity == null ? nothing : `${format.count(used)} of ${format.count(capacity)}`;

/** @param {{type: string, text: Api.Text, cut: boolean}} row */
const classCell = ({ type, text, cut }) =>
  text == null ? clipped(type, format.shortType(type)) : clipped(text, valueText({ kind: 'string', text, cut }));

/** With values, a filter may hold one, so it stays out of the address. @param {Scope} scope @param {boolean} values */
function wasteTable(scope, values) {
  const kind = scope.params.kind ?? '';
  return table({
    name: 'Waste',
    source: scope.compared('/waste', { kind, values: values || null }),
    sort: '-wasted_bytes',
    inUrl: !values,
    filter: 'Filter waste',
    firstFilter: scope.params.filter,
    tools: segmented('Kind', KINDS, kind, (value) => setParams({ kind: value, page: null })),
    columns: [
      textColumn('type', values ? 'Class or text' : 'Class', { fixed: true, cell: classCell }),
      textColumn('owner', 'Held by', { cell: ({ owner }) => (owner ? clipped(owner) : nothing) }),
      wordColumn('kind', 'Kind', { width: 130, tip: 'A sparse collection is under a quarter full.' }),
      countColumn('capacity', 'Places used', { width: 150, cell: usedCell }),
      ...amountColumns(
        scope,
        'Objects',
        'wasted_bytes',
        'Wasted',
        'Unused places, all copies of a string but one, or garbage.',
      ),
    ],
    summary: ({ totals }) => html`${size(totals?.wasted_bytes)} in all`,
    empty: empty('No waste of this kind', 'Choose another kind above.'),
  });
}

/** @param {Scope} scope */
export function wasteView(scope) {
  const kept = loadKept(scope, scope.current);
  if (kept && !kept.data && !kept.error) return html`<span class="spinner"></span>`;
  const values = Boolean(kept?.data);
  return html`${keyed(values, wasteTable(scope, values))}${withValues(scope, scope.current)}${objectPanel(scope)}`;
}
