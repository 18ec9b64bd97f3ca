// Where the surviving instances of a class were allocated.
import { frameLine, stackOfRow } from '../../components/call-stack.js';
import { bytesColumn, countColumn, textColumn } from '../../components/columns.js';
import { empty } from '../../components/feedback.js';
import { badge, card } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { table } from '../../components/table.js';
import { shortFunction } from '../../lib/format.js';
import { explain } from '../../lib/glossary.js';
import { functionName } from '../../lib/stack-text.js';
import { load } from '../../state/api.js';
import { recordButton } from '../recordings.js';

/** @param {Partial<Api.Profile>} profile */
export const modeBadge = ({ mode }) =>
  mode === 'exact'
    ? badge('Exact', 'good', 'Every object was recorded.')
    : badge('Estimate', 'info', explain('estimate'));

/** @param {{frames: Api.Frame[]}} row */
const stackCell = ({ frames }) =>
  html`<span class="muted">${frames
    .slice(0, 8)
    .map((frame) => shortFunction(functionName(frame)))
    .join(' ‹ ')}</span>`;

/** @param {Scope} scope @param {string} type the class's path in the API */
export function sitesCard(scope, type) {
  const title = 'Where it was allocated';
  if (load(scope.api(`${type}/allocations`, { limit: 0 })).data?.recording === false) {
    const advice = html`<span class="muted">Known for objects that are allocated during an allocations recording.</span><div class="end">${recordButton(scope, 'allocations')}</div>`;
    return card(title, nothing, { aside: advice });
  }
  return table({
    name: 'Allocation sites',
    source: scope.api(`${type}/allocations`),
    sort: '-bytes',
    pageSize: 5,
    tools: html`<h2>${title}</h2>`,
    expand: stackOfRow,
    columns: [
      textColumn('function', 'Allocated in', { fixed: true, width: 400, cell: frameLine }),
      textColumn('frames', 'Call stack', {
        sort: false,
        tip: 'Innermost first. Each call stack has its own row.',
        cell: stackCell,
      }),
      countColumn('count', 'Still alive'),
      bytesColumn('bytes', 'Size'),
      countColumn('samples', 'Samples', { tip: explain('samples') }),
    ],
    summary: (list) => modeBadge(/** @type {any} */ (list)),
    empty: empty(
      'No live instance has a recorded stack',
      'They are older than the recording, or none was in its sample. Let it run for longer, then take a snapshot.',
    ),
  });
}
