// The daemon writes its messages for callers of the API. These put them in the dashboard's terms.

/** @type {[RegExp, string][]} */
const API_TERMS = [
  [
    /\{"max_pause_ms": (\d+)\} or /g,
    'a longest pause of $1 ms, under the arrow of Take snapshot, or start heapwatch with ',
  ],
  [/a larger "max_pause_ms"/g, 'a longer pause, under the arrow of Take snapshot'],
  [/"?\bmax_pause_ms\b"?/g, 'the longest pause'],
  [/\bprofile=dominators\b/g, '“pprof: who holds it”'],
];

/** Backticks stay, around commands and names. @param {string} message */
export const reworded = (message) => API_TERMS.reduce((text, [term, words]) => text.replace(term, words), message);

/** For a tooltip, which cannot mark code. @param {string} message */
export const plainText = (message) => reworded(message).replace(/`([^`]+)`/g, '$1');
