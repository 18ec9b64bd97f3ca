import { html, nothing, repeat } from './lit.js';

const ROW_HEIGHT = 24;
/** Narrower cells are left out of the keyboard's way. Zooming in brings them back. */
const FOCUSABLE_WIDTH = 0.03;

/** The zoom that the address asks for. @param {Route['params']} params */
export const trailOf = (params) => params.node?.split(',') ?? [];

/**
 * Draws cells from lib/icicle-layout.js. Each is a link that zooms in on it.
 * @template Node
 * @param {Scope} scope
 * @param {string} label
 * @param {import('../lib/icicle-layout.js').Cell<Node>[]} cells
 * @param {(node: Node | null) => {text: string, detail?: unknown, tip: string, colour: string, faded?: boolean}} describe
 */
export function icicle({ here }, label, cells, describe) {
  const draw = (/** @type {typeof cells[0]} */ { node, trail, left, width, above }) => {
    const { text, detail, tip, colour, faded } = describe(node);
    const style = `left: ${left * 100}%; width: ${width * 100}%; top: ${trail.length * ROW_HEIGHT}px; background: ${above || faded ? 'var(--hover)' : colour}`;
    const wide = width >= FOCUSABLE_WIDTH;
    return html`<a href=${here({ node: trail.join(), page: null })} data-tip=${tip} tabindex=${wide ? nothing : -1} aria-label=${wide ? nothing : text} .style=${style}
      >${wide ? html`<span>${text} <small>${detail}</small></span>` : nothing}</a>`;
  };
  const rows = Math.max(...cells.map((cell) => cell.trail.length)) + 1;
  return html`<div class="icicle" role="group" aria-label=${label} .style=${`height: ${rows * ROW_HEIGHT}px`}>${repeat(cells, ({ trail }) => trail.join(), draw)}</div>`;
}
