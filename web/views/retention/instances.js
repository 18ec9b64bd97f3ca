// The instances of a class, from both snapshots when there is a baseline.
import { addressColumn, bytesChangeColumn, bytesColumn, textColumn } from '../../components/columns.js';
import { checkbox, segmented } from '../../components/controls.js';
import { empty } from '../../components/feedback.js';
import { badge, category, unknown } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';
import { explain } from '../../lib/glossary.js';
import { baselineName, snapshotName } from '../../lib/selection.js';
import { path, withParams } from '../../lib/url.js';
import { setParams } from '../../state/router.js';
import { objectHref } from './object.js';

/** Narrow enough for all six beside a name at 1280 pixels. */
const MEMORY_WIDTH = 94;

/** @type {Record<string, string>} */
const STATUS_KINDS = { created: 'critical', deleted: 'good' };

/** @type {[string, string][]} */
const STATUSES = [
  ['', 'All'],
  ['created', 'Created'],
  ['active', 'Active'],
  ['deleted', 'Deleted'],
];

/**
 * A size in the baseline, in the current snapshot, and the difference.
 * @param {Scope} scope
 * @param {'bytes' | 'retained_bytes'} field
 * @param {{optional?: boolean}} [options] for the first two
 */
export function memoryColumns({ current, baseline }, field, options) {
  const [label, tip] =
    field === 'bytes' ? ['Base Memory', explain('base_size')] : ['Total Memory', explain('total_size')];
  const now = bytesColumn(field, label, { tip, detail: baseline && snapshotName(current), width: MEMORY_WIDTH });
  if (!baseline) return [now];
  return [
    bytesColumn(`baseline.${field}`, label, {
      tip,
      detail: baselineName(baseline, current),
      width: MEMORY_WIDTH,
      ...options,
    }),
    now,
    bytesChangeColumn(`change.${field}`, label, { tip, detail: 'Difference', width: MEMORY_WIDTH }),
  ];
}

/** @param {Scope} scope @param {boolean} gone the rows are the baseline's own @param {boolean} followed objects are matched across the two */
function columns(scope, gone, followed) {
  const sizes = (/** @type {'bytes' | 'retained_bytes'} */ field, /** @type {boolean} */ compared) =>
    memoryColumns(scope, field).map((column) => ({ ...column, optional: !compared && column.field !== field }));
  const href = (/** @type {any} */ row) =>
    row.id && !gone ? objectHref(scope, row.id) : objectHref(scope, row.id ?? row.baseline.id, 'baseline');
  const identity = (/** @type {any} */ row) =>
    html`<a href=${href(row)}><code>${row.identity ?? row.address ?? row.id ?? row.baseline.id}</code></a>`;
  const status = (/** @type {any} */ row) =>
    row.uncertain
      ? badge('Active?', 'warning', explain('maybe_active'))
      : row.status
        ? badge(format.words(row.status), STATUS_KINDS[row.status], explain(row.status))
        : unknown();
  return [
    textColumn('identity', 'ID', {
      width: 140,
      tip: `${explain('identity')} Without it, this is the address.`,
      cell: identity,
    }),
    textColumn('type', 'Type', {
      fixed: true,
      cell: (
        row,
      ) => html`${row.has_stack ? badge('Call stack', 'info', 'Open it to see where it was allocated.') : nothing}
        <a href=${href(row)} data-tip=${row.type}>${format.shortType(row.type)}</a>`,
    }),
    addressColumn('address', 'Address', { optional: true }),
    textColumn('generation', 'Heap', {
      width: 84,
      optional: followed,
      cell: (row) => (row.generation ? category(row.generation) : nothing),
    }),
    ...sizes('bytes', false),
    ...sizes('retained_bytes', followed),
    ...(scope.baseline ? [textColumn('status', 'Status', { width: 92, cell: status })] : []),
  ];
}

/** @param {Scope} scope @param {Api.Type} type @param {boolean} [inUrl] it is the view's main table, and not one of several */
export function instancesTable(scope, type, inUrl = false) {
  const [statusParam, stackParam] = ['status', 'has_stack'].map((name) => (inUrl ? name : `${name}.${type.id}`));
  const set = (/** @type {Params} */ changes) => setParams({ ...changes, ...(inUrl && { page: null }) });
  const hasStack = Boolean(scope.params[stackParam]);
  const stacksOnly = checkbox('Only those with a call stack', hasStack, (on) => set({ [stackParam]: on || null }));
  const followed = type.change?.created != null;
  const status = (followed && scope.params[statusParam]) || '';
  const gone = !type.id;
  const source = gone
    ? path`/snapshots/${scope.baseline?.id ?? ''}/types/${type.baseline?.id ?? ''}/instances`
    : withParams(scope.compared(path`/types/${type.id ?? ''}/instances`), { status, has_stack: hasStack || null });
  const statuses =
    followed && !gone ? segmented('Status', STATUSES, status, (value) => set({ [statusParam]: value })) : nothing;
  return table({
    name: 'Instances',
    source,
    columns: columns(gone ? { ...scope, baseline: undefined } : scope, gone, followed && !gone),
    sort: '-retained_bytes',
    pageSize: inUrl ? 25 : 10,
    inUrl,
    tools: html`<h3>${gone ? 'Instances in the baseline, all deleted since' : 'Instances'}</h3>${statuses}${gone ? nothing : stacksOnly}`,
    empty: empty('No such instances', 'Press All, or untick the box above.'),
  });
}
