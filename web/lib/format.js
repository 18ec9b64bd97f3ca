// Every unit is formatted here. A figure that is not known (null or undefined) reads as UNKNOWN, never as zero.

export const UNKNOWN = '–';
const MINUS = '−';
const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
const integers = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/**
 * @param {(magnitude: number) => string} format
 * @returns {(value: Figure) => string}
 */
function ofKnown(format) {
  return (value) => {
    if (value == null || !Number.isFinite(value)) return UNKNOWN;
    return value < 0 ? MINUS + format(-value) : format(value);
  };
}

export const count = ofKnown((value) => integers.format(value));

export const bytes = ofKnown((value) => {
  let unit = 0;
  while (value >= 1023.5 && unit < BYTE_UNITS.length - 1) {
    value /= 1024;
    unit++;
  }
  const text = unit === 0 || value >= 999.95 ? integers.format(value) : value.toFixed(1);
  return `${text} ${BYTE_UNITS[unit]}`;
});

/** Takes a share from 0 to 1. One that is too small to print still differs from none. */
export const percent = ofKnown((share) => (share > 0 && share < 0.0005 ? '<0.1%' : `${(share * 100).toFixed(1)}%`));

export const seconds = ofKnown((value) => {
  if (value < 59.5) return `${value < 10 ? Number(value.toFixed(1)) : Math.round(value)} s`;
  const minutes = Math.round(value / 60);
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  if (hours >= 48) return `${Math.round(hours / 24)} days`;
  return minutes % 60 ? `${hours} h ${minutes % 60} min` : `${hours} h`;
});

export const milliseconds = ofKnown((value) => {
  if (value >= 999.5) return seconds(value / 1000);
  return `${value < 10 ? value.toFixed(1) : Math.round(value)} ms`;
});

/** @param {Figure} value @param {(value: Figure) => string} format */
export function signed(value, format) {
  return value != null && value > 0 ? `+${format(value)}` : format(value);
}

/** @param {Figure} part @param {Figure} whole */
export function share(part, whole) {
  return part == null || !whole ? null : part / whole;
}

/** @param {Figure} now @param {Figure} then */
export function difference(now, then) {
  return now == null || then == null ? null : now - then;
}

/** The sum, or null if any term is unknown. @param {Figure[]} terms */
export function sum(terms) {
  return terms.some((term) => term == null) ? null : terms.reduce((/** @type {number} */ a, b) => a + (b ?? 0), 0);
}

/** @param {Figure} amount @param {string} one @param {string} [many] */
export function plural(amount, one, many = `${one}s`) {
  return `${count(amount)} ${amount === 1 ? one : many}`;
}

const clockFormat = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const dayFormat = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short' });

/** Local time, with the day unless it is today. @param {string | number | null | undefined} moment */
export function time(moment, now = Date.now()) {
  if (moment == null) return UNKNOWN;
  const date = new Date(moment);
  const today = date.toDateString() === new Date(now).toDateString();
  return today ? clockFormat.format(date) : `${dayFormat.format(date)} ${clockFormat.format(date)}`;
}

/** @param {string | null | undefined} moment */
export function ago(moment, now = Date.now()) {
  if (moment == null) return UNKNOWN;
  const elapsed = Math.round((now - Date.parse(moment)) / 1000);
  return elapsed < 2 ? 'just now' : `${seconds(elapsed)} ago`;
}

/** Turns a word of one of the API's open enumerations into a label. @param {string | null | undefined} word */
export function words(word) {
  return word ? word[0].toUpperCase() + word.slice(1).replaceAll('_', ' ') : UNKNOWN;
}

/** The daemon writes some messages as clauses. Names keep their case. @param {string | null | undefined} message */
export function sentence(message) {
  if (!message) return '';
  const opened = message.replace(/^(?!heapwatch|malloc|glibc|cgroup|ptrace)[a-z](?=[a-z]* )/, (letter) =>
    letter.toUpperCase(),
  );
  return /[.!?]$/.test(opened) ? opened : `${opened}.`;
}

export const NAMESPACE = /((?:[\p{L}\p{N}_]+\.)+)(?=[\p{L}_<])/gu;

/** A type's name without namespaces, its type arguments' included. @param {string} name */
export function shortType(name) {
  return name.replace(NAMESPACE, '');
}

/** What the compiler made for a method goes by that method's name. @param {string} name @param {string} [label] */
export function shortLabel(name, label = name) {
  return label === name ? shortType(name) : shortFunction(label);
}

/** A function's name with its type, but not the namespace. @param {string} name */
export function shortFunction(name) {
  return name.replace(/^(?:\w+\.)+(?=\w+(?:<.*>)?\.\.?[\w<])/, '');
}

/** @param {string} path */
export function fileName(path) {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
}
