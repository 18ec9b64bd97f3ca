// Unmanaged memory by module: the Summary's card, and the view behind it.
import { frameLine, stackOfRow } from '../components/call-stack.js';
import {
  bytesChangeColumn,
  bytesColumn,
  countChangeColumn,
  countColumn,
  pathColumn,
  textColumn,
} from '../components/columns.js';
import { empty, loaded, notes, notice } from '../components/feedback.js';
import { amount, card, clipped, delta, pairedBars, size, stat, term } from '../components/figures.js';
import { html, nothing } from '../components/lit.js';
import { table } from '../components/table.js';
import * as format from '../lib/format.js';
import { explain } from '../lib/glossary.js';
import { snapshotName } from '../lib/selection.js';
import { tellingFrame } from '../lib/stack-text.js';
import { path } from '../lib/url.js';
import { load } from '../state/api.js';
import { recordButton } from './recordings.js';

const LARGEST_MODULES = 5;
const ALL = 10_000;

/** @param {Scope} scope */
function mallocFigures({ current: { malloc }, baseline }) {
  /** @type {(field: 'in_use_bytes' | 'free_resident_bytes' | 'arenas', unit?: typeof format.bytes) => unknown} */
  const since = (field, unit = format.bytes) =>
    baseline &&
    html`Baseline ${unit(baseline.malloc[field])}, ${delta(format.difference(malloc[field], baseline.malloc[field]), unit)}`;
  return html`<div class="stats">
    ${stat(term('malloc_in_use', 'malloc, in use'), size(malloc.in_use_bytes), since('in_use_bytes'))}${stat(term('malloc_free', 'Freed, held by malloc'), size(malloc.free_resident_bytes), since('free_resident_bytes'))}${stat(term('arenas'), amount(malloc.arenas), since('arenas', format.count))}
  </div>${malloc.reason && notice('info', malloc.reason)}`;
}

/** @param {Scope} scope */
function offer(scope) {
  return html`<div class="line"><p class="footnote">To see which module holds it, start a recording.</p><div class="end">${recordButton(scope, 'unmanaged')}</div></div>`;
}

/** @param {Scope} scope @param {Api.Unmanaged} list */
function moduleBars({ href, baseline }, { items, notes: remarks }) {
  const modules = items.filter(({ kind }) => kind === 'module');
  const rest = modules.slice(LARGEST_MODULES);
  const pair = (/** @type {Api.NativeModule} */ row) => ({
    label: html`<a href=${href('unmanaged', { filter: row.name })} data-tip=${explain(row.kind) ?? row.path ?? row.name}>${row.name}</a>`,
    now: row.bytes,
    then: row.baseline?.bytes,
  });
  const others = {
    label: html`<a href=${href('unmanaged')}>Other modules</a>`,
    now: format.sum(rest.map((row) => row.bytes)),
    then: format.sum(rest.map((row) => row.baseline?.bytes)),
  };
  const rows = [
    ...modules.slice(0, LARGEST_MODULES).map(pair),
    ...(rest.length ? [others] : []),
    ...items.filter(({ kind }) => kind !== 'module').map(pair),
  ];
  return html`<div class="long-labels">${pairedBars(rows, Boolean(baseline))}</div>${notes(remarks)}
    <p class="footnote">
      “Allocated before profiling started” is a fixed figure: what malloc had in use when the recording began. The runtime itself (libcoreclr.so) is normally the largest module.
    </p>`;
}

/** @param {Scope} scope */
function loadedModules(scope) {
  return loaded(
    load(scope.compared('/modules', { sort: '-resident_bytes', limit: LARGEST_MODULES })),
    ({ items, total }) => {
      const rows = items.map((/** @type {any} */ row) => ({
        label: clipped(row.path, row.name),
        now: row.resident_bytes,
        then: row.baseline?.resident_bytes,
      }));
      return html`<p class="footnote">Resident size of the largest of <a href=${scope.href('unmanaged')}>${format.plural(total, 'loaded module')}</a></p>
      ${pairedBars(rows, Boolean(scope.baseline))}`;
    },
  );
}

/** @param {Scope} scope @returns {Query<Api.Unmanaged>} */
const loadUnmanaged = (scope) => load(scope.compared('/unmanaged', { sort: '-bytes', limit: ALL }));

/**
 * A baseline from before the recording has no figures by module, so the recording's first snapshot stands in.
 * @param {Scope} scope @param {Api.Unmanaged} list @param {(scope: Scope) => unknown} view
 */
function sinceRecording(scope, { started_at }, view) {
  const { current, baseline, snapshots } = scope;
  const before = (/** @type {Api.Snapshot} */ { taken_at }) => Date.parse(taken_at) < Date.parse(started_at ?? '');
  if (baseline?.target !== current.target || !before(baseline)) return view(scope);
  const first = snapshots.findLast((one) => !before(one) && one.number < current.number);
  /** @type {Scope['compared']} */
  const compared = (resource, params) => scope.api(resource, { ...params, baseline: first?.id });
  const instead = first
    ? `changes by module are since ${snapshotName(first)}`
    : 'changes by module take one more snapshot';
  return html`<p class="footnote">The baseline is older than the recording, so ${instead}.</p>
    ${view({ ...scope, compared, baseline: first && baseline })}`;
}

/** @param {Scope} scope */
export function unmanagedCard(scope) {
  const bars = (/** @type {Scope} */ recorded) => loaded(loadUnmanaged(recorded), (list) => moduleBars(recorded, list));
  const body = loaded(loadUnmanaged(scope), (list) =>
    list.recording ? sinceRecording(scope, list, bars) : [mallocFigures(scope), loadedModules(scope), offer(scope)],
  );
  return card('Unmanaged memory by module', body, {
    kind: 'half',
    aside: html`<a href=${scope.href('unmanaged')}>Details</a>`,
  });
}

/** @param {{frames: Api.Frame[]}} row */
function callerCell({ frames }) {
  const frame = tellingFrame(frames);
  return frame ? frameLine(frame) : html`<span class="muted">No recorded stack</span>`;
}

/** @param {Scope} scope @param {Api.NativeModule} row */
function stacksTable(scope, { id, kind }) {
  if (!id || kind === 'before_profiling')
    return html`<p class="muted">${explain(kind) ?? 'This module is gone from the current snapshot.'}</p>`;
  return table({
    name: 'Unmanaged call stacks',
    source: scope.api(path`/unmanaged/${id}/stacks`),
    sort: '-bytes',
    pageSize: 10,
    tools: html`<h3>Call stacks of a sample of the live blocks</h3>`,
    expand: stackOfRow,
    columns: [
      textColumn('frames', 'Called from', { fixed: true, sort: false, cell: callerCell }),
      countColumn('blocks', 'Blocks'),
      bytesColumn('bytes', 'Size'),
    ],
    empty: empty('None of its live blocks is in the sample', 'Let the recording run for longer, then take a snapshot.'),
  });
}

/** @param {Scope} scope */
function allocationsTable(scope) {
  const changes = [
    bytesColumn('baseline.bytes', 'Baseline size'),
    countChangeColumn('change.blocks', 'Blocks change', { width: 124 }),
    bytesChangeColumn('change.bytes', 'Growth'),
  ];
  return table({
    name: 'Unmanaged memory',
    source: scope.compared('/unmanaged'),
    sort: '-bytes',
    pageSize: 25,
    inUrl: true,
    filter: 'Filter allocating modules',
    key: (row) => row.path ?? row.name,
    expand: (row) => stacksTable(scope, row),
    nests: true,
    columns: [
      textColumn('name', 'Module', {
        fixed: true,
        width: 320,
        cell: (row) => clipped(explain(row.kind) ?? row.path ?? row.name, row.name),
      }),
      pathColumn('path', 'Path'),
      countColumn('blocks', 'Blocks'),
      bytesColumn('bytes', 'Live size', { tip: 'Allocated during the recording, and not freed.' }),
      bytesColumn('mapped_bytes', 'Of which mmap', { width: 124, optional: true }),
      ...(scope.baseline ? changes : []),
    ],
    empty: empty('Nothing was allocated yet', 'Let the recording run for longer, then take a snapshot.'),
  });
}

/** @param {Scope} scope */
function modulesTable(scope) {
  return table({
    name: 'Native modules',
    source: scope.compared('/modules'),
    sort: '-resident_bytes',
    pageSize: 25,
    filter: 'Filter loaded modules',
    columns: [
      textColumn('name', 'Loaded module', { fixed: true, width: 320 }),
      pathColumn('path', 'Path'),
      bytesColumn('mapped_bytes', 'Mapped', { tip: 'The address space that the file takes.' }),
      bytesColumn('resident_bytes', 'Resident', { tip: explain('resident') }),
      bytesColumn('private_bytes', 'Private', { tip: explain('private') }),
      ...(scope.baseline ? [bytesChangeColumn('change.resident_bytes', 'Resident change', { width: 136 })] : []),
    ],
    empty: empty('No native module is listed', 'This snapshot lacks them. Press Take snapshot for a new one.'),
  });
}

/** @param {Scope} scope */
export function unmanagedView(scope) {
  return loaded(
    loadUnmanaged(scope),
    (list) => html`${card('The C allocator', [mallocFigures(scope), list.recording ? nothing : offer(scope)])}
    ${list.recording ? sinceRecording(scope, list, allocationsTable) : nothing} ${modulesTable(scope)}`,
  );
}
