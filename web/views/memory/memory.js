// Where the memory went: the account, the categories and the regions.
import {
  addressColumn,
  bytesChangeColumn,
  bytesColumn,
  countColumn,
  textColumn,
  wordColumn,
} from '../../components/columns.js';
import { button, checkbox, segmented } from '../../components/controls.js';
import { empty, loaded } from '../../components/feedback.js';
import { badge, card, category, clipped, size, stat, swatch, term } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { pie } from '../../components/pie.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';
import { explain } from '../../lib/glossary.js';
import { labelOf } from '../../lib/palette.js';
import { withParams } from '../../lib/url.js';
import { load } from '../../state/api.js';
import { hrefWith, setParams } from '../../state/router.js';
import { forceGcButton } from '../actions.js';
import { accountCard } from './account.js';

/** Each is a parameter of the address and of the API. */
const SWITCHES = [
  ['group_by', 'allocation_base', 'Group By Allocation Base', 'One row for each reservation.'],
  [
    'show_reserved',
    'true',
    'Show Reserved',
    'Address space that is set aside but not usable yet, with each stack’s room to grow.',
  ],
  ['show_profiler_heap', 'true', 'Show Profiler-Heap', explain('profiler_heap')],
  ['show_free', 'true', 'Show Free', 'The gaps in the address space.'],
].map(([name = '', value = '', label = '', tip]) => ({ name, value, label, tip }));

/** @type {Record<string, string>} */
const STATUS_KINDS = { new: 'critical', grown: 'warning', shrunk: 'good', gone: 'good' };

/** @param {{status?: string}} row */
const statusBadge = ({ status = '' }) =>
  STATUS_KINDS[status] ? badge(format.words(status), STATUS_KINDS[status]) : nothing;

/** @param {Scope} scope */
function regionColumns({ baseline, params }) {
  const group = (/** @type {any} */ row) =>
    row.allocation_base
      ? html`<a href=${hrefWith({ allocation_base: row.allocation_base, group_by: null })}><code>${row.allocation_base}</code></a>`
      : nothing;
  const protect = (/** @type {any} */ row) =>
    html`<code><span class="muted">${row.permissions?.slice(0, 3)}</span> ${row.protect && clipped(row.protect)}</code>`;
  return [
    addressColumn('base_address', 'Base Address', { fixed: true, width: 118 }),
    addressColumn('allocation_base', 'Allocation Base', { tip: explain('allocation_base'), cell: group, width: 110 }),
    ...(params.group_by ? [countColumn('region_count', 'Regions', { width: 76 })] : []),
    bytesColumn('size_bytes', 'Size', { width: 74 }),
    bytesColumn('resident_bytes', 'Resident', { width: 78, tip: explain('resident') }),
    ...(baseline
      ? [
          bytesChangeColumn('change.size_bytes', 'Size change', { optional: true }),
          bytesChangeColumn('change.resident_bytes', 'Change', {
            width: 86,
            tip: 'Resident now, less resident in the baseline.',
          }),
          textColumn('status', 'Status', { width: 80, optional: true, cell: statusBadge }),
        ]
      : []),
    textColumn('protect', 'Protect', { width: 156, cell: protect }),
    wordColumn('state', 'State', { width: 76 }),
    wordColumn('type', 'Type', { width: 58, cell: (row) => row.type && format.words(row.type) }),
    textColumn('category', 'Category', {
      width: 128,
      optional: true,
      cell: (row) => row.category && category(row.category),
    }),
    textColumn('comment', 'Comment', { cell: commentCell }),
  ];
}

/** @param {{category: Api.Text, comment: Api.Text, status?: string}} row */
function commentCell({ category: key, comment, status }) {
  const text = comment || (key ? labelOf(key) : '');
  // The column is narrow, so what tells rows apart comes first.
  const shown = text.startsWith('/') ? format.fileName(text) : text.replace(/^(.+), generation (\d)$/, 'Gen $2, $1');
  return html`${key && swatch(key)}${status === 'new' || status === 'gone' ? statusBadge({ status }) : nothing} ${clipped(text, shown)}`;
}

/** @param {Scope} scope @param {Api.RegionList} list */
function categories({ params, current, baseline }, { usage, private: own, categories: rows }) {
  const measure = params.measure === 'size' ? 'size_bytes' : 'resident_bytes';
  // Hidden, Profiler-Heap would read as 0 bytes.
  const shown = rows.filter((row) => row.category !== 'profiler_heap' || params.show_profiler_heap);
  const slices = shown.map((row) => ({
    key: row.category,
    bytes: row[measure],
    change: row.change?.[measure],
    dimmed: Boolean(params.category) && params.category !== row.category,
    href: hrefWith({ category: params.category === row.category ? null : row.category }),
  }));
  return html`<div class="stats">
      ${stat(term('memory_usage', 'Memory Usage'), size(usage.size_bytes), html`${size(usage.resident_bytes)} resident`)}
      ${stat(term('private'), size(own.size_bytes), html`${size(own.resident_bytes)} resident`)}
    </div>
    ${pie(slices, { resident: measure === 'resident_bytes', compared: Boolean(baseline), gesture: 'dblclick' })}
    <p class="footnote">Double-click a slice, or press its name, to list its regions.</p>
    <p class="footnote">
      Why the totals differ: the timeline has the kernel’s figure each second, ${size(current.memory.resident_bytes)} at this snapshot. The figures here add up the regions shown, and Private leaves out the shared ones. The account counts a page that is mapped twice once.
    </p>`;
}

/** @param {Scope} scope */
function tools(scope) {
  const { params } = scope;
  const chip = (/** @type {string} */ name, /** @type {string} */ label) =>
    params[name]
      ? button(label, () => setParams({ [name]: null }), { icon: 'close', kind: 'chip', tip: 'Remove this filter' })
      : nothing;
  return html`${chip('category', labelOf(params.category))}${chip('allocation_base', `Allocation base ${params.allocation_base}`)}
    <div class="line second-row">
      ${SWITCHES.map(({ name, value, label, tip }) => checkbox(label, Boolean(params[name]), (on) => setParams({ [name]: on ? value : null }), { tip }))}
      <div class="end">${scope.target.runtime ? forceGcButton(scope, 'quiet') : nothing}</div>
    </div>`;
}

/** @param {Scope} scope */
export function memoryView(scope) {
  const { params } = scope;
  const shown = Object.fromEntries(
    SWITCHES.map(({ name, value }) => [name, params[name] ? value : value === 'true' ? 'false' : null]),
  );
  const regions = scope.compared('/regions', shown);
  const measures = segmented(
    'Measure',
    [
      ['', 'Resident'],
      ['size', 'Size'],
    ],
    params.measure ?? '',
    (measure) => setParams({ measure }),
  );
  return html`${accountCard(scope)}
    <div class="split">
      ${card(
        'Categories',
        loaded(load(withParams(regions, { limit: 0 })), (list) => categories(scope, list)),
        { aside: html`<div class="end">${measures}</div>` },
      )}
      ${table({
        name: 'Regions',
        kind: 'tight',
        source: withParams(regions, { category: params.category, allocation_base: params.allocation_base }),
        columns: regionColumns(scope),
        sort: '-resident_bytes',
        scrolls: true,
        inUrl: true,
        filter: 'Filter, such as Large*',
        tools: tools(scope),
        empty: empty('No regions to show', 'Remove a filter, or tick one of the boxes above.'),
      })}
    </div>`;
}
