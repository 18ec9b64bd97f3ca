// What heapwatch knows of a target, what works on it, and its schedule.
import { button, option, select } from '../components/controls.js';
import { ask } from '../components/dialog.js';
import { badge, card, facts, size, term } from '../components/figures.js';
import { html } from '../components/lit.js';
import { prose } from '../components/prose.js';
import * as format from '../lib/format.js';
import { containerName, runtimeName } from '../lib/selection.js';
import { formatRoute, path } from '../lib/url.js';
import { change } from '../state/api.js';
import { navigate } from '../state/router.js';
import { runTask } from '../state/tasks.js';
import { obstacle, readOnly, setSchedule } from './actions.js';
import { stateBadge } from './targets.js';

const INTERVALS = [0, 10, 30, 60, 300, 900, 3600];

/** @param {TargetScope} scope */
function schedulePicker(scope) {
  const interval = scope.target.schedule.interval_seconds ?? 0;
  const label = (/** @type {number} */ seconds) => (seconds ? `Every ${format.seconds(seconds)}` : 'Only on request');
  if (obstacle(scope)) return label(interval);
  const choices = [...new Set([...INTERVALS, interval])].sort((a, b) => a - b);
  const options = choices.map((seconds) => option(String(seconds), label(seconds), String(interval)));
  return select('Schedule', options, (seconds) =>
    setSchedule(scope.target, { interval_seconds: Number(seconds) || null }),
  );
}

/** @param {Api.Target} target */
const forgetLabel = ({ state }) => (state === 'running' ? 'Stop watching' : 'Delete');

/** @param {Api.Target} target */
async function forget(target) {
  const snapshots = format.plural(target.snapshot_count, 'snapshot');
  const warning =
    target.state === 'imported'
      ? html`<p>This deletes its ${snapshots}, named ones included. The files that were imported are not touched.</p>`
      : html`<p>This deletes its timeline and its ${snapshots}, named ones included. The process is not touched.</p>`;
  if (!(await ask(`${forgetLabel(target)} ${target.name}?`, warning, 'Delete its history'))) return;
  navigate('#/');
  await runTask(`Delete ${target.name}`, async () => void (await change('DELETE', path`/targets/${target.id}`)));
}

/** One line for what works, then one for each cause of what does not. @param {Api.Target} target */
function capabilities({ capabilities: all }) {
  if (!all.length) return html`<p class="muted">Known only while the process runs.</p>`;
  const causeOf = (/** @type {typeof all[0]} */ { available, reason }) => `${available} ${reason}`;
  const group = (/** @type {string} */ cause) => {
    const members = all.filter((one) => causeOf(one) === cause);
    const [{ available, reason, remedy }] = members;
    const names = members.map(({ name }) => term(name, format.words(name).replace(/\bgc\b/i, 'GC')));
    return /** @type {[unknown, unknown]} */ ([
      available ? badge('Works', 'good') : badge('Unavailable', 'warning'),
      html`<div class="line">${names}</div><p class="muted">${prose(format.sentence(reason))} ${prose(format.sentence(remedy))}</p>`,
    ]);
  };
  return html`<div class="spaced">${facts([...new Set(all.map(causeOf))].map(group))}</div>`;
}

/** @param {TargetScope} scope */
export function processView(scope) {
  const { target, status } = scope;
  const run = (/** @type {Api.Text} */ id) => id && html`<a href=${formatRoute(['targets', id, 'summary'])}>Open</a>`;
  /** @type {[unknown, unknown][]} */
  const pairs = [
    ['State', html`${stateBadge(target)} ${target.exit?.detail}`],
    ['Process ID', target.pid],
    ['Program', target.command && html`<code>${target.command}</code>`],
    ['User', target.user],
    ['Runtime', runtimeName(target)],
    ['Container', containerName(target)],
    ['Started', target.started_at && format.time(target.started_at)],
    ['Ended', target.ended_at && format.time(target.ended_at)],
    [term('resident'), size(target.resident_bytes)],
    [
      term('limit'),
      target.limit_bytes && html`${size(target.limit_bytes)}, of which ${size(target.limit_used_bytes)} is used`,
    ],
    ['Previous run', run(target.previous_run)],
    ['Next run', run(target.next_run)],
    ['Schedule', target.state !== 'imported' && schedulePicker(scope)],
  ];
  const remove = button(`${forgetLabel(target)}…`, () => forget(target), { blocked: readOnly(status) });
  return html`<div class="grid">
    ${card(target.name, facts(pairs.filter(([, value]) => value)), { kind: 'half', aside: html`<div class="end">${remove}</div>` })}
    ${card('What works on this process', capabilities(target), { kind: 'half' })}
  </div>`;
}
