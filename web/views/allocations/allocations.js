// Who allocated it: the flame graph, and the tree of module, function, line and instruction.
import { bytesColumn, countColumn, numberColumn, pathColumn, textColumn } from '../../components/columns.js';
import { checkbox, searchBox, segmented } from '../../components/controls.js';
import { empty, loaded } from '../../components/feedback.js';
import { badge, clipped, size, typeName } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';
import { explain } from '../../lib/glossary.js';
import { snapshotName } from '../../lib/selection.js';
import { load } from '../../state/api.js';
import { setParams } from '../../state/router.js';
import { recordButton } from '../recordings.js';
import { flameCard } from './flame.js';
import { modeBadge } from './sites.js';

/** @type {[string, string][]} */
const TOP_LEVELS = [
  ['module', 'Modules'],
  ['function', 'Functions'],
  ['line', 'Lines'],
  ['type', 'Types'],
];

/** Which allocations the address asks for. @param {Scope} scope */
const chosenOf = ({ params }) => ({ live: params.live, my_code: params.my_code, type: params.of_type });

/** A figure, and its share of the run. @param {'inclusive' | 'exclusive'} kind @param {'count' | 'bytes'} measure */
function figureColumns(kind, measure) {
  const field = `${kind}_${measure}`;
  const options = { detail: measure === 'bytes' ? 'Bytes' : 'Allocations', tip: explain(kind), width: 100 };
  /** @type {import('../../components/columns.js').Column['cell']} */
  const cell = (row) => format.percent(format.share(row[`${field}_percent`], 100));
  return [
    (measure === 'bytes' ? bytesColumn : countColumn)(field, format.words(kind), options),
    numberColumn(`${field}_share`, format.words(kind), {
      ...options,
      detail: `${options.detail} %`,
      sort: field,
      cell,
      optional: field !== 'exclusive_bytes',
    }),
  ];
}

/** @param {{level: string, name: string}} row */
const nameCell = ({ level, name }) =>
  clipped(name, level === 'function' ? format.shortFunction(name) : level === 'type' ? typeName(name) : name);

/** @param {boolean} sampled */
const columns = (sampled) => [
  textColumn('name', 'Name', { fixed: true, cell: nameCell }),
  numberColumn('pid', 'Process ID', { optional: true }),
  textColumn('process_name', 'Process Name', { width: 130, optional: true }),
  textColumn('module', 'Module Name', { width: 180, optional: true }),
  pathColumn('module_path', 'Module Path', { width: 220, optional: true }),
  textColumn('source_file', 'Source File', {
    width: 140,
    cell: ({ source_file: file }) => file && clipped(file, format.fileName(file)),
  }),
  numberColumn('function_line', 'Function', {
    detail: 'Line Number',
    tip: 'The line where the function starts.',
    width: 92,
    optional: true,
  }),
  ...figureColumns('inclusive', 'count'),
  ...figureColumns('exclusive', 'count'),
  ...figureColumns('inclusive', 'bytes'),
  ...figureColumns('exclusive', 'bytes'),
  ...(sampled ? [countColumn('samples', 'Samples', { width: 84, tip: explain('samples') })] : []),
];

/** @param {Scope} scope @param {Api.Profile & Api.List<unknown>} profile */
function filters({ params, baseline, current }, profile) {
  const set = (/** @type {Params} */ changes) => setParams({ ...changes, node: null, page: null });
  const period = baseline
    ? `between ${snapshotName(baseline)} and ${snapshotName(current)}`
    : 'since the recording began';
  return html`<div class="line">
    ${segmented(
      'Objects',
      [
        ['', 'Everything allocated'],
        ['true', 'Still alive'],
      ],
      params.live ?? '',
      (live) => set({ live }),
    )}
    ${searchBox('Filter by type', params.of_type ?? '', (type) => set({ of_type: type }))}
    ${checkbox('My code only', Boolean(params.my_code), (on) => set({ my_code: on || null }), { tip: 'Leaves out the frames of .NET and ASP.NET Core.' })}
    <div class="end">
      <span><b>${size(profile.totals?.bytes)}</b> in ${format.plural(profile.totals?.count, 'object')} <span class="muted">${period}</span></span>
      ${modeBadge(profile)}
      ${profile.lost_events ? badge(format.plural(profile.lost_events, 'lost event'), 'warning', 'The runtime dropped these events, so the figures are too low.') : nothing}
    </div>
  </div>`;
}

/** @param {Scope} scope @param {Api.Profile & Api.List<unknown>} profile */
function profileView(scope, profile) {
  const { params } = scope;
  const chosen = chosenOf(scope);
  const rows = (/** @type {Params} */ which) => scope.compared('/allocations', { ...chosen, ...which });
  const top = TOP_LEVELS.find(([level]) => level === params.level)?.[0] ?? 'module';
  const levels = segmented('Top level', TOP_LEVELS, top, (level) => setParams({ level, page: null }));
  return html`${filters(scope, profile)} ${flameCard(scope, chosen)}
    ${table({
      name: 'Allocations',
      source: rows({ level: top }),
      columns: columns(profile.mode !== 'exact'),
      sort: '-exclusive_bytes',
      pageSize: 25,
      inUrl: true,
      filter: `Filter ${top}s`,
      tools: levels,
      key: (row) => row.id,
      children: (row) => (row.has_children ? rows({ parent: row.id }) : null),
      empty: empty('No allocations match', 'Clear the filters above, or choose an earlier baseline.'),
    })}`;
}

/** @param {Scope} scope */
export function allocationsView(scope) {
  const advice = 'Record allocations, let the process work, and take a snapshot. It needs no restart.';
  return loaded(load(scope.compared('/allocations', { ...chosenOf(scope), limit: 0 })), (profile) =>
    profile.recording
      ? profileView(scope, profile)
      : empty('This snapshot has no allocation profile', advice, recordButton(scope, 'allocations')),
  );
}
