// What the browser remembers. Keys include the path, since one proxy may serve several daemons.
import { redraw } from './redraw.js';

/** Also serves when the browser refuses storage. @type {Map<string, unknown>} */
const values = new Map();

/** @param {string} name */
const storageKey = (name) => `heapwatch:${location.pathname}:${name}`;

/** @template T @param {string} name @param {T} fallback @returns {T} */
export function preference(name, fallback) {
  if (!values.has(name)) {
    try {
      values.set(name, JSON.parse(localStorage.getItem(storageKey(name)) ?? 'null'));
    } catch {
      values.set(name, null);
    }
  }
  return /** @type {T | null} */ (values.get(name)) ?? fallback;
}

/** Null forgets it. @param {string} name @param {unknown} value */
export function setPreference(name, value) {
  values.set(name, value);
  try {
    if (value === null) localStorage.removeItem(storageKey(name));
    else localStorage.setItem(storageKey(name), JSON.stringify(value));
  } catch {
    // It then lasts as long as the page.
  }
  redraw();
}

/** Follows what another tab sets. @param {string} name @param {() => void} changed */
export function sharePreference(name, changed) {
  addEventListener('storage', ({ key }) => {
    if (key !== null && key !== storageKey(name)) return;
    values.delete(name);
    changed();
    redraw();
  });
}
