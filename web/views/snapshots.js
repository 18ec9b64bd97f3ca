import { bytesColumn, countColumn, numberColumn, textColumn, timeColumn } from '../components/columns.js';
import { button } from '../components/controls.js';
import { ask } from '../components/dialog.js';
import { empty } from '../components/feedback.js';
import { badge, clipped } from '../components/figures.js';
import { html } from '../components/lit.js';
import { table } from '../components/table.js';
import * as format from '../lib/format.js';
import { explain } from '../lib/glossary.js';
import { snapshotName } from '../lib/selection.js';
import { formatRoute, path } from '../lib/url.js';
import { change } from '../state/api.js';
import { withSnapshots } from '../state/live.js';
import { route, setParams } from '../state/router.js';
import { showBaseline } from '../state/selection.js';
import { runTask } from '../state/tasks.js';
import { readOnly, snapshotButton, snapshotNameField } from './actions.js';

/** @param {Api.Snapshot} snapshot */
async function rename({ id, number, name }) {
  const answer = await ask(`Name snapshot #${number}`, snapshotNameField(name), 'Save');
  if (answer)
    await runTask(
      'Rename',
      async () => void (await change('PATCH', path`/snapshots/${id}`, { name: answer.name || null })),
    );
}

/** @param {Api.Snapshot} snapshot */
async function remove(snapshot) {
  if (!(await ask(`Delete snapshot ${snapshotName(snapshot)}?`, html`<p>This cannot be undone.</p>`, 'Delete'))) return;
  await runTask('Delete', async () => {
    await change('DELETE', path`/snapshots/${snapshot.id}`);
    const naming = Object.entries(route().params).filter(([, value]) => value === snapshot.id);
    setParams(Object.fromEntries(naming.map(([name]) => [name, null])));
  });
}

/** @param {TargetScope} scope */
export function snapshotsView(scope) {
  const { target, status, params } = scope;
  const blocked = readOnly(status);
  const link = (/** @type {Api.Snapshot} */ row) =>
    html`<a href=${formatRoute(['targets', target.id, 'summary'], { current: row.id, baseline: params.baseline })}>${snapshotName(row)}</a>`;
  const actions = (/** @type {Api.Snapshot} */ row) =>
    html`${button('Use as baseline', () => showBaseline(row.id), { kind: 'quiet' })}${button('Rename', () => rename(row), { kind: 'quiet', blocked })}${button('Delete', () => remove(row), { kind: 'quiet', blocked })}`;
  return table({
    name: 'Snapshots',
    source: path`/targets/${target.id}/snapshots`,
    sort: '-number',
    inUrl: true,
    filter: 'Filter by name',
    key: (row) => row.id,
    refresh: withSnapshots(target),
    columns: [
      textColumn('number', 'Snapshot', { fixed: true, cell: link }),
      timeColumn('taken_at', 'Taken'),
      textColumn('cause', 'Cause', {
        width: 120,
        cell: (row) => clipped(row.cause_detail ?? '', format.words(row.cause)),
      }),
      bytesColumn('live_bytes', 'Live size', { tip: explain('live') }),
      countColumn('live_objects', 'Live objects', { tip: explain('live') }),
      bytesColumn('file_bytes', 'On disk', { optional: true }),
      textColumn('capture.method', 'Method', { width: 80 }),
      numberColumn('capture.pause_ms', 'Pause', {
        tip: explain('pause'),
        cell: (row) => format.milliseconds(row.capture.pause_ms),
      }),
      textColumn('capture.complete', 'State', {
        width: 104,
        cell: (row) => (row.capture.complete ? badge('Complete', 'good') : badge('Incomplete', 'warning')),
      }),
      textColumn('actions', 'Actions', { width: 256, sort: false, fixed: true, cell: actions }),
    ],
    empty: empty('No snapshot yet', 'Press Take snapshot, or set a schedule under Process.', snapshotButton(scope)),
  });
}
