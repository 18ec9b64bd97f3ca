// The queries that several views share and that change while the page is open.
import { path, withParams } from '../lib/url.js';
import { load } from './api.js';

/** Just under two ticks of the page. */
export const LIVE = { every: 1900 };
const ALL = 10_000;

/** @returns {Query<Api.Status>} */
export const loadStatus = () => load('/status', { every: 4900 });

/** For the pickers. @returns {Query<Api.List<Api.Target>>} */
export const loadTargets = () => load(withParams('/targets', { limit: 1000 }), { every: 4900 });

/** @param {string} id or a live target's pid or name @returns {Query<Api.Target>} */
export const loadTarget = (id) => load(path`/targets/${id}`, LIVE);

/** Asks again only when the target's snapshots have changed. @param {Api.Target} target */
export const withSnapshots = (target) => ({ version: `${target.snapshot_count} ${target.latest_snapshot?.id}` });

/** @param {Api.Target} target @returns {Query<Api.List<Api.Snapshot>>} */
export const loadSnapshots = (target) =>
  load(withParams(path`/targets/${target.id}/snapshots`, { limit: ALL }), withSnapshots(target));

/** @param {Api.Target} target @returns {Query<Api.List<Api.Recording>>} */
export const loadRecordings = (target) =>
  load(path`/targets/${target.id}/recordings`, target.state === 'running' ? LIVE : {});
