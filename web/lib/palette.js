// The name and the colour of each category. A colour is the name of a variable in styles/theme.css.
import { words } from './format.js';

export const HEAPS = /** @type {const} */ (['gen0', 'gen1', 'gen2', 'loh', 'poh', 'frozen']);

/** @type {Record<string, string>} */
const LABELS = {
  gen0: 'Gen 0',
  gen1: 'Gen 1',
  gen2: 'Gen 2',
  loh: 'LOH',
  poh: 'POH',
  managed_heap: 'Managed Heap',
  mapped_file: 'Mapped File',
  profiler_heap: 'Profiler-Heap',
  unused: 'Unused by .NET',
};

/** @param {string | null | undefined} key */
export function labelOf(key) {
  return (key && LABELS[key]) || words(key);
}

/** A category that this version does not know is drawn like `other`. @param {string} key */
export function colourOf(key) {
  return `var(--colour-${key.replace(/[^a-z0-9]/g, '-')}, var(--colour-other))`;
}

const SERIES_COLOURS = 10;

/** A steady colour for a name from an open set, such as a type or a module. @param {string} name */
export function colourOfName(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (Math.imul(hash, 31) + name.charCodeAt(i)) >>> 0;
  return `var(--series-${hash % SERIES_COLOURS})`;
}
