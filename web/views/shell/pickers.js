import { button, option, select } from '../../components/controls.js';
import { badge, swatch, term } from '../../components/figures.js';
import { html, nothing, repeat } from '../../components/lit.js';
import { dumpOf } from '../../lib/dumps.js';
import * as format from '../../lib/format.js';
import {
  containerName,
  lackingParts,
  NO_BASELINE,
  runtimeName,
  snapshotLabel,
  snapshotName,
  wasRunning,
} from '../../lib/selection.js';
import { formatRoute, path } from '../../lib/url.js';
import { plainText } from '../../lib/wording.js';
import { load } from '../../state/api.js';
import { loadSnapshots, loadTargets } from '../../state/live.js';
import { navigate, route } from '../../state/router.js';
import { showBaseline, showSnapshot } from '../../state/selection.js';
import { exportMenu } from '../transfer.js';

const LATEST = '';
const LISTED_RUNS = 4;

/** What tells a target from another of its name, pid and state, if there is one. @param {Api.Target} target */
function distinction(target) {
  const { id, name, pid, state } = target;
  const twin = loadTargets().data?.items.some(
    (other) => other.id !== id && other.name === name && other.pid === pid && other.state === state,
  );
  if (!twin) return '';
  if (state !== 'imported') return `started ${format.time(target.started_at)}`;
  const latest = loadSnapshots(target).data?.items[0];
  return latest && `${dumpOf(latest)?.name ?? 'snapshot'} of ${format.time(latest.taken_at)}`;
}

/** @param {Api.Target} target @param {string} [mark] */
export const targetLabel = (target, mark = target.state === 'running' ? '' : target.state) =>
  [target.name, target.pid && `pid ${target.pid}`, mark, distinction(target), containerName(target)]
    .filter(Boolean)
    .join(' · ');

/** Switching process keeps the view and the moment. @param {TargetScope} scope */
export function processPicker({ target, snapshots, params }) {
  const at = snapshots.find((snapshot) => snapshot.id === params.current)?.taken_at ?? params.at;
  const others = (loadTargets().data?.items ?? []).filter(({ id }) => id !== target.id);
  const targets = [target, ...others].sort((a, b) => a.name.localeCompare(b.name) || a.pid - b.pid);
  const label = (/** @type {Api.Target} */ one) =>
    targetLabel(one, at && !wasRunning(one, at) ? `not running at ${format.time(at)}` : undefined);
  const options = repeat(
    targets,
    ({ id }) => id,
    (one) => option(one.id, label(one), target.id),
  );
  return html`${select('Process', options, (id) => navigate(formatRoute(['targets', id, route().segments[2] ?? 'summary'], { at })))} ${badge(runtimeName(target))}`;
}

/** @param {Api.Snapshot[]} snapshots @param {string} chosen */
const snapshotOptions = (snapshots, chosen) =>
  repeat(
    snapshots,
    ({ id }) => id,
    (snapshot) => option(snapshot.id, snapshotLabel(snapshot), chosen),
  );

/** Other runs of this program, and the baseline's own process, list every snapshot. The rest list their last. @param {TargetScope} scope @param {string} chosen */
function baselineOptions({ target, snapshots }, chosen) {
  const foreign = chosen !== NO_BASELINE && !snapshots.some(({ id }) => id === chosen);
  const owner = foreign ? load(path`/snapshots/${chosen}`).data?.target : null;
  const others = (loadTargets().data?.items ?? []).filter(
    ({ id, latest_snapshot }) => id !== target.id && latest_snapshot,
  );
  const runs = others.filter(({ name }) => name === target.name).slice(0, LISTED_RUNS);
  const whole = others.filter((one) => runs.includes(one) || one.id === owner);
  const groups = whole.map((one) => ({ label: targetLabel(one), items: loadSnapshots(one).data?.items ?? [] }));
  const lasts = others.flatMap((one) =>
    whole.includes(one) ? [] : { id: one.latest_snapshot?.id ?? '', label: targetLabel(one) },
  );
  if (foreign && ![...lasts, ...groups.flatMap(({ items }) => items)].some(({ id }) => id === chosen))
    lasts.unshift({ id: chosen, label: `Snapshot ${chosen}` });
  const group = (/** @type {typeof groups[0]} */ { label, items }) =>
    html`<optgroup label=${label}>${items.map((one) => option(one.id, `${snapshotLabel(one)} · ${label}`, chosen))}</optgroup>`;
  return html`${option(NO_BASELINE, 'None', chosen)}${snapshotOptions(snapshots, chosen)}${groups.map(group)}
  ${lasts.length ? html`<optgroup label="Other processes: choose one to list all its snapshots">${lasts.map(({ id, label }) => option(id, label, chosen))}</optgroup>` : nothing}`;
}

/** How a snapshot was taken. @param {Api.Snapshot} snapshot */
function captureFacts({ capture, cause, cause_detail, taken_at }) {
  const gaps = lackingParts({ capture }).map(
    (part) => `${format.words(part.name)}: ${plainText(part.reason ?? part.state)}`,
  );
  return html`<div class="end muted">
    <span data-tip=${cause_detail ?? nothing}>${format.words(cause)}, ${format.ago(taken_at)}</span>
    ${capture.method ? html`· ${term(capture.method, capture.method, capture.method_reason && plainText(capture.method_reason))}` : nothing}
    ${capture.method && capture.pause_ms != null ? html`· ${term('pause', `paused ${format.milliseconds(capture.pause_ms)}`)}` : nothing}
    ${capture.complete ? badge('Complete', 'good') : badge('Incomplete', 'warning', gaps.join('\n'))}
  </div>`;
}

/** @param {TargetScope} scope @param {import('./target-page.js').Selection} selection @param {boolean} still the view does not follow the latest unasked */
export function snapshotBar(scope, { currentId, baselineId, newer }, still) {
  const { snapshots, params } = scope;
  if (!currentId) return nothing;
  const chosen = params.current || params.at ? currentId : LATEST;
  const current = snapshots.find(({ id }) => id === currentId);
  const currentOptions = html`${option(LATEST, snapshots.length ? `Latest (${snapshotName(snapshots[0])})` : 'Latest', chosen)}
  ${snapshotOptions(snapshots, chosen)}${current ? nothing : option(currentId, `Snapshot ${currentId}`, chosen)}`;
  return html`<div class="snapshot-bar line">
    <div class="picker">${swatch('baseline')}${term('baseline')} ${select('Baseline', baselineOptions(scope, baselineId ?? NO_BASELINE), showBaseline)}</div>
    <div class="picker">${swatch('current')}${term('current')} ${select('Current', currentOptions, (id) => showSnapshot(id || null))}</div>
    ${newer ? button(`Show latest (${format.count(newer)} newer)`, () => showSnapshot(still ? snapshots[0].id : null), { kind: 'quiet link' }) : nothing}
    ${current && [captureFacts(current), exportMenu(scope.target, current, baselineId ?? null)]}
  </div>`;
}
