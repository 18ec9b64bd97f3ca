// Starting and stopping the recordings. Each says what it costs before it starts.
import { button, menu, menuItem } from '../components/controls.js';
import { ask, field } from '../components/dialog.js';
import { html, nothing } from '../components/lit.js';
import { prose } from '../components/prose.js';
import * as format from '../lib/format.js';
import { snapshotName } from '../lib/selection.js';
import { formatRoute, path } from '../lib/url.js';
import { change } from '../state/api.js';
import { loadRecordings } from '../state/live.js';
import { navigate } from '../state/router.js';
import { runTask } from '../state/tasks.js';
import { obstacle, stillShown } from './actions.js';

/** @type {Record<string, string>} */
const PURPOSES = {
  identity: 'Follows each object as the GC moves it, so that a comparison tells created, active and deleted.',
  allocations: 'Samples allocations with their call stacks, down to file and line.',
  unmanaged: 'Counts malloc, new and mmap by native module.',
};

const DURATIONS = [60, 600, 1800, 3600, 4 * 3600];

/** @param {Api.Target} target @param {string} kind */
const recordingOf = (target, kind) => loadRecordings(target).data?.items.find((one) => one.kind === kind);

/** The empty choice leaves the duration to the daemon. @param {Api.Recording | undefined} recording */
function durationField(recording) {
  const usual = recording?.default_duration_seconds;
  const options = DURATIONS.filter((value) => value !== usual).map(
    (value) => html`<option value=${value}>After ${format.seconds(value)}</option>`,
  );
  return field(
    'Stop',
    html`<select name="seconds"><option value="">${usual ? `After ${format.seconds(usual)}` : 'When I stop it'}</option>${options}</select>`,
  );
}

/** @param {Record<string, string>} answer */
const durationOf = ({ seconds }) => ({ duration_seconds: Number(seconds) || undefined });

/** @param {Api.Target} target @param {string} kind */
async function start(target, kind) {
  const recording = recordingOf(target, kind);
  const terms = html`<p>${prose(recording?.cost)}</p><p class="muted">${PURPOSES[kind]}</p>${durationField(recording)}`;
  const answer = await ask(`Record ${kind} in ${target.name}?`, terms, 'Start recording');
  if (!answer) return;
  await runTask(`Record ${kind}`, async (report) => {
    await change('PUT', path`/targets/${target.id}/recordings/${kind}`, durationOf(answer), report);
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
    <p><b>Identity.</b> ${prose(recordingOf(target, 'identity')?.cost)}</p>
    <p><b>Allocations.</b> ${prose(recordingOf(target, 'allocations')?.cost)}</p>
    ${durationField(recordingOf(target, 'identity'))}`;
  const answer = await ask(`Start a leak hunt in ${target.name}?`, terms, 'Start leak hunt');
  if (!answer) return;
  await runTask('Leak hunt', async (report) => {
    const { baseline } = await change('POST', path`/targets/${target.id}/leak-hunt`, durationOf(answer), report);
    if (stillShown(target))
      navigate(formatRoute(['targets', target.id, 'compare'], { baseline: baseline.id, current: baseline.id }));
    return `${snapshotName(baseline)} is the baseline. Let the process work for a while, then press Take snapshot.`;
  });
}

const NEEDS_PRELOAD = 'A native process can be recorded only from its start, with heapwatch run --record unmanaged.';

/** Every recording is started through the runtime's diagnostics socket. @param {TargetScope} scope */
const recordingObstacle = (scope) =>
  scope.target.runtime ? obstacle(scope, 'recordings') : (obstacle(scope) ?? NEEDS_PRELOAD);

/** @param {Api.Target} target @param {string} kind */
const isRecording = (target, kind) => recordingOf(target, kind)?.state === 'running';

/** @param {TargetScope} scope */
export function leakHuntButton(scope, kind = '') {
  const { target } = scope;
  if (
    target.state === 'imported' ||
    !target.runtime ||
    (isRecording(target, 'identity') && isRecording(target, 'allocations'))
  )
    return nothing;
  return button('Start leak hunt…', () => startLeakHunt(target), { kind, blocked: recordingObstacle(scope) });
}

/** What to do about a snapshot that lacks a recording. @param {TargetScope} scope @param {string} kind */
export function recordButton(scope, kind) {
  if (scope.target.state === 'imported') return nothing;
  if (isRecording(scope.target, kind))
    return html`<p>The recording runs now. Take a snapshot, or show the latest, to see it.</p>`;
  return button(`Record ${kind}…`, () => start(scope.target, kind), {
    icon: 'record',
    blocked: recordingObstacle(scope),
  });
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
    if (state === 'running' || state === 'starting')
      return menuItem(
        `Stop recording ${kind}`,
        (seconds_left == null ? 'Runs until it is stopped.' : `Ends in ${format.seconds(seconds_left)}.`) +
          (target.runtime ? '' : ' In a native process it cannot start again.'),
        () => stop(target, kind),
      );
    return menuItem(
      `Record ${kind}…`,
      state === 'failed' ? `It failed. ${format.sentence(reason)}` : (PURPOSES[kind] ?? ''),
      () => start(target, kind),
      recordingObstacle(scope),
    );
  };
  const hunt = html`${menuItem('Start leak hunt…', 'Takes the baseline, and records identity and allocations.', () => startLeakHunt(target), recordingObstacle(scope))}<hr />`;
  return menu(
    label,
    html`${target.runtime ? hunt : nothing}${recordings.filter(({ kind }) => target.runtime || kind === 'unmanaged').map(item)}`,
    {
      icon: 'record',
      kind: running.length ? 'recording' : '',
    },
  );
}
