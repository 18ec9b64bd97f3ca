import * as format from '../lib/format.js';
import { icon } from './icons.js';
import { html, live, nothing } from './lit.js';
import { prose } from './prose.js';
import { placeNear } from './tooltip.js';

/** @typedef {import('./icons.js').IconName} IconName */

/**
 * A button that cannot be used stays focusable, and its tooltip says why.
 * @param {string} label
 * @param {() => unknown} press
 * @param {{icon?: IconName, tip?: string, kind?: string, blocked?: string | null, iconOnly?: boolean}} [options]
 */
export function button(label, press, { icon: name, tip, kind = '', blocked, iconOnly } = {}) {
  return html`<button
    type="button"
    class="button ${kind} ${iconOnly ? 'icon-only' : ''}"
    aria-label=${iconOnly ? label : nothing}
    aria-disabled=${blocked ? 'true' : nothing}
    data-tip=${blocked || tip || (iconOnly ? label : nothing)}
    @click=${() => blocked || press()}
  >
    ${name && icon(name)}${iconOnly ? nothing : label}
  </button>`;
}

/** @param {number} page from 1 @param {number} pages @param {(page: number) => void} show */
export function pager(page, pages, show) {
  if (pages <= 1 && page <= 1) return nothing;
  /** @type {(label: string, name: IconName, to: number) => unknown} */
  const turn = (label, name, to) =>
    button(label, () => show(to), {
      icon: name,
      iconOnly: true,
      kind: 'quiet',
      blocked: to < 1 || to > pages ? 'No more pages' : null,
    });
  return html`<div class="end">
    Page ${format.count(page)} of ${format.count(pages)} ${turn('Previous page', 'left', Math.min(page - 1, pages))}
    ${turn('Next page', 'right', page + 1)}
  </div>`;
}

/** @param {Event} event */
function toggleMenu(event) {
  const opener = /** @type {HTMLButtonElement} */ (event.currentTarget);
  const popup = /** @type {HTMLElement} */ (opener.nextElementSibling);
  opener.popoverTargetElement = popup;
  requestAnimationFrame(() => placeNear(popup, opener.getBoundingClientRect()));
}

/** @param {Event} event */
function closeOnChoice(event) {
  if (/** @type {Element} */ (event.target).closest('a, button'))
    /** @type {HTMLElement} */ (event.currentTarget).hidePopover();
}

/** A button that opens a popup. @param {unknown} label @param {unknown} content @param {{icon?: IconName, kind?: string}} [options] */
export function menu(label, content, { icon: name, kind = '' } = {}) {
  return html`<button type="button" class="button ${kind}" aria-haspopup="true" @click=${toggleMenu}>
      ${name && icon(name)}${label}${icon('down')}
    </button>
    <div class="menu" popover @click=${closeOnChoice}>${content}</div>`;
}

/** @param {string} label @param {string} detail @param {() => unknown} press @param {string | null} [blocked] why it cannot be chosen */
export function menuItem(label, detail, press, blocked) {
  return html`<button type="button" class="menu-item" aria-disabled=${blocked ? 'true' : nothing} @click=${() => blocked || press()}>
    <b>${label}</b><span>${prose(blocked ?? detail)}</span>
  </button>`;
}

/** @param {Event} event */
const inputOf = (event) => /** @type {HTMLInputElement} */ (event.target);

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} set @param {{tip?: string, disabled?: boolean}} [options] */
export function checkbox(label, checked, set, { tip, disabled } = {}) {
  const change = (/** @type {Event} */ event) => set(inputOf(event).checked);
  return html`<label class="checkbox" data-tip=${tip ?? nothing}>
    <input type="checkbox" .checked=${live(checked)} ?disabled=${disabled} @change=${change} />${label}
  </label>`;
}

/** One of a few choices, all in view. @param {string} label @param {[value: string, label: string][]} choices @param {string} chosen @param {(value: string) => void} set */
export function segmented(label, choices, chosen, set) {
  return html`<div class="segmented" role="group" aria-label=${label}>
    ${choices.map(
      ([value, text]) =>
        html`<button type="button" aria-pressed=${value === chosen} @click=${() => set(value)}>${text}</button>`,
    )}
  </div>`;
}

/** @param {string} value @param {string} label @param {string} chosen */
export const option = (value, label, chosen) =>
  html`<option value=${value} .selected=${live(value === chosen)}>${label}</option>`;

/** @param {string} label @param {unknown} options @param {(value: string) => void} set */
export function select(label, options, set) {
  return html`<select aria-label=${label} @change=${(/** @type {Event} */ event) => set(inputOf(event).value)}>${options}</select>`;
}

/** Reports every keystroke. @param {string} label @param {string} value @param {(value: string) => void} set */
export function searchBox(label, value, set) {
  const input = (/** @type {Event} */ event) => set(inputOf(event).value);
  return html`<label class="search">
    ${icon('search')}
    <input type="search" aria-label=${label} placeholder=${label} spellcheck="false" autocomplete="off" .value=${live(value)} @input=${input} />
  </label>`;
}
