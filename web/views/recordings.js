// Starting and stopping the recordings. Each says what it costs before it starts.
import { button, menu, menuItem } from '../components/controls.js';
import { ask, field } from '../components/dialog.js';
import { html, nothing } from '../components/lit.js';
import * as format from '../lib/format.js';
import { snapshotName } from '../lib/selection.js';
import { formatRoute, path } from '../lib/url.js';
import { change } from '../state/api.js';
import { loadRecordings } from '../state/live.js';
import { navigate } from '../state/router.js';
import { runTask } from '../state/tasks.js';
import { obstacle, stillShown } from './actions.js';

/** @type {Record<string, {gives: string, costs: string}>} */
const KINDS = {
  identity: {
    gives: 'Follows each object as the GC moves it, so that a comparison tells created, active and deleted.',
    costs: 'While it runs, each GC pauses the process for longer, since it reports what it moved.',
  },
  allocations: {
    gives: 'Samples allocations with their call stacks, down to file and line.',
    costs: 'While it runs, it costs a few percent of CPU time in a process that allocates heavily.',
  },
  unmanaged: {
    gives: 'Counts malloc, new and mmap by native module.',
    costs:
      'This loads a small tracker into the process, and it stays loaded until the process ends. Stopping the recording makes it idle.',
  },
};

const DURATIONS = [60, 600, 1800, 3600, 4 * 3600];
const DEFAULT_DURATION = 1800;

const durationField = () =>
  field(
    'Stop by itself after',
    html`<select name="seconds">${DURATIONS.map((value) => html`<option value=${value} ?selected=${value === DEFAULT_DURATION}>${format.seconds(value)}</option>`)}</select>`,
  );

/** @param {Api.Target} target @param {string} kind */
async function start(target, kind) {
  const answer = await ask(
    `Record ${kind} in ${target.name}?`,
    html`<p>${KINDS[kind]?.costs}</p><p class="muted">${KINDS[kind]?.gives}</p>${durationField()}`,
    'Start recording',
  );
  if (!answer) return;
  await runTask(`Record ${kind}`, async (report) => {
    await change(
      'PUT',
      path`/targets/${target.id}/recordings/${kind}`,
      { duration_seconds: Number(answer.seconds) },
      report,
    );
    return 'It runs. Take a snapshot to see what it has gathered.';
  });
}

/** @param {Api.Target} target @param {string} kind */
const stop = (target, kind) =>
  runTask(
    `Stop recording ${kind}`,
    async () => void (await change('DELETE', path`/targets/${target.id}/recordings/${kind}`)),
  );

/** @param {Api.Target} target */
async function startLeakHunt(target) {
  const terms = html`<p>This takes the baseline, and records identity and allocations. They end by themselves, with a closing snapshot.</p>
    <p><b>Identity.</b> ${KINDS.identity.costs}</p>
    <p><b>Allocations.</b> ${KINDS.allocations.costs}</p>
    ${durationField()}`;
  const answer = await ask(`Start a leak hunt in ${target.name}?`, terms, 'Start leak hunt');
  if (!answer) return;
  await runTask('Leak hunt', async (report) => {
    const { baseline } = await change(
      'POST',
      path`/targets/${target.id}/leak-hunt`,
      { duration_seconds: Number(answer.seconds) },
      report,
    );
    if (stillShown(target)) navigate(formatRoute(['targets', target.id, 'compare'], { baseline: baseline.id }));
    return `${snapshotName(baseline)} is the baseline. Let the process work for a while, then press Take snapshot.`;
  });
}

/** @param {Api.Target} target @param {string} kind */
export const isRecording = (target, kind) =>
  Boolean(loadRecordings(target).data?.items.some((one) => one.kind === kind && one.state === 'running'));

/** @param {TargetScope} scope */
export function leakHuntButton(scope, kind = '') {
  if (isRecording(scope.target, 'identity') && isRecording(scope.target, 'allocations')) return nothing;
  return button('Start leak hunt', () => startLeakHunt(scope.target), { kind, blocked: obstacle(scope, 'identity') });
}

/** What to do about a snapshot that lacks a recording. @param {TargetScope} scope @param {string} kind */
export function recordButton(scope, kind) {
  if (isRecording(scope.target, kind))
    return html`<p>The recording runs now. Take a snapshot, or show the latest, to see it.</p>`;
  return button(`Record ${kind}…`, () => start(scope.target, kind), { icon: 'record', blocked: obstacle(scope, kind) });
}

/** @param {TargetScope} scope */
export function recordMenu(scope) {
  const { target } = scope;
  const recordings = loadRecordings(target).data?.items ?? [];
  const running = recordings.filter(({ state }) => state === 'running');
  const label = running.length ? `Recording (${running.length})` : 'Record';
  const blocked = obstacle(scope);
  if (blocked) return button(label, () => {}, { icon: 'record', blocked });
  const item = (/** @type {Api.Recording} */ { kind, state, seconds_left, reason }) => {
    if (state === 'running')
      return menuItem(
        `Stop recording ${kind}`,
        seconds_left == null ? 'Runs until it is stopped.' : `Ends in ${format.seconds(seconds_left)}.`,
        () => stop(target, kind),
      );
    return menuItem(
      `Record ${kind}…`,
      obstacle(scope, kind) ?? (state === 'failed' ? `It failed: ${reason}` : (KINDS[kind]?.gives ?? '')),
      () => start(target, kind),
    );
  };
  const hunt = html`${menuItem('Start leak hunt…', 'Takes the baseline, and records identity and allocations.', () => startLeakHunt(target))}<hr />`;
  return menu(label, html`${target.runtime ? hunt : nothing}${recordings.map(item)}`, {
    icon: 'record',
    kind: running.length ? 'recording' : '',
  });
}
