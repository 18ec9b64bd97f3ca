// The one table. The daemon sorts, filters and pages; this draws any of its lists.
import * as format from '../lib/format.js';
import { nextSort, visibleColumns, visibleRows } from '../lib/table-model.js';
import { curlCommand, withParams } from '../lib/url.js';
import { apiUrl, holdsValues, load } from '../state/api.js';
import { recall, remember } from '../state/place.js';
import { preference, setPreference } from '../state/preferences.js';
import { redraw } from '../state/redraw.js';
import { route, setParams } from '../state/router.js';
import { copyText } from '../state/tasks.js';
import { button, checkbox, menu, pager, searchBox } from './controls.js';
import { csvButton } from './csv-button.js';
import { empty, failed, notes } from './feedback.js';
import { icon } from './icons.js';
import { html, noChange, nothing, repeat } from './lit.js';
import { Widget } from './widget.js';

const ROW_HEIGHT = 28; // as in styles/table.css
const BLOCK_ROWS = 500;
const CHILD_ROWS = 50;
const MOST_ROWS = 10_000; // that the API gives at once
const FLEXIBLE_WIDTH = 150;
const NAME_WIDTH = 230;

/**
 * @typedef {import('./columns.js').Column} Column
 * @typedef {import('./csv-button.js').Branch} Branch
 *
 * @typedef {{sort?: string, filter?: string, page?: string, source?: string}} ListState the page belongs to `source`
 *
 * @typedef {object} TableProps
 * @property {string} name says what the rows are, and keys the remembered columns
 * @property {string} source the list's path in the API
 * @property {Column[]} columns
 * @property {string} sort the order at first
 * @property {unknown} empty what to show when the list has no rows
 * @property {'roomy' | 'tight'} [kind]
 * @property {number} [pageSize]
 * @property {boolean} [scrolls] one long scroll in place of pages; only the rows in view are drawn
 * @property {boolean} [inUrl] keeps the order, filter and page in the address; for a view's main table
 * @property {string} [filter] the filter box's label; no box without it
 * @property {string} [firstFilter] the filter at first, for a table that is not in the address
 * @property {unknown} [tools] more controls for the toolbar
 * @property {(list: Api.List<any>) => unknown} [summary] a remark for the footer
 * @property {(row: any) => unknown} [expand] what a row opens into
 * @property {boolean} [nests] `expand` gives a table, which this one's CSV and curl leave out
 * @property {(row: any) => string | null} [children] the list that a row opens into, drawn in the same columns
 * @property {(row: any) => string} [key] identifies a row among its siblings
 * @property {import('../lib/query-cache.js').QueryOptions} [refresh]
 */

/** @extends {Widget<TableProps>} */
class Table extends Widget {
  /** The state of a list of values. Its filter may be a value, and so stays out of the history. @type {ListState} */
  #unsaved = {};
  #scrollTop = 0;
  /** The list, order and filter that the scroll position belongs to. */
  #drawnSource = '';

  get #localKey() {
    return `${this.props.name} of ${this.props.source.split('?')[0]}`;
  }

  /** The state of a table that is not in the address. @returns {ListState} */
  get #local() {
    const { source } = this.props;
    const kept = holdsValues(source) ? this.#unsaved : recall('ofView', this.#localKey, /** @type {ListState} */ ({}));
    return kept.source === source ? kept : { ...kept, source, page: undefined };
  }

  set #local(state) {
    if (holdsValues(this.props.source)) this.#unsaved = state;
    else remember('ofView', this.#localKey, state);
  }

  get #state() {
    const { sort, filter = this.props.firstFilter ?? '', page } = this.props.inUrl ? route().params : this.#local;
    const sortable = this.props.columns.some((column) => (column.sort ?? column.field) === sort?.replace(/^-/, ''));
    return {
      sort: sort && sortable ? sort : this.props.sort,
      filter,
      page: Math.max(1, Math.trunc(Number(page)) || 1),
    };
  }

  /** @param {Record<string, string>} changes */
  #set(changes) {
    if (this.props.inUrl) setParams({ page: null, ...changes });
    else this.#local = { ...this.#local, page: undefined, ...changes };
    redraw();
  }

  /** The open rows, and how many children each shows. @returns {Record<string, number | undefined>} */
  get #open() {
    return recall('ofView', this.#openKey, {});
  }

  get #openKey() {
    return `rows of ${this.props.inUrl ? this.props.name : this.props.source}`;
  }

  /** @param {string} id @param {number | undefined} children undefined closes the row */
  #setOpen(id, children) {
    remember('ofView', this.#openKey, { ...this.#open, [id]: children });
    redraw();
  }

  /** @param {any} row @param {number} index */
  #keyOf = (row, index) => this.props.key?.(row) ?? String(index);

  get #source() {
    const { sort, filter } = this.#state;
    return withParams(this.props.source, { sort, filter });
  }

  get #choices() {
    return preference(`columns:${this.props.name}`, /** @type {Record<string, boolean>} */ ({}));
  }

  get #columns() {
    return visibleColumns(this.props.columns, this.#choices);
  }

  get #pageSize() {
    return this.props.scrolls ? BLOCK_ROWS : (this.props.pageSize ?? 50);
  }

  /** @param {number} index @returns {Query<Api.List<any>>} */
  #page(index) {
    return load(this.#pageSource(index), this.props.refresh);
  }

  /** @param {number} index */
  #pageSource(index) {
    return withParams(this.#source, { limit: this.#pageSize, offset: index * this.#pageSize || null });
  }

  /** The lists that rows on the screen are opened into. @param {string} shown @param {number} offset @param {string[]} ancestors @returns {Branch[]} */
  #branches(shown, offset, ancestors) {
    /** @type {any[]} */
    const rows = (this.props.children && load(shown).data?.items) || [];
    return rows.flatMap((row, i) => {
      const lineage = [...ancestors, this.#keyOf(row, i)];
      const [list, limit] = [this.props.children?.(row), this.#open[JSON.stringify(lineage)]];
      if (!list || !limit) return [];
      const source = withParams(list, { sort: this.#state.sort });
      return { index: offset + i, source, limit, branches: this.#branches(withParams(source, { limit }), 0, lineage) };
    });
  }

  #opened = () => this.#branches(this.#pageSource(this.#state.page - 1), (this.#state.page - 1) * this.#pageSize, []);

  #copyCurl = () => {
    /** @type {(branch: Branch) => string[]} */
    const sourcesOf = ({ source, limit, branches }) => [withParams(source, { limit }), ...branches.flatMap(sourcesOf)];
    const own = this.props.scrolls
      ? withParams(this.#source, { limit: MOST_ROWS })
      : this.#pageSource(this.#state.page - 1);
    const command = curlCommand([own, ...this.#opened().flatMap(sourcesOf)].map(apiUrl));
    return copyText(command, 'The command is on the clipboard. It reads $HEAPWATCH_TOKEN.');
  };

  template() {
    const { data, error } = this.#page(this.props.scrolls ? 0 : this.#state.page - 1);
    const content = data ? this.#content(data) : error ? failed(error) : noChange;
    return html`${this.#toolbar()}<div class="loadable" aria-busy=${content === noChange}>${content}</div>`;
  }

  #toolbar() {
    const { name, filter, tools, columns } = this.props;
    const shown = this.#columns;
    const picker = columns.map((column) =>
      checkbox(
        [column.label, column.detail].filter(Boolean).join(', '),
        shown.includes(column),
        (on) => setPreference(`columns:${name}`, { ...this.#choices, [column.field]: on }),
        { disabled: column.fixed },
      ),
    );
    return html`<div class="toolbar">
      ${filter ? searchBox(filter, this.#state.filter, (text) => this.#set({ filter: text })) : nothing} ${tools}
      <div class="end">
        ${this.props.nests && Object.values(this.#open).some(Boolean) ? html`<span class="footnote">Opened rows have their own CSV and curl</span>` : nothing}
        ${menu('Columns', picker, { icon: 'columns', kind: 'quiet' })}
        ${csvButton(this.#source, name, 'Save as CSV', this.#opened)}
        ${button('Copy as curl', this.#copyCurl, { icon: 'terminal', kind: 'quiet', iconOnly: true })}
      </div>
    </div>`;
  }

  /** @param {Api.List<any>} list */
  #content(list) {
    const { name, scrolls } = this.props;
    if (list.total === 0) return html`${notes(list.notes)}${this.#nothingFound()}`;
    if (scrolls && this.#drawnSource !== this.#source) this.#resumeScroll();
    const columns = this.#columns;
    const width = columns.reduce(
      (sum, column) => sum + (column.width ?? (column.fixed ? NAME_WIDTH : FLEXIBLE_WIDTH)),
      0,
    );
    return html`${notes(list.notes)}
      <div class="rows ${scrolls ? 'scrolls' : ''}" role="group" aria-label="${name}, scrollable" tabindex="0" @scroll=${this.#scrolled} @scrollend=${this.#scrollEnded}>
        <table aria-label=${name} .style=${`min-width: ${width}px`}>
          <thead><tr>${columns.map((column) => this.#header(column))}</tr></thead>
          <tbody>${scrolls ? this.#window(list, columns) : this.#rows(list, list, columns, [])}</tbody>
        </table>
      </div>
      ${this.#footer(list)}`;
  }

  #nothingFound() {
    const { filter } = this.#state;
    if (!filter) return this.props.empty;
    const advice = 'The filter takes any part of a name, or a whole name with * and ? as wildcards.';
    return empty(
      `Nothing matches “${filter}”`,
      advice,
      button('Clear the filter', () => this.#set({ filter: '' })),
    );
  }

  /** @param {Column} column */
  #header({ field, label, detail, tip, width, numeric = false, sort: by = field }) {
    const { sort } = this.#state;
    const borrowed = by !== field && this.props.columns.some((other) => other.field === by);
    const order = borrowed ? null : sort === by ? 'ascending' : sort === `-${by}` ? 'descending' : null;
    const text = html`<span>${label}${detail ? html`<small>${detail}</small>` : nothing}</span>`;
    return html`<th scope="col" class=${numeric ? 'number' : ''} aria-sort=${order ?? nothing} .style=${width ? `width: ${width}px` : ''}>
      ${
        by
          ? html`<button type="button" data-tip=${tip ?? nothing} @click=${() => this.#set({ sort: nextSort(sort, by, numeric) })}>
            ${text}${order && icon(order === 'ascending' ? 'up' : 'down')}
          </button>`
          : html`<div data-tip=${tip ?? nothing}>${text}</div>`
      }
    </th>`;
  }

  /**
   * @param {Api.List<any>} list the rows to draw
   * @param {Api.List<any>} top the table's own list, whose totals the cells may use
   * @param {Column[]} columns
   * @param {string[]} ancestors the keys of the open rows above
   * @returns {unknown}
   */
  #rows(list, top, columns, ancestors) {
    const { expand, children } = this.props;
    return repeat(list.items, this.#keyOf, (row, index) => {
      const lineage = [...ancestors, this.#keyOf(row, index)];
      const id = JSON.stringify(lineage);
      const source = children?.(row);
      const open = this.#open[id];
      const lead = expand || children ? this.#expander(id, ancestors.length, Boolean(expand || source)) : nothing;
      const cells = this.#row(row, top, columns, lead);
      if (open && source) return [cells, this.#children(source, top, columns, lineage)];
      return [cells, open && expand ? spanningRow(columns, expand(row), 'expansion') : nothing];
    });
  }

  /** @param {any} row @param {Api.List<any>} list @param {Column[]} columns @param {unknown} lead */
  #row(row, list, columns, lead) {
    return html`<tr>
      ${columns.map((column, i) => html`<td class=${column.numeric ? 'number' : ''}>${i ? nothing : lead}${column.cell(row, list)}</td>`)}
    </tr>`;
  }

  /** @param {string} id @param {number} depth @param {boolean} opens */
  #expander(id, depth, opens) {
    const indent = `margin-left: ${depth * 16}px`;
    if (!opens) return html`<span class="expander" .style=${indent}></span>`;
    const toggle = () => this.#setOpen(id, this.#open[id] ? undefined : CHILD_ROWS);
    return html`<button type="button" class="expander" aria-label="Expand" aria-expanded=${Boolean(this.#open[id])} .style=${indent} @click=${toggle}>
      ${icon('right')}
    </button>`;
  }

  /** @param {string} source @param {Api.List<any>} top @param {Column[]} columns @param {string[]} lineage */
  #children(source, top, columns, lineage) {
    const id = JSON.stringify(lineage);
    const limit = this.#open[id] ?? CHILD_ROWS;
    const { data, error } = load(withParams(source, { sort: this.#state.sort, limit }));
    if (!data) return spanningRow(columns, error ? failed(error) : html`<span class="spinner"></span>`);
    const showMore = () => this.#setOpen(id, Math.min(limit * 4, MOST_ROWS));
    const rest = data.total - data.items.length;
    const more =
      rest > 0
        ? spanningRow(columns, button(`Show more (${format.count(rest)} left)`, showMore, { kind: 'quiet' }))
        : nothing;
    return [this.#rows(data, top, columns, lineage), more];
  }

  /** @param {Api.List<any>} list @param {Column[]} columns */
  #window(list, columns) {
    const { first, end } = visibleRows(this.#scrollTop, innerHeight, ROW_HEIGHT, list.total);
    const indexes = Array.from({ length: end - first }, (_, i) => first + i);
    const gap = (/** @type {number} */ rows) =>
      html`<tr class="gap" aria-hidden="true" .style=${`height: ${rows * ROW_HEIGHT}px`}></tr>`;
    if (end < list.total) this.#page(Math.floor(Math.min(end + BLOCK_ROWS / 2, list.total - 1) / BLOCK_ROWS));
    const draw = (/** @type {number} */ index) => {
      const { data, error } = this.#page(Math.floor(index / BLOCK_ROWS));
      const row = data?.items[index % BLOCK_ROWS];
      return row ? this.#row(row, list, columns, nothing) : spanningRow(columns, error?.message ?? 'Loading…', 'muted');
    };
    return [gap(first), repeat(indexes, (index) => index, draw), gap(list.total - end)];
  }

  #scrolled = (/** @type {Event} */ event) => {
    if (!this.props.scrolls) return;
    this.#scrollTop = /** @type {Element} */ (event.target).scrollTop;
    this.update();
  };

  #scrollEnded = () => {
    if (this.props.scrolls) remember('ofView', `scroll of ${this.props.name}`, [this.#source, this.#scrollTop]);
  };

  /** Another list, order or filter starts at the top. */
  #resumeScroll() {
    const [source, left] = recall('ofView', `scroll of ${this.props.name}`, /** @type {[string, number]} */ (['', 0]));
    const top = source === this.#source ? left : 0;
    this.#drawnSource = this.#source;
    this.#scrollTop = top;
    queueMicrotask(() => this.querySelector('.rows')?.scrollTo({ top }));
  }

  /** @param {Api.List<any>} list */
  #footer(list) {
    const { page } = this.#state;
    const pages = this.props.scrolls ? 1 : Math.ceil(list.total / this.#pageSize);
    return html`<footer>
      <span>${format.plural(list.total, 'row')}</span><span>${this.props.summary?.(list)}</span>
      ${pager(page, pages, (to) => this.#set({ page: String(to) }))}
    </footer>`;
  }
}
customElements.define('hw-table', Table);

/** @param {Column[]} columns @param {unknown} content */
function spanningRow(columns, content, kind = '') {
  return html`<tr class=${kind}><td colspan=${columns.length}>${content}</td></tr>`;
}

/** @param {TableProps} props */
export const table = (props) => html`<hw-table class=${props.kind ?? ''} .props=${props}></hw-table>`;
