import * as format from '../lib/format.js';
import { explain } from '../lib/glossary.js';
import { colourOf, labelOf } from '../lib/palette.js';
import { navigate } from '../state/router.js';
import { delta, size, swatch } from './figures.js';
import { html, nothing, svg } from './lit.js';

const OUTER = 50;
const INNER = 31;

/**
 * @typedef {object} Slice
 * @property {string} key a category
 * @property {Figure} bytes
 * @property {string} href where its label leads
 * @property {Figure} [change]
 * @property {boolean} [dimmed]
 */

/** @param {number} from @param {number} to in turns from the top */
function sector(from, to) {
  to = Math.min(to, from + 0.9999);
  const at = (/** @type {number} */ turn, /** @type {number} */ radius) =>
    `${radius * Math.sin(turn * 2 * Math.PI)} ${-radius * Math.cos(turn * 2 * Math.PI)}`;
  const large = Number(to - from > 0.5);
  return `M${at(from, OUTER)}A${OUTER} ${OUTER} 0 ${large} 1 ${at(to, OUTER)}L${at(to, INNER)}A${INNER} ${INNER} 0 ${large} 0 ${at(from, INNER)}Z`;
}

/** @param {Slice[]} slices @param {number} total @param {string} gesture the event that follows a slice's link */
function sectors(slices, total, gesture) {
  let turn = 0;
  return slices.map(({ key, bytes, href, dimmed }) => {
    if (!bytes) return nothing;
    const from = turn;
    turn += bytes / total;
    const follow = (/** @type {Event} */ event) => event.type === gesture && navigate(href);
    return svg`<path d=${sector(from, turn)} class=${dimmed ? 'dimmed' : ''} .style=${`fill: ${colourOf(key)}`} data-slice=${key}
      data-tip="${labelOf(key)}: ${format.bytes(bytes)}" @click=${follow} @dblclick=${follow} />`;
  });
}

/**
 * A pie with its legend, whose labels do for the keyboard what the slices do for the pointer.
 * @param {Slice[]} slices
 * @param {{resident?: boolean, compared: boolean, gesture?: 'click' | 'dblclick'}} options
 */
export function pie(slices, { resident, compared, gesture = 'click' }) {
  const total = slices.reduce((sum, slice) => sum + (slice.bytes ?? 0), 0);
  return html`<div class="pie">
    <figure>
      <svg viewBox="-51 -51 102 102" aria-hidden="true">${sectors(slices, total, gesture)}</svg>
      <figcaption><b>${size(slices.some(({ bytes }) => bytes != null) ? total : null)}</b>${resident ? 'resident' : 'in all'}</figcaption>
    </figure>
    <table class="plain">
      <thead>
        <tr>
          <td></td>
          <th class="number">${resident ? 'Resident' : 'Size'}</th>
          <th class="number share">Share</th>
          ${compared ? html`<th class="number">Change</th>` : nothing}
        </tr>
      </thead>
      <tbody>
        ${slices.map(
          ({ key, bytes, href, change }) => html`<tr>
            <th scope="row">${swatch(key)}<a href=${href} data-tip=${explain(key) ?? nothing}>${labelOf(key)}</a></th>
            <td class="number">${size(bytes)}</td>
            <td class="number muted share">${format.percent(format.share(bytes, total))}</td>
            ${compared ? html`<td class="number">${delta(change)}</td>` : nothing}
          </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
}
