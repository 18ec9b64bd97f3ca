import { recall, remember } from '../state/place.js';
import { redraw } from '../state/redraw.js';
import { html, nothing } from './lit.js';

/**
 * A `details` element that Back and reload leave as it was.
 * @param {string} key names it within the view. It reaches the history, so it may hold no value
 * @param {unknown} content starts with its `summary`
 * @param {{open?: boolean, kind?: string}} [options] `open` is how it starts
 */
export function disclosure(key, content, { open = false, kind } = {}) {
  const name = `open ${key}`;
  const isOpen = recall('ofView', name, open);
  const toggled = (/** @type {Event} */ event) => {
    const details = /** @type {HTMLDetailsElement} */ (event.target);
    if (details.open === recall('ofView', name, open)) return;
    remember('ofView', name, details.open);
    redraw();
  };
  return html`<details class=${kind ?? nothing} ?open=${isOpen} @toggle=${toggled}>${content}</details>`;
}
