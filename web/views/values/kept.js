// Whether a snapshot has values: until when, or how to get them.
import { button } from '../../components/controls.js';
import { failed } from '../../components/feedback.js';
import { badge } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import * as format from '../../lib/format.js';
import { path } from '../../lib/url.js';
import { change, load } from '../../state/api.js';
import { runTask } from '../../state/tasks.js';
import { valuesSnapshotButton } from '../actions.js';

const EXPIRY_CHECK_MS = 5000;

const howToAllow = () =>
  load('sign-in').data?.link_only
    ? html`To see values, such as the text of strings, run <code>heapwatch open</code> again with <code>--allow-values</code>.`
    : html`Values, such as the text of strings, take the values token. Start heapwatch with
  <code>--allow-values</code>, and open the link that <code>heapwatch link --values</code> prints.`;

/** @param {Api.Snapshot} snapshot */
const resourceOf = ({ id }) => path`/snapshots/${id}/values`;

/** Null if they cannot be had. The daemon logs each request, so no other role asks. @param {Scope} scope @param {Api.Snapshot} snapshot @returns {Query<Api.Kept> | null} */
export function loadKept({ status }, snapshot) {
  if (status.role !== 'values' || snapshot.capture.method === 'gcdump') return null;
  const query = load(resourceOf(snapshot));
  const expired = Date.parse(query.data?.expires_at) < Date.now();
  return expired ? load(resourceOf(snapshot), { every: EXPIRY_CHECK_MS }) : query;
}

/** @param {Scope} scope @param {Api.Snapshot} snapshot @param {Failure} [error] */
function howToGet(scope, { capture }, error) {
  if (capture.method === 'gcdump') return html`<p class="muted">A .gcdump holds no values. A core dump does.</p>`;
  if (!error || error.status === 403) return html`<p class="muted">${howToAllow()}</p>`;
  if (error.status !== 409 && error.status !== 410) return failed(error);
  const why = error.status === 410 ? 'The values have expired, or were deleted.' : 'This snapshot kept no values.';
  return capture.method === 'core'
    ? html`<p class="muted">${why} <a href="#/">Import the dump</a> again, and tick Keep values.</p>`
    : html`<div class="line"><p class="muted">${why}</p>${valuesSnapshotButton(scope)}</div>`;
}

/** @param {Api.Snapshot} snapshot @param {Api.Kept} kept */
function terms(snapshot, { sampled, objects, expires_at }) {
  const remove = () => runTask('Delete values', async () => void (await change('DELETE', resourceOf(snapshot))));
  const sample = `All the values would pass --max-values, so those of ${format.plural(objects, 'object')} were kept: a uniform sample of each class.`;
  return html`<div class="line footnote">
    ${sampled ? badge('Sample', 'warning', sample) : nothing} Values are kept in memory until ${format.time(expires_at)}.
    ${button('Delete values', remove, { kind: 'quiet link', tip: 'The snapshot stays.' })}
  </div>`;
}

/** Draws `view` while the snapshot has values, and otherwise says how to get them. @param {Scope} scope @param {Api.Snapshot} snapshot @param {() => unknown} view */
export function withValues(scope, snapshot, view = () => nothing) {
  const query = loadKept(scope, snapshot);
  if (query?.data) return [view(), terms(snapshot, query.data)];
  return query && !query.error ? html`<span class="spinner"></span>` : howToGet(scope, snapshot, query?.error);
}
