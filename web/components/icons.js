import { html } from './lit.js';

/** Outlines on a grid of 16. */
const OUTLINES = {
  camera: 'M2 5h2.5l1-2h5l1 2H14v8H2zM8 11a2.2 2.2 0 1 0 0-4.4A2.2 2.2 0 0 0 8 11',
  check: 'M3 8.5l3.2 3L13 4.5',
  close: 'M4 4l8 8M12 4l-8 8',
  columns: 'M2.5 3h11v10h-11zM6.2 3v10M9.8 3v10',
  copy: 'M5.5 5.5h8v8h-8zM3 10.5h-.5v-8h8V3',
  critical: 'M5.5 2h5L14 5.5v5L10.5 14h-5L2 10.5v-5zM8 5v3.5M8 10.9v.2',
  down: 'M4 6l4 4 4-4',
  download: 'M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10',
  info: 'M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12M8 7.5V11M8 5v.2',
  left: 'M10 4L6 8l4 4',
  moon: 'M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7',
  record: 'M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12M8 9.5a1.5 1.5 0 1 0 0-3 1.5 1.5 0 0 0 0 3',
  right: 'M6 4l4 4-4 4',
  search: 'M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9M10.5 10.5L14 14',
  sun: 'M8 11a3 3 0 1 0 0-6 3 3 0 0 0 0 6M8 1v1.5M8 13.5V15M1 8h1.5M13.5 8H15M3 3l1 1M12 12l1 1M3 13l1-1M12 4l1-1',
  sweep: 'M3 4.5h10M6 4.5v-2h4v2M4.5 4.5l.5 9h6l.5-9',
  terminal: 'M3 4.5L6.5 8 3 11.5M8.5 12H13',
  up: 'M4 10l4-4 4 4',
  warning: 'M8 2.2L14.5 13.5h-13zM8 6.5v3M8 11.4v.2',
};

/** @typedef {keyof typeof OUTLINES} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  html`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${OUTLINES[name]} /></svg>`;

/** @param {string} severity */
export const severityIcon = (severity) => icon(severity === 'critical' || severity === 'warning' ? severity : 'info');
