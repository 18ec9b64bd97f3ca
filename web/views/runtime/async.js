// Waiting async calls, by their logical stack.

import { textColumn } from '../../components/columns.js';
import { empty } from '../../components/feedback.js';
import { clipped } from '../../components/figures.js';
import { html } from '../../components/lit.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';
import { objectPanel } from '../retention/object.js';
import { amountColumns, methodColumn, stackRow } from './stack-columns.js';

/** @param {{frames: {method: string}[]}} row */
function originCell({ frames }) {
  const origin = frames.slice(1).at(-1)?.method;
  return origin && clipped(origin, format.shortFunction(origin));
}

/** @param {Scope} scope */
export function asyncView(scope) {
  return html`${table({
    name: 'Async calls',
    source: scope.compared('/async'),
    sort: '-count',
    inUrl: true,
    filter: 'Filter calls',
    key: (row) => `${row.stack} ${row.waits_on}`,
    expand: stackRow,
    columns: [
      methodColumn('Waits in'),
      textColumn('frames', 'Started by', {
        sort: false,
        tip: 'The outermost async method that awaits it.',
        cell: originCell,
      }),
      textColumn('waits_on', 'On'),
      ...amountColumns(scope, 'Calls', 'retained_bytes', 'Holding', 'What their locals and arguments keep alive.'),
    ],
    summary: ({ totals }) => `${format.plural(totals?.count, 'call')}. Open a row to see who awaits it.`,
    empty: empty('No async method waits', 'Take a snapshot while the process has work in flight.'),
  })}${objectPanel(scope)}`;
}
