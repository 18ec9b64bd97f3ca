// The reader's place in a view: the scroll position, what is open, and the pages of lists. It is kept in the history entry, so that
// Back and reload return to it. Nothing that may hold an object's value belongs here.
import { route } from './router.js';

const RESTORE_MS = 3000;

/**
 * @typedef {object} Place
 * @property {string} view
 * @property {number} scroll
 * @property {Record<string, unknown>} ofView forgotten on going to another view
 * @property {Record<string, unknown>} ofVisit carried from view to view
 */

/** @type {Place} */
let place = { view: '', scroll: 0, ofView: {}, ofVisit: {} };
/** Until then, the page may still be too short for `place.scroll`. */
let restoringUntil = 0;

/** An object that opens beside a list leaves the view as it is. */
function viewName() {
  const { segments, params } = route();
  return [
    ...segments.slice(0, 1),
    ...segments.slice(2),
    params.type,
    segments.at(-1) === 'object' && params.object,
  ].join();
}

function save() {
  if (Date.now() > restoringUntil) place.scroll = scrollY;
  history.replaceState(place, '');
}

/** @template T @param {'ofView' | 'ofVisit'} span @param {string} name @param {T} fallback @returns {T} */
export const recall = (span, name, fallback) => /** @type {T} */ (place[span][name]) ?? fallback;

/** @param {'ofView' | 'ofVisit'} span @param {string} name @param {unknown} value */
export function remember(span, name, value) {
  if (JSON.stringify(place[span][name]) === JSON.stringify(value)) return;
  place[span][name] = value;
  // A view may be drawn just before the browser tells of its address.
  if (place.view === viewName()) save();
}

/** Call when the address has changed. */
export function enterPlace() {
  const view = viewName();
  if (history.state?.view === view) {
    place = history.state;
    restoringUntil = Date.now() + RESTORE_MS;
  } else if (view !== place.view) {
    place = { ...place, view, scroll: 0, ofView: {} };
    scrollTo(0, 0);
  }
  save();
}

/** Call after each drawing. */
export function restoreScroll() {
  if (Date.now() > restoringUntil) return;
  scrollTo(0, place.scroll);
  const loading = document.querySelector('main :is([aria-busy="true"], .spinner)');
  if (!loading && Math.abs(scrollY - place.scroll) < 1) restoringUntil = 0;
}

export function startKeepingPlace() {
  history.scrollRestoration = 'manual';
  for (const input of ['wheel', 'pointerdown', 'keydown'])
    addEventListener(input, () => (restoringUntil = 0), { passive: true });
  for (const moment of ['scrollend', 'click'])
    addEventListener(moment, () => place.view === viewName() && save(), true);
}
