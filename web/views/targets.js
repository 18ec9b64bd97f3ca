// The first page: the host's targets, and the processes that could become one.
import { bytesColumn, countColumn, numberColumn, textColumn } from '../components/columns.js';
import { button } from '../components/controls.js';
import { ask, field } from '../components/dialog.js';
import { empty } from '../components/feedback.js';
import { badge, clipped, size, sparkline } from '../components/figures.js';
import { severityIcon } from '../components/icons.js';
import { html, nothing } from '../components/lit.js';
import { table } from '../components/table.js';
import * as format from '../lib/format.js';
import { explain } from '../lib/glossary.js';
import { containerName, runtimeName } from '../lib/selection.js';
import { formatRoute } from '../lib/url.js';
import { change } from '../state/api.js';
import { LIVE, loadTargets } from '../state/live.js';
import { hrefWith, navigate } from '../state/router.js';
import { runTask } from '../state/tasks.js';
import { readOnly } from './actions.js';
import { importButton } from './transfer.js';

/** @param {string} id */
const targetHref = (id) => formatRoute(['targets', id, 'summary']);

/** @param {Api.Target} target */
export function stateBadge({ state, exit }) {
  if (state === 'running') return badge('Running', 'good');
  return exit?.reason.startsWith('oom')
    ? badge('OOM kill', 'critical', exit.detail)
    : badge(format.words(state), '', exit?.detail);
}

/** @param {Api.Target} target */
function findingCell({ id, state, worst_finding: finding, latest_snapshot: latest }) {
  if (!latest) return html`<span class="muted">${state === 'running' ? 'No snapshot yet' : 'No snapshots'}</span>`;
  if (!finding) return html`<span class="muted">${latest.examined ? 'None' : 'Not examined yet'}</span>`;
  return html`<a class="worst ${finding.severity}" href=${targetHref(id)} data-tip=${finding.title}>${severityIcon(finding.severity)}<span>${finding.title}</span></a>`;
}

const RUNTIME = textColumn('runtime', 'Runtime', { width: 104, sort: 'runtime.version', cell: runtimeName });
const CONTAINER = textColumn('container', 'Container', {
  width: 150,
  sort: false,
  cell: (row) => clipped(containerName(row)),
});
const RESIDENT = bytesColumn('resident_bytes', 'Resident', { width: 96, tip: explain('resident') });

/** @param {boolean} containers whether any target is in one */
const targetColumns = (containers) => [
  textColumn('name', 'Name', {
    fixed: true,
    width: 160,
    cell: (row) => html`<a href=${targetHref(row.id)} data-tip=${row.command ?? row.name}><b>${row.name}</b></a>`,
  }),
  numberColumn('pid', 'PID', { width: 76, cell: (row) => row.pid || clipped(null) }),
  textColumn('state', 'State', { width: 96, cell: stateBadge }),
  RUNTIME,
  { ...CONTAINER, optional: !containers },
  RESIDENT,
  bytesColumn('limit_bytes', 'Limit', {
    width: 90,
    tip: explain('limit'),
    cell: (row) =>
      row.limit_bytes ? size(row.limit_bytes) : clipped('None is set, or it is unknown.', format.UNKNOWN),
  }),
  textColumn('trend', 'Trend', {
    width: 128,
    sort: false,
    tip: 'Recent resident memory.',
    cell: (row) => sparkline(row.trend),
  }),
  bytesColumn('latest_snapshot.live_bytes', 'Live size', {
    tip: explain('live'),
    cell: (row) => size(row.latest_snapshot?.live_bytes),
  }),
  countColumn('snapshot_count', 'Snapshots', { optional: true }),
  textColumn('worst_finding', 'Worst finding', { sort: false, cell: findingCell }),
];

/** @param {number} pid */
function watch(pid) {
  return runTask(`Watch process ${pid}`, async (report) =>
    navigate(targetHref((await change('POST', '/targets', { pid }, report)).id)),
  );
}

async function watchByPid() {
  const answer = await ask(
    'Watch any process',
    field(
      'Process ID. A native process gives everything but the managed heap.',
      html`<input name="pid" type="number" min="1" required />`,
    ),
    'Watch',
  );
  if (answer) await watch(Number(answer.pid));
}

/** @param {Api.Status} status @param {Api.Process & {target: string | null}} process */
function watchCell(status, { pid, target }) {
  if (target) return html`<a href=${targetHref(target)}>Watched</a>`;
  return button('Watch', () => watch(pid), { kind: 'quiet', blocked: readOnly(status) });
}

/** @param {Api.Status} status */
function processTable(status) {
  return table({
    name: 'Processes',
    source: '/processes',
    sort: '-resident_bytes',
    pageSize: 15,
    filter: 'Filter processes',
    key: (row) => String(row.pid),
    refresh: { every: 4900 },
    tools: html`<h2>.NET processes on this host</h2>
      ${button('Watch by process ID…', watchByPid, { kind: 'quiet link', blocked: readOnly(status) })}`,
    columns: [
      textColumn('name', 'Name', { fixed: true, width: 190 }),
      numberColumn('pid', 'PID', { width: 76 }),
      textColumn('user', 'User', { width: 88 }),
      RUNTIME,
      { ...CONTAINER, optional: true },
      RESIDENT,
      textColumn('command', 'Command'),
      textColumn('target', 'Target', { width: 90, fixed: true, sort: false, cell: (row) => watchCell(status, row) }),
    ],
    empty: empty(
      'No .NET process found',
      'Start one, or press Watch by process ID for a native one. heapwatch sees other users’ processes only as root.',
    ),
  });
}

/** @param {Api.Status} status @param {Route['params']} params */
export function targetsPage(status, params) {
  const add = params.add
    ? html`<a class="button" href=${hrefWith({ add: null })}>Hide the processes</a>`
    : html`<a class="button primary" href=${hrefWith({ add: true })}>Watch a process</a>`;
  const containers = Boolean(loadTargets().data?.items.some((target) => target.container));
  return html`<div class="line">
      <h1>Targets</h1>
      ${status.observe_only ? badge('Observe only', 'info', 'This daemon never stops a process, so snapshots have no heap.') : nothing}
      <div class="end">${importButton(status)}${add}</div>
    </div>
    ${params.add ? processTable(status) : nothing}
    ${table({
      name: 'Targets',
      kind: 'roomy',
      source: '/targets',
      columns: targetColumns(containers),
      sort: '-state',
      inUrl: true,
      filter: 'Filter by name or container',
      tools: params.add && html`<h2>Watched</h2>`,
      key: (row) => row.id,
      refresh: LIVE,
      empty: empty(
        'Nothing is watched yet',
        'Each .NET process appears by itself after ten seconds, unless heapwatch was given --pid or --name. Watch a process adds any other.',
      ),
    })}`;
}
