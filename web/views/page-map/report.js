import { addressColumn, numberColumn, textColumn } from '../../components/columns.js';
import { button, option, select } from '../../components/controls.js';
import { empty, notes } from '../../components/feedback.js';
import { amount, card, clipped, swatch } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { pageCanvas } from '../../components/page-canvas.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';
import { PAGE_SYMBOLS } from '../../lib/page-symbols.js';
import { path, withParams } from '../../lib/url.js';
import { download } from '../../state/api.js';
import { hrefWith, setParams } from '../../state/router.js';
import { runTask } from '../../state/tasks.js';

const CELLS = [1, 2, 4, 8, 14];
const DEFAULT_CELL = 4;

/** @param {Api.PageMap} map @param {Api.PageTotals} totals @param {string} symbol */
const pagesOf = (map, { totals }, symbol) => (symbol === 'd' && !map.duplicates_known ? null : totals[symbol]);

/** @param {Api.PageMap} map @param {Api.PageTotals} totals */
function legend(map, totals) {
  const entry = (/** @type {typeof PAGE_SYMBOLS[0]} */ { symbol, colour, label, meaning }) => {
    const pages = pagesOf(map, totals, symbol);
    return html`<span class="term" tabindex="0" data-tip=${meaning}>${swatch(colour)}<code>${symbol}</code> ${label} <b>${format.bytes(pages == null ? null : pages * map.page_size)}</b></span>`;
  };
  return html`<div class="legend">${PAGE_SYMBOLS.map(entry)}<span>A thin line is a large reservation, folded</span>${totals === map && map.processes.length > 1 ? html`<span>A rule across the map parts two processes</span>` : nothing}</div>`;
}

/** @param {Api.PageMap} map */
function totalsTable(map) {
  const figures = (/** @type {Api.PageTotals} */ totals) =>
    [...PAGE_SYMBOLS.map(({ symbol }) => pagesOf(map, totals, symbol)), totals.swapped_pages].map(
      (pages) => html`<td class="number">${amount(pages)}</td>`,
    );
  return html`<div class="scroll" role="group" aria-label="Pages by process, scrollable" tabindex="0"><table class="plain">
    <thead>
      <tr>
        <th>Process</th>
        ${PAGE_SYMBOLS.map(({ symbol, colour, meaning }) => html`<th class="number" data-tip=${meaning}>${swatch(colour)}<code>${symbol}</code></th>`)}
        <th class="number">Swapped</th>
      </tr>
    </thead>
    <tbody>
      ${map.processes.length > 1 ? html`<tr class="total"><th scope="row"><a href=${hrefWith({ pid: null })}>All</a></th>${figures(map)}</tr>` : nothing}
      ${map.processes.map((one) => html`<tr><th scope="row"><a href=${hrefWith({ pid: one.pid })}>${one.name} (${one.pid})</a></th>${figures(one)}</tr>`)}
    </tbody>
  </table></div>`;
}

/** @param {Api.PageMap['processes'][0]} process */
function modulesCard({ name, modules }) {
  const rows = modules.map(
    (one) =>
      html`<tr><th scope="row">${clipped(one.path)}</th><td><code>${one.start_address}</code></td><td><code>${one.end_address}</code></td></tr>`,
  );
  return card(
    `Modules of ${name}`,
    html`<div class="scroll" role="group" aria-label="Modules, scrollable" tabindex="0">
      <table class="plain"><thead><tr><th>Path</th><th>Start</th><th>End</th></tr></thead><tbody>${rows}</tbody></table>
    </div>`,
  );
}

/** @param {Api.PageMap} map @param {string} source */
function linesTable(map, source) {
  const pages = (/** @type {Api.PageLine} */ line) =>
    line.pages === null
      ? html`<span class="muted">${format.bytes(line.page_count * map.page_size)}, folded</span>`
      : html`<code class="pages">${line.pages}</code>`;
  return table({
    name: 'Page map lines',
    source,
    sort: '',
    scrolls: true,
    inUrl: true,
    filter: 'Filter by component',
    columns: [
      numberColumn('pid', 'PID'),
      addressColumn('base_address', 'Base Address', { fixed: true, width: 160 }),
      textColumn('pages', 'Pages', { width: 190, sort: false, cell: pages }),
      textColumn('component', 'Component'),
    ],
    empty: empty('No pages', 'Choose another process above.'),
  });
}

/** @param {Api.PageMap} map @param {Route['params']} params @param {unknown} buttons those that make another */
export function report(map, params, buttons) {
  const chosen =
    map.processes.length === 1 ? map.processes[0] : map.processes.find(({ pid }) => String(pid) === params.pid);
  const source = withParams(path`/page-maps/${map.id}/lines`, { pid: chosen?.pid });
  const cell = CELLS.find((size) => String(size) === params.zoom) ?? DEFAULT_CELL;
  const zoom = (/** @type {number} */ steps) => setParams({ zoom: CELLS[CELLS.indexOf(cell) + steps] ?? cell });
  const pid = String(chosen?.pid ?? '');
  const processes = [
    option('', 'All processes', pid),
    map.processes.map((one) => option(String(one.pid), `${one.name} (${one.pid})`, pid)),
  ];
  const saveText = () =>
    runTask('Save the page map', () =>
      download(withParams(path`/page-maps/${map.id}`, { format: 'text' }), 'page-map.txt'),
    );
  const aside = html`<span class="muted">${format.time(map.taken_at)}</span>
    ${map.processes.length > 1 ? select('Process to show', processes, (value) => setParams({ pid: value })) : nothing}
    ${button('Zoom out', () => zoom(-1), { kind: 'quiet', blocked: cell === CELLS[0] ? 'This is the smallest.' : null })}
    ${button('Zoom in', () => zoom(1), { kind: 'quiet', blocked: cell === CELLS.at(-1) ? 'This is the largest.' : null })}
    ${button('Save as text', saveText, { kind: 'quiet', icon: 'download' })} ${buttons}`;
  const picture = pageCanvas({
    source: withParams(source, { filter: params.filter }),
    pageSize: map.page_size,
    cell,
    zoom,
  });
  return html`${notes(map.notes)} ${card('Page map', html`${legend(map, chosen ?? map)}${picture}`, { aside })}
  ${card(`Pages of ${format.bytes(map.page_size).replace('.0', '')}, by process`, totalsTable(map))} ${linesTable(map, source)} ${chosen && modulesCard(chosen)}`;
}
