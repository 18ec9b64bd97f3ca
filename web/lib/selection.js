// Which snapshots an address means, and how to name them.
import * as format from './format.js';

export const NO_BASELINE = 'none';

/**
 * Without `current`, it is the latest snapshot, or the one nearest to the time `at`. Without `baseline`, it is the
 * baseline of the leak hunt that the current one is part of, or else the first earlier snapshot that has a heap, if
 * the current one has.
 * @param {Api.Snapshot[]} snapshots newest first
 * @param {Route['params']} params
 */
export function selectSnapshots(snapshots, params) {
  const currentId = params.current ?? (params.at ? nearest(snapshots, Date.parse(params.at)) : snapshots[0])?.id;
  const index = snapshots.findIndex((snapshot) => snapshot.id === currentId);
  const earlier = index < 0 ? [] : snapshots.slice(index + 1);
  const fits = (/** @type {Api.Snapshot} */ snapshot) =>
    snapshot.live_bytes != null || snapshots[index].live_bytes == null;
  const boundary = earlier.find(({ cause }) => cause === 'leak_hunt' || cause === 'recording_end');
  const automatic = boundary?.cause === 'leak_hunt' && fits(boundary) ? boundary : earlier.findLast(fits);
  const baselineId = params.baseline ?? automatic?.id;
  return { currentId, baselineId: baselineId === NO_BASELINE ? undefined : baselineId, newer: Math.max(index, 0) };
}

/** @param {Api.Snapshot[]} snapshots @param {number} moment @returns {Api.Snapshot | undefined} */
function nearest(snapshots, moment) {
  const distance = (/** @type {Api.Snapshot} */ snapshot) => Math.abs(Date.parse(snapshot.taken_at) - moment);
  return snapshots.reduce((best, snapshot) => (distance(snapshot) < distance(best) ? snapshot : best), snapshots[0]);
}

/** @param {Api.Target} target @param {string} moment */
export function wasRunning(target, moment) {
  const at = Date.parse(moment);
  return !(Date.parse(target.started_at ?? '') > at) && !(Date.parse(target.ended_at ?? '') < at);
}

/** @param {Pick<Api.Snapshot, 'number' | 'name'>} snapshot */
export const snapshotName = ({ number, name }) => (name ? `#${number} ${name}` : `#${number}`);

/** Numbers count within a target, so another's baseline says so. @param {Api.Snapshot} baseline @param {Api.Snapshot} current */
export const baselineName = (baseline, current) =>
  `${baseline.target === current.target ? '' : baseline.cause === 'imported' ? 'Imported, ' : 'Other run, '}${snapshotName(baseline)}`;

/** @param {Api.Snapshot} snapshot */
export const snapshotLabel = (snapshot) => `${snapshotName(snapshot)} · ${format.time(snapshot.taken_at)}`;

/** @param {Api.Process} process */
export function runtimeName({ runtime }) {
  return runtime ? `.NET ${runtime.version ?? ''}`.trim() : 'native';
}

/** @param {Api.Process} process */
export function containerName({ container }) {
  if (!container) return '';
  return [container.namespace, container.pod, container.name ?? container.id?.slice(0, 12)].filter(Boolean).join('/');
}

/** @param {Pick<Api.Snapshot, 'capture'>} snapshot */
export const lackingParts = ({ capture }) =>
  capture.parts?.filter(({ state }) => state === 'partial' || state === 'missing') ?? [];
