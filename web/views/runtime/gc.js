// The collections of the minutes before a snapshot.

import {
  countChangeColumn,
  countColumn,
  flagColumn,
  numberColumn,
  textColumn,
  wordColumn,
} from '../../components/columns.js';
import { empty } from '../../components/feedback.js';
import { card, pairedBars, stat } from '../../components/figures.js';
import { html } from '../../components/lit.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';

/** @typedef {NonNullable<Api.Summary['gc_activity']>} Activity */

/** @type {[string, (activity: Activity) => string][]} */
const FIGURES = [
  [
    'Allocation rate',
    ({ allocated_bytes_per_second: rate }) => (rate == null ? format.UNKNOWN : `${format.bytes(rate)}/s`),
  ],
  ['Time paused', ({ paused_percent }) => format.percent(format.share(paused_percent, 100))],
  ['Collections', ({ count }) => format.count(count)],
  ['Full ones', ({ full_count }) => format.count(full_count)],
  ['Longest pause', ({ longest_pause_ms }) => format.milliseconds(longest_pause_ms)],
];

/** @param {Activity} now @param {Activity | null | undefined} then */
function cards(now, then) {
  const figures = FIGURES.map(([label, of]) => stat(label, of(now), then && `Baseline ${of(then)}`));
  const pauses = now.pauses.map(({ up_to_ms, count }, i) => ({
    label: up_to_ms == null ? 'Longer' : `Up to ${format.milliseconds(up_to_ms)}`,
    now: count,
    then: then?.pauses[i].count,
  }));
  const span = `The ${format.seconds(now.window_seconds)} before this snapshot${then ? `, and the ${format.seconds(then.window_seconds)} before the baseline` : ''}.`;
  return html`<div class="grid">
    ${card('Garbage collection', html`<div class="stats">${figures}</div><p class="footnote">${span}</p>`, { kind: 'half' })}
    ${card('Pause lengths', pairedBars(pauses, Boolean(then), format.count), { kind: 'half' })}
  </div>`;
}

/** @param {string} field @param {string} label */
const timeSpanColumn = (field, label) =>
  numberColumn(field, label, { width: 130, cell: (row) => format.milliseconds(row[field]) });

/** @param {Scope} scope */
export function gcView(scope) {
  const [now, then] = [scope.current.gc_activity, scope.baseline?.gc_activity];
  if (!now)
    return empty(
      'The GCs were not being followed',
      html`The <a href=${scope.href('process')}>Process</a> tab says whether they can be. If so, a later snapshot has them.`,
    );
  return html`${cards(now, then)}
  ${table({
    name: 'Collections',
    source: scope[then ? 'compared' : 'api']('/gc'),
    sort: '-count',
    tools: html`<h3>Collections by generation and reason</h3>`,
    inUrl: true,
    columns: [
      textColumn('generation', 'Generation', { fixed: true, cell: ({ generation }) => `Gen ${generation}` }),
      wordColumn('reason', 'Reason', { width: 220 }),
      flagColumn('background', 'Background', { width: 120 }),
      countColumn('count', 'Collections'),
      ...(then ? [countChangeColumn('change.count', 'Change')] : []),
      timeSpanColumn('pause_ms', 'Paused in all'),
      timeSpanColumn('longest_pause_ms', 'Longest pause'),
    ],
    empty: empty('No GC ran in that time', 'The process allocated too little to need one.'),
  })}`;
}
