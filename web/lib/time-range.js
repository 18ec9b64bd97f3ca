// Zooming and moving the timeline's range, in milliseconds since the epoch.

/** @typedef {{from: number, to: number}} TimeRange */

export const LEAST_SPAN_MS = 5000;

/** What each key multiplies the span by, and how many spans it moves. @type {Record<string, [scale: number, shift: number]>} */
const KEYS = { '+': [0.5, 0], '=': [0.5, 0], '-': [2, 0], ArrowLeft: [1, -0.25], ArrowRight: [1, 0.25] };

/**
 * The range after a key, kept within `whole`. Null for a key that means nothing here.
 * @param {string} key @param {TimeRange} shown @param {TimeRange} whole @returns {TimeRange | null}
 */
export function rangeAfterKey(key, { from, to }, whole) {
  if (!Object.hasOwn(KEYS, key)) return null;
  const [scale, shift] = KEYS[key];
  const span = Math.max((to - from) * scale, LEAST_SPAN_MS);
  if (span >= whole.to - whole.from) return whole;
  const start = Math.max(whole.from, Math.min((from + to) / 2 + (shift - 0.5) * span, whole.to - span));
  return { from: start, to: start + span };
}
