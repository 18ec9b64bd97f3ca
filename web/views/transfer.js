// Snapshots out of heapwatch and into it.
import { button, menu, menuItem } from '../components/controls.js';
import { ask } from '../components/dialog.js';
import { html } from '../components/lit.js';
import { dumpOf } from '../lib/dumps.js';
import { snapshotName } from '../lib/selection.js';
import { formatRoute, path, withParams } from '../lib/url.js';
import { download, upload } from '../state/api.js';
import { navigate } from '../state/router.js';
import { runTask } from '../state/tasks.js';
import { keepValuesField, readOnly } from './actions.js';

/** @type {{label: string, detail: string, params: Params, extension: string, compares?: boolean, offered: (snapshot: Api.Snapshot) => boolean}[]} */
const EXPORTS = [
  {
    label: 'Report, as HTML',
    detail: 'One file that opens offline, against the baseline.',
    params: { format: 'html' },
    extension: 'html',
    compares: true,
    offered: () => true,
  },
  {
    label: 'Report, as Markdown',
    detail: 'To paste into a ticket.',
    params: { format: 'markdown' },
    extension: 'md',
    compares: true,
    offered: () => true,
  },
  {
    label: 'Snapshot file',
    detail: 'For another heapwatch, or heapwatch diff.',
    params: { format: 'heapwatch' },
    extension: 'heapwatch',
    offered: () => true,
  },
  {
    label: '.gcdump',
    detail: 'For Visual Studio and PerfView.',
    params: { format: 'gcdump' },
    extension: 'gcdump',
    offered: (one) => one.has_graph,
  },
  {
    label: 'pprof: who holds it',
    detail: 'The dominator tree as stacks.',
    params: { format: 'pprof', profile: 'dominators' },
    extension: 'dominators.pb.gz',
    offered: (one) => one.has_graph,
  },
  {
    label: 'pprof: who allocated it',
    detail: 'For a snapshot taken while allocations were recorded.',
    params: { format: 'pprof', profile: 'allocations' },
    extension: 'allocations.pb.gz',
    offered: (one) => one.live_bytes != null && !dumpOf(one),
  },
];

/** @param {Api.Target} target @param {Api.Snapshot} snapshot @param {string | null} baseline its id */
export function exportMenu(target, snapshot, baseline) {
  /** @type {(resource: string, params: Params, extension: string) => () => unknown} */
  const save = (resource, params, extension) => () =>
    runTask(`Export ${snapshotName(snapshot)}`, () =>
      download(
        withParams(path`/snapshots/${snapshot.id}` + resource, params),
        `${target.name}-${snapshot.number}.${extension}`,
      ),
    );
  const items = EXPORTS.filter(({ offered }) => offered(snapshot)).map(
    ({ label, detail, params, extension, compares }) =>
      menuItem(label, detail, save('/export', { ...params, baseline: compares ? baseline : null }, extension)),
  );
  return menu(
    'Export',
    html`${items}${menuItem('Text report', 'For a terminal or a chat.', save('', { format: 'text', baseline }, 'txt'))}`,
    { icon: 'download', kind: 'quiet' },
  );
}

/** @param {Api.Status} status @param {File} file */
async function importFile(status, file) {
  const title = `Import ${file.name}`;
  const terms = html`<p>Of the files that heapwatch reads, only a core dump has values.</p>${keepValuesField(status)}`;
  const answer = status.role === 'values' ? await ask(title, terms, 'Import') : {};
  if (!answer) return;
  const params = { taken_at: new Date(file.lastModified).toISOString(), values: Boolean(answer.values) || null };
  await runTask(title, async (report) => {
    const { result, created } = await upload(withParams('/snapshots', params), file, report);
    navigate(formatRoute(['targets', result.target, 'summary'], { current: result.id }));
    return created ? undefined : `It had been imported before, as ${snapshotName(result)}. No copy was made.`;
  });
}

/** @param {Api.Status} status */
function chooseAndImport(status) {
  const input = Object.assign(document.createElement('input'), { type: 'file' });
  input.addEventListener('change', () => input.files?.[0] && importFile(status, input.files[0]));
  input.click();
}

/** @param {Api.Status} status */
export const importButton = (status) =>
  button('Import a snapshot or dump…', () => chooseAndImport(status), {
    tip: 'A heapwatch snapshot, a Linux core dump or a .gcdump: plain, gzip or zstd.',
    blocked: readOnly(status),
  });
