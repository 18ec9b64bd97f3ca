// Two snapshots class by class, each opening into its objects.
import { countChangeColumn, countColumn, textColumn } from '../../components/columns.js';
import { segmented } from '../../components/controls.js';
import { empty } from '../../components/feedback.js';
import { amount, badge } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';
import { explain } from '../../lib/glossary.js';
import { baselineName, snapshotName } from '../../lib/selection.js';
import { setParams } from '../../state/router.js';
import { snapshotButton } from '../actions.js';
import { typeKey, typeLink, typeTotals } from '../classes.js';
import { leakHuntButton } from '../recordings.js';
import { instancesTable, memoryColumns } from './instances.js';
import { objectPanel } from './object.js';

/**
 * A number of created or deleted objects, which is a lower bound if some Active ones are uncertain.
 * @param {'created' | 'deleted'} key
 */
const turnover = (key) => (/** @type {Api.Type} */ row) => {
  const { [key]: count, uncertain } = row.change ?? {};
  if (!uncertain) return amount(count);
  const tip = `Up to ${format.count(uncertain)} more, if Active objects that are marked uncertain were replaced.`;
  return html`<span data-tip=${tip}>≥ ${amount(count)}</span>`;
};

/** @param {Scope} scope @param {Api.Summary} baseline @param {boolean} byMethod */
function columns(scope, baseline, byMethod) {
  const name = (/** @type {Api.Type} */ row) =>
    byMethod
      ? html`${row.estimated ? badge('Estimate', '', explain('estimate')) : nothing} <span data-tip=${row.name}>${row.name}</span>`
      : typeLink(scope, row);
  return [
    textColumn('name', 'Name', { fixed: true, cell: name }),
    textColumn('module', 'Assembly', { width: 200, optional: true }),
    ...memoryColumns(scope, 'retained_bytes', { optional: true }),
    ...memoryColumns(scope, 'bytes', { optional: true }),
    countColumn('baseline.count', 'Count', {
      detail: baselineName(baseline, scope.current),
      width: 88,
      optional: true,
    }),
    countColumn('count', 'Count', { detail: snapshotName(scope.current), width: 88 }),
    countChangeColumn('change.count', 'Count', { detail: 'Difference', width: 92 }),
    countColumn('change.created', 'Created', { width: 84, tip: explain('created'), cell: turnover('created') }),
    countColumn('change.deleted', 'Deleted', { width: 84, tip: explain('deleted'), cell: turnover('deleted') }),
  ];
}

/** @param {Scope} scope */
export function compareView(scope) {
  const { baseline, params } = scope;
  if (!baseline) {
    if (scope.target.state !== 'running')
      return empty(
        'Nothing to compare with',
        'Choose a Baseline above. It can be an import, or belong to another process.',
      );
    const advice =
      'Choose a Baseline above, or press Take snapshot for a second one. Start leak hunt also follows each object from one snapshot to the next.';
    return empty(
      'Nothing to compare with',
      advice,
      html`<div class="line">${leakHuntButton(scope)}${snapshotButton(scope)}</div>`,
    );
  }
  if (baseline.id === scope.current.id) {
    const advice =
      'Let the process work, then press Take snapshot to see what changed. Or choose another snapshot above.';
    return empty(
      `${snapshotName(baseline)} is both the baseline and the current snapshot`,
      advice,
      snapshotButton(scope),
    );
  }
  const byMethod = params.group_by === 'method';
  const groupings = segmented(
    'Group by',
    [
      ['', 'By class'],
      ['method', 'By allocating method'],
    ],
    byMethod ? 'method' : '',
    (value) => setParams({ group_by: value, page: null }),
  );
  return html`${table({
    name: 'Comparison',
    source: scope.compared(
      '/types',
      byMethod ? { group_by: 'method' } : { retained: (scope.current.has_graph && baseline.has_graph) || null },
    ),
    columns: columns(scope, baseline, byMethod),
    sort: '-change.bytes',
    pageSize: 25,
    inUrl: true,
    filter: byMethod ? 'Filter methods' : 'Filter classes',
    key: typeKey,
    tools: html`${groupings}${leakHuntButton(scope, 'quiet link')}`,
    expand: (row) => instancesTable(scope, row),
    nests: true,
    summary: typeTotals,
    empty: empty('Neither snapshot has live objects', 'Choose other snapshots above.'),
  })}${objectPanel(scope)}`;
}
