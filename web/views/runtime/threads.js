// Threads, by their managed call stack.

import { textColumn } from '../../components/columns.js';
import { empty } from '../../components/feedback.js';
import { unknown } from '../../components/figures.js';
import { html } from '../../components/lit.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';
import { objectPanel } from '../retention/object.js';
import { amountColumns, methodColumn, stackRow } from './stack-columns.js';

/** @param {Scope} scope */
export function threadsView(scope) {
  const { thread_count: all } = scope.current.resources;
  return html`${table({
    name: 'Threads',
    source: scope.compared('/threads'),
    sort: '-count',
    inUrl: true,
    filter: 'Filter threads',
    key: (row) => row.stack,
    expand: stackRow,
    columns: [
      methodColumn('Runs in'),
      textColumn('name', 'Thread name', {
        width: 180,
        cell: ({ name }) =>
          name ?? (scope.current.capture.method === 'core' ? unknown() : html`<span class="muted">Various</span>`),
      }),
      ...amountColumns(scope, 'Threads', 'held_bytes', 'Holding', 'What only stacks keep alive.'),
    ],
    summary: ({ totals }) =>
      `${format.plural(totals?.count, 'managed thread')}${all == null ? '' : `, of ${format.count(all)} in the process`}`,
    empty: empty('No managed threads', 'Choose another snapshot.'),
  })}${objectPanel(scope)}`;
}
