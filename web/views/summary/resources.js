import { card, pairedBars } from '../../components/figures.js';
import { html } from '../../components/lit.js';
import * as format from '../../lib/format.js';

/** @type {Record<string, string>} */
const LABELS = {
  socket: 'Sockets',
  file: 'Open files',
  pipe: 'Pipes',
  inotify: 'File watchers',
  shared_memory: 'Shared memory files',
  other: 'Other descriptors',
};

/** @param {Api.Summary} summary @returns {[label: string, count: Figure, view?: string][]} */
const series = ({ resources }) => [
  ['Threads', resources.thread_count, 'threads'],
  ['Waiting async methods', resources.waiting_async_count, 'async'],
  ['File mappings', resources.file_mapping_count, 'memory'],
  ...resources.descriptors.map(
    ({ name, count }) => /** @type {[string, Figure]} */ ([LABELS[name] ?? format.words(name), count]),
  ),
  ...resources.handles.map(
    ({ name, count }) => /** @type {[string, Figure]} */ ([`${format.words(name)} GC handles`, count]),
  ),
];

/** What can pile up besides objects. Rows that are zero or unknown are left out. @param {Scope} scope */
export function resourcesCard({ current, baseline, href }) {
  const before = baseline && series(baseline);
  const rows = series(current)
    .map(([label, now, view], i) => ({
      label: view && current.live_bytes != null ? html`<a href=${href(view)}>${label}</a>` : label,
      now,
      then: before?.[i][1],
    }))
    .filter(({ now, then }) => now || then);
  return rows.length
    ? card('Threads, handles and descriptors', pairedBars(rows, Boolean(baseline), format.count), { kind: 'half' })
    : null;
}
