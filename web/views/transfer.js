// Snapshots out of heapwatch and into it.
import { button, menu, menuItem } from '../components/controls.js';
import { html } from '../components/lit.js';
import { snapshotName } from '../lib/selection.js';
import { formatRoute, path, withParams } from '../lib/url.js';
import { change, download } from '../state/api.js';
import { navigate } from '../state/router.js';
import { runTask } from '../state/tasks.js';
import { readOnly } from './actions.js';

/** @type {{label: string, detail: string, params: Params, extension: string, offered: (snapshot: Api.Snapshot) => boolean}[]} */
const EXPORTS = [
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
    detail: 'The allocation profile.',
    params: { format: 'pprof', profile: 'allocations' },
    extension: 'allocations.pb.gz',
    offered: (one) => one.live_bytes != null,
  },
];

/** @param {Api.Target} target @param {Api.Snapshot} snapshot */
export function exportMenu(target, snapshot) {
  /** @type {(resource: string, params: Params, extension: string) => () => unknown} */
  const save = (resource, params, extension) => () =>
    runTask(`Export ${snapshotName(snapshot)}`, () =>
      download(
        withParams(path`/snapshots/${snapshot.id}` + resource, params),
        `${target.name}-${snapshot.number}.${extension}`,
      ),
    );
  const items = EXPORTS.filter(({ offered }) => offered(snapshot)).map(({ label, detail, params, extension }) =>
    menuItem(label, detail, save('/export', params, extension)),
  );
  return menu(
    'Export',
    html`${items}${menuItem('Text report', 'For a ticket or a chat.', save('', { format: 'text' }, 'txt'))}`,
    { icon: 'download', kind: 'quiet' },
  );
}

function chooseAndImport() {
  const input = Object.assign(document.createElement('input'), { type: 'file' });
  input.addEventListener('change', () => {
    const [file] = input.files ?? [];
    void runTask(`Import ${file.name}`, async (report) => {
      const { id, target } = await change('POST', '/snapshots', file, report);
      navigate(formatRoute(['targets', target, 'summary'], { current: id }));
    });
  });
  input.click();
}

/** @param {Api.Status} status */
export const importButton = (status) =>
  button('Import a snapshot…', chooseAndImport, {
    tip: 'A file that another heapwatch exported.',
    blocked: readOnly(status),
  });
