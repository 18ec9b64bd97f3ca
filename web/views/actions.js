// What a user can do to a target, and why a button is greyed out when they cannot.
import { button } from '../components/controls.js';
import { ask, field } from '../components/dialog.js';
import { html, nothing } from '../components/lit.js';
import * as format from '../lib/format.js';
import { snapshotName } from '../lib/selection.js';
import { path } from '../lib/url.js';
import { plainText } from '../lib/wording.js';
import { change } from '../state/api.js';
import { route } from '../state/router.js';
import { showSnapshot } from '../state/selection.js';
import { isRunning, runTask } from '../state/tasks.js';

/** @param {Api.Status} status */
export const readOnly = (status) =>
  status.role === 'admin' || status.role === 'values'
    ? null
    : 'You are signed in with the read token. This needs the admin token.';

/** Why a target cannot be acted on, or null. @param {TargetScope} scope @param {string} [capability] */
export function obstacle({ status, target }, capability) {
  const lacking = target.capabilities.find(({ name, available }) => name === capability && !available);
  if (target.state !== 'running') return 'The process is not running.';
  return (
    readOnly(status) ??
    (lacking
      ? plainText([lacking.reason, lacking.remedy].filter(Boolean).map(format.sentence).join('\n')) ||
        'Not available for this process.'
      : null)
  );
}

/** Whether the user is still looking at a target after waiting for it. @param {Api.Target} target */
export const stillShown = (target) => [target.id, target.name, String(target.pid)].includes(route().segments[1]);

const snapshotTask = (/** @type {Api.Target} */ target) => `Snapshot of ${target.name}`;

/** @param {Api.Target} target @param {object} [options] */
function takeSnapshot(target, options) {
  return runTask(snapshotTask(target), async (report) => {
    /** @type {Api.Summary} */
    const taken = await change('POST', path`/targets/${target.id}/snapshots`, options, report);
    const { params } = route();
    if (stillShown(target) && (params.current || params.at)) showSnapshot(taken.id);
    const pause = taken.capture.method ? ` The process paused for ${format.milliseconds(taken.capture.pause_ms)}.` : '';
    return `${snapshotName(taken)} is stored${taken.capture.complete ? '' : ', but incomplete'}.${pause}`;
  });
}

/** @param {TargetScope} scope */
const snapshotObstacle = (scope) =>
  obstacle(scope) ?? (isRunning(snapshotTask(scope.target)) ? 'A snapshot is being taken.' : null);

/** @param {TargetScope} scope */
export function snapshotButton(scope) {
  const tip = 'Reads the heap with a short pause, and forces no GC.';
  return button('Take snapshot', () => takeSnapshot(scope.target), {
    icon: 'camera',
    kind: 'primary',
    tip,
    blocked: snapshotObstacle(scope),
  });
}

const VALUES_TERMS = 'They stay in the daemon’s memory for 15 minutes, and only the values token reads them.';

/** A form's `values` field, for the role that may ask. @param {Api.Status} status */
export const keepValuesField = ({ role }) =>
  role === 'values'
    ? html`<label class="checkbox"><input type="checkbox" name="values" />Keep values</label><p class="footnote">${VALUES_TERMS}</p>`
    : nothing;

/** @param {TargetScope} scope */
export const valuesSnapshotButton = (scope) =>
  button('Take snapshot with values', () => takeSnapshot(scope.target, { values: true }), {
    icon: 'camera',
    tip: VALUES_TERMS,
    blocked: snapshotObstacle(scope),
  });

const MAX_NAME_BYTES = 255;

/** A form's `name` field, which holds the form back while the daemon would refuse it. @param {Api.Text} [name] */
export function snapshotNameField(name) {
  const check = (/** @type {Event} */ event) => {
    const input = /** @type {HTMLInputElement} */ (event.target);
    const bytes = new TextEncoder().encode(input.value).length;
    input.setCustomValidity(
      bytes > MAX_NAME_BYTES
        ? `Shorten this name. It takes ${bytes} bytes in UTF-8, and may take ${MAX_NAME_BYTES}.`
        : '',
    );
  };
  return field(
    'Name (a named snapshot is never deleted to make room)',
    html`<input name="name" placeholder="after warm-up" .value=${name ?? ''} @input=${check} />`,
  );
}

/** @param {TargetScope} scope */
export function snapshotOptionsButton(scope) {
  const form = html`${snapshotNameField()}
    ${field('Method', html`<select name="method">${['auto', 'precopy', 'fork', 'copy', 'events'].map((method) => html`<option>${method}</option>`)}</select>`)}
    ${field('Longest pause, in milliseconds', html`<input name="pause" type="number" min="1" placeholder="As configured" />`)}
    <label class="checkbox"><input type="checkbox" name="gc" />Force a GC first</label>
    ${keepValuesField(scope.status)}`;
  const press = async () => {
    const answer = await ask('Take a snapshot', form, 'Take snapshot');
    if (!answer) return;
    const method = answer.method === 'auto' ? undefined : answer.method;
    await takeSnapshot(scope.target, {
      name: answer.name || null,
      method,
      max_pause_ms: Number(answer.pause) || undefined,
      force_gc: Boolean(answer.gc),
      values: Boolean(answer.values) || undefined,
    });
  };
  return button('Snapshot with a name or options', press, {
    icon: 'down',
    kind: 'primary',
    iconOnly: true,
    blocked: snapshotObstacle(scope),
  });
}

const FORCE_GC_COST =
  'A full GC pauses the process, and ends a no-GC region if it is in one. It does not compact the large object heap.';

/** @param {TargetScope} scope */
export function forceGcButton(scope, kind = '') {
  const { target } = scope;
  const press = async () => {
    if (
      !(await ask(
        `Force a GC in ${target.name}?`,
        html`<p>${FORCE_GC_COST}</p><p class="muted">Snapshots need none: they tell live objects from garbage.</p>`,
        'Force GC',
      ))
    )
      return;
    await runTask(`GC in ${target.name}`, async (report) => {
      const gc = await change('POST', path`/targets/${target.id}/gc`, undefined, report);
      return `Objects, live and dead, went from ${format.bytes(gc.before_bytes)} to ${format.bytes(gc.after_bytes)}. The process paused for ${format.milliseconds(gc.pause_ms)}. The timeline may not fall. Its generations include free space, and leave out what was allocated since the previous GC. Resident memory may even rise: the GC keeps freed memory for reuse.`;
    });
  };
  const blocked = target.runtime ? obstacle(scope, 'force_gc') : 'This is not a .NET process.';
  return button('Force GC', press, { icon: 'sweep', kind, tip: FORCE_GC_COST, blocked });
}

/** @param {Api.Target} target @param {{interval_seconds?: number | null, suspended?: boolean}} schedule */
export function setSchedule(target, schedule) {
  return runTask(
    'Change the schedule',
    async () => void (await change('PATCH', path`/targets/${target.id}`, schedule)),
  );
}
