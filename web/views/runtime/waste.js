// Memory that holds nothing of use.

import { countColumn, textColumn, wordColumn } from '../../components/columns.js';
import { segmented } from '../../components/controls.js';
import { empty } from '../../components/feedback.js';
import { clipped, size } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';
import { setParams } from '../../state/router.js';
import { objectPanel } from '../retention/object.js';
import { amountColumns } from './stack-columns.js';

/** @type {[string, string][]} */
const KINDS = [
  ['', 'All'],
  ['empty', 'Empty'],
  ['sparse', 'Under a quarter full'],
  ['duplicate_strings', 'Duplicate strings'],
  ['garbage', 'Garbage'],
];

/** @param {{used: Figure, capacity: Figure}} row */
const usedCell = ({ used, capacity }) =>
  capacity == null ? nothing : `${format.count(used)} of ${format.count(capacity)}`;

/** @param {Scope} scope */
export function wasteView(scope) {
  const kind = scope.params.kind ?? '';
  return html`${table({
    name: 'Waste',
    source: scope.compared('/waste', { kind }),
    sort: '-wasted_bytes',
    inUrl: true,
    filter: 'Filter waste',
    tools: segmented('Kind', KINDS, kind, (value) => setParams({ kind: value, page: null })),
    columns: [
      textColumn('type', 'Class', { fixed: true, cell: ({ type }) => clipped(type, format.shortType(type)) }),
      textColumn('owner', 'Held by', { cell: ({ owner }) => (owner ? clipped(owner) : nothing) }),
      wordColumn('kind', 'Kind', { width: 130 }),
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
  })}${objectPanel(scope)}`;
}
