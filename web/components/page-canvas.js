// The page map as a picture. It fetches and paints only the lines in view.
import * as format from '../lib/format.js';
import { addressPlus, LINE_BYTES, PAGE_SYMBOLS, PageGrid } from '../lib/page-symbols.js';
import { colourOf } from '../lib/palette.js';
import { withParams } from '../lib/url.js';
import { load } from '../state/api.js';
import { resolveColour, theme } from '../state/theme.js';
import { html } from './lit.js';
import { besidePointer, hideTip, showTip } from './tooltip.js';
import { Widget } from './widget.js';

const BLOCK_LINES = 5000;
const MAX_HEIGHT = 420;
const LETTERS_FROM = 12;

/**
 * @typedef {object} PageCanvasProps
 * @property {string} source the list of lines
 * @property {number} pageSize
 * @property {number} cell a page's side, in pixels
 * @property {(steps: number) => void} zoom
 */

/** @extends {Widget<PageCanvasProps>} */
class PageCanvas extends Widget {
  #grid = new PageGrid(0, 1, 1);
  /** What the canvas shows, to skip painting it again. */
  #painted = '';
  #resizes = new ResizeObserver(() => requestAnimationFrame(() => this.update()));

  connectedCallback() {
    this.#resizes.observe(this);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
  }

  /** @param {number} index @returns {Api.List<Api.PageLine> | undefined} */
  #block(index) {
    return load(withParams(this.props.source, { limit: BLOCK_LINES, offset: index * BLOCK_LINES })).data;
  }

  /** @param {number} index */
  #line(index) {
    return this.#block(Math.floor(index / BLOCK_LINES))?.items[index % BLOCK_LINES];
  }

  template() {
    return html`<div role="group" tabindex="0" aria-label="Page map, scrollable" @scroll=${() => this.update()} @wheel=${this.#wheel}>
      <div><canvas role="img" aria-label="Pages by kind. The table below has the same as text." @pointermove=${this.#hover} @pointerleave=${hideTip}></canvas></div>
    </div>`;
  }

  get #scroller() {
    return /** @type {HTMLElement} */ (this.firstElementChild);
  }

  update() {
    super.update();
    const { source, cell, pageSize } = this.props;
    const total = this.#block(0)?.total ?? 0;
    const scroller = this.#scroller;
    if (!scroller.clientWidth) return;

    const topLine = this.#grid.pageAt(0, scroller.scrollTop)?.line ?? 0;
    const zoomed = cell !== this.#grid.cell;
    const grid = (this.#grid = new PageGrid(scroller.clientWidth, cell, Math.max(1, LINE_BYTES / pageSize)));
    /** @type {HTMLElement} */ (scroller.firstElementChild).style.height = `${grid.height(total)}px`;
    if (zoomed) scroller.scrollTop = grid.corner(topLine).y;

    const height = Math.min(MAX_HEIGHT, grid.height(total));
    const first = grid.pageAt(0, scroller.scrollTop)?.line ?? 0;
    const end = Math.min(total, grid.pageAt(0, scroller.scrollTop + height + cell)?.line ?? 0);
    const blocks = [];
    for (let block = Math.floor(first / BLOCK_LINES); block * BLOCK_LINES < end; block++)
      blocks.push(this.#block(block)?.items);
    const state = [source, cell, scroller.clientWidth, scroller.scrollTop, theme(), blocks.map(Boolean)].join();
    if (state === this.#painted) return;
    this.#painted = state;
    const skipped = first % BLOCK_LINES;
    this.#paint(
      blocks.flatMap((items) => items ?? Array(BLOCK_LINES).fill(null)).slice(skipped, skipped + end - first),
      first,
      height,
    );
  }

  /** @param {(Api.PageLine | null)[]} lines @param {number} first the index of the first @param {number} height */
  #paint(lines, first, height) {
    const { cell, lineWidth } = this.#grid;
    const { clientWidth, scrollTop } = this.#scroller;
    const canvas = /** @type {HTMLCanvasElement} */ (this.querySelector('canvas'));
    Object.assign(canvas, { width: clientWidth * devicePixelRatio, height: height * devicePixelRatio });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(0, -scrollTop);
    Object.assign(context, { font: `600 ${cell - 4}px monospace`, textAlign: 'center', textBaseline: 'middle' });
    const colours = new Map(PAGE_SYMBOLS.map(({ symbol, colour }) => [symbol, resolveColour(colourOf(colour))]));
    const side = cell > 4 ? cell - 1 : cell;
    lines.forEach((line, i) => {
      if (!line) return;
      const { x, y } = this.#grid.corner(first + i);
      if (line.pages === null) {
        context.fillStyle = colours.get('d') ?? '';
        context.fillRect(x + 1, y + Math.floor(side / 2), lineWidth - 3, 1);
      }
      [...(line.pages ?? '')].forEach((symbol, page) => {
        if (!colours.has(symbol)) return;
        context.fillStyle = colours.get(symbol) ?? '';
        context.fillRect(x + page * cell, y, side, side);
        if (cell < LETTERS_FROM || symbol === '-') return;
        context.fillStyle = 'HW'.includes(symbol) ? '#fff' : '#111';
        context.fillText(symbol, x + page * cell + side / 2, y + cell / 2);
      });
    });
    this.#paintBoundaries(context, lines, first);
  }

  /** A rule across the map, which steps down where the next process begins. @param {CanvasRenderingContext2D} context @param {(Api.PageLine | null)[]} lines @param {number} first */
  #paintBoundaries(context, lines, first) {
    const { cell } = this.#grid;
    context.fillStyle = resolveColour('var(--text)');
    lines.forEach((line, i) => {
      const previous = lines[i - 1];
      if (!line || !previous || previous.pid === line.pid) return;
      const { x, y } = this.#grid.corner(first + i);
      context.fillRect(x, y - 1, this.#scroller.clientWidth, 2);
      context.fillRect(x - 1, y - 1, 2, cell + 2);
      context.fillRect(0, y + cell - 1, x, 2);
    });
  }

  #hover = (/** @type {PointerEvent} */ event) => {
    const at = this.#grid.pageAt(event.offsetX, event.offsetY + this.#scroller.scrollTop);
    const line = at && this.#line(at.line);
    if (!at || !line) return hideTip();
    const { pageSize } = this.props;
    const kind = PAGE_SYMBOLS.find(({ symbol }) => symbol === (line.pages?.[at.page] ?? line.symbol));
    const place =
      line.pages === null
        ? `${line.base_address}, ${format.bytes(line.page_count * pageSize)} folded`
        : addressPlus(line.base_address, at.page * pageSize);
    showTip(
      [`${place} in process ${line.pid}`, kind ? `${kind.symbol}: ${kind.meaning}` : 'Not mapped', line.component]
        .filter(Boolean)
        .join('\n'),
      besidePointer(event),
    );
  };

  #wheel = (/** @type {WheelEvent} */ event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    this.props.zoom(event.deltaY < 0 ? 1 : -1);
  };
}
customElements.define('hw-pages', PageCanvas);

/** @param {PageCanvasProps} props */
export const pageCanvas = (props) => html`<hw-pages .props=${props}></hw-pages>`;
