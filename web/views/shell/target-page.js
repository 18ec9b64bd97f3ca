// The frame around every view of a target: timeline, snapshot pickers and tabs.
import { button } from '../../components/controls.js';
import { empty, loaded, notice } from '../../components/feedback.js';
import { html, keyed, nothing } from '../../components/lit.js';
import { baselineGap, comparableScope } from '../../lib/baselines.js';
import { dumpOf, lacksView } from '../../lib/dumps.js';
import * as format from '../../lib/format.js';
import { lackingParts, NO_BASELINE, selectSnapshots, wasRunning } from '../../lib/selection.js';
import { formatRoute, path, withParams } from '../../lib/url.js';
import { load } from '../../state/api.js';
import { loadSnapshots, loadTarget, loadTargets } from '../../state/live.js';
import { hrefWith, replaceRoute } from '../../state/router.js';
import { holdSnapshot } from '../../state/selection.js';
import { forceGcButton, readOnly, setSchedule, snapshotButton, snapshotOptionsButton } from '../actions.js';
import { TAB_GROUPS, TARGET_VIEWS } from '../index.js';
import { leakHuntButton, recordMenu } from '../recordings.js';
import { setTitle } from './masthead.js';
import { processPicker, snapshotBar, targetLabel } from './pickers.js';
import { timeline } from './timeline.js';

/** @typedef {ReturnType<typeof selectSnapshots>} Selection */

/** The masthead's part. @param {Api.Status} status @param {string} id @param {Route['params']} params */
export function targetControls(status, id, params) {
  const target = loadTarget(id).data;
  if (!target) return null;
  const scope = { status, target, params, snapshots: loadSnapshots(target).data?.items ?? [] };
  return {
    picker: processPicker(scope),
    actions: html`<div class="joined">${snapshotButton(scope)}${snapshotOptionsButton(scope)}</div>
      ${forceGcButton(scope)} ${recordMenu(scope)}`,
  };
}

/** The daemon takes a pid or a name only for one running process. These have it otherwise. @param {string} reference */
function targetsKnownAs(reference) {
  const status = loadTarget(reference).error?.status;
  const { data, pending } = status === 404 || status === 409 ? loadTargets() : {};
  const matches = data?.items.filter(({ pid, name }) => name === reference || String(pid) === reference) ?? [];
  // An old list may lack a later run, so one match leads on only once the list is fresh.
  return pending && matches.length === 1 ? [] : matches;
}

/** @param {string} reference @param {Api.Target[]} matches @param {(id: string) => string} hrefOf */
function targetChoice(reference, matches, hrefOf) {
  const item = (/** @type {Api.Target} */ target) =>
    html`<div><a href=${hrefOf(target.id)}>${targetLabel(target)}</a> <span class="muted">${target.ended_at ? `until ${format.time(target.ended_at)}, ` : ''}${format.plural(target.snapshot_count, 'snapshot')}</span></div>`;
  const endOf = (/** @type {Api.Target} */ { ended_at }) => Date.parse(ended_at ?? '') || Number.MAX_SAFE_INTEGER;
  setTitle(reference);
  return html`<div class="page">
    ${empty(`“${reference}” names ${matches.length} targets`, 'Choose one.', matches.toSorted((a, b) => endOf(b) - endOf(a)).map(item))}
  </div>`;
}

/** @param {Api.Status} status @param {string} id @param {string} viewName @param {Route['params']} params */
export function targetPage(status, id, viewName, params) {
  const view = TARGET_VIEWS.find(({ name }) => name === viewName);
  // A pid or a name stops leading here when the process ends.
  const hrefOf = (/** @type {string} */ other) => formatRoute(['targets', other, ...viewName.split('/')], params);
  const matches = targetsKnownAs(id);
  const lasting = loadTarget(id).data?.id ?? (matches.length === 1 ? matches[0].id : id);
  if (lasting !== id) replaceRoute(hrefOf(lasting));
  if (matches.length > 1) return targetChoice(id, matches, hrefOf);
  const frame = (/** @type {TargetScope} */ scope) => {
    const selection = selectSnapshots(scope.snapshots, params);
    const isFresh = !loadTarget(id).pending && !loadSnapshots(scope.target).pending;
    if (view && holdsStill(view) && selection.currentId && !params.current && !params.at && isFresh && lasting === id)
      holdSnapshot(selection.currentId);
    setTitle(`${scope.target.name} · ${view?.label ?? format.words(viewName.split('/').at(-1))}`);
    return html`<h1 class="off-screen">${scope.target.name}</h1>
      ${warnings(scope)} ${dumpOf(scope.snapshots[0]) ? nothing : timeline(scope, selection)} ${snapshotBar(scope, selection, holdsStill(view))} ${tabs(scope, selection, view)}
      ${keyed(viewName, html`<div class="view stack">${content(scope, selection, view)}</div>`)}`;
  };
  return html`<div class="page">
    ${loaded(loadTarget(id), (target) => loaded(loadSnapshots(target), ({ items }) => frame({ status, target, params, snapshots: items })))}
  </div>`;
}

/** @param {TargetScope} scope */
function warnings({ status, target, params }) {
  const { exit, schedule } = target;
  const resume = button('Resume', () => setSchedule(target, { suspended: false }), { blocked: readOnly(status) });
  const next =
    target.next_run && html`<a href=${formatRoute(['targets', target.next_run, 'summary'])}>Open its next run</a>`;
  return [
    target.state === 'ended'
      ? notice(
          exit?.reason === 'oom_kill' ? 'critical' : 'warning',
          `This process ended at ${format.time(target.ended_at)}. ${exit?.detail ?? ''}`,
          next,
        )
      : nothing,
    params.at && !wasRunning(target, params.at)
      ? notice('info', `This process was not running at ${format.time(params.at)}.`)
      : nothing,
    target.state === 'detached' ? notice('info', 'This process is no longer watched. Its history stays.') : nothing,
    schedule.last_error && target.state === 'running'
      ? notice('warning', `The latest snapshot failed. ${format.sentence(schedule.last_error)}`)
      : nothing,
    schedule.suspended
      ? notice('warning', `Automatic snapshots have stopped. ${schedule.reason ?? ''}`, resume)
      : nothing,
  ];
}

/** A view that is read closely holds its snapshots still. The others keep following the latest. @param {View | undefined} view */
const holdsStill = (view) => view?.needs !== 'target' && view?.name !== 'summary';

/** @param {TargetScope} scope @param {Selection} selection @param {View | undefined} shown */
function tabs({ target, snapshots, params }, { currentId }, shown) {
  const { baseline, from, to, span } = params;
  const snapshot = snapshots.find(({ id }) => id === currentId);
  const tab = (/** @type {View} */ view) => {
    const { name, label } = view;
    const current = params.at || holdsStill(view) ? currentId : params.current;
    const href = formatRoute(['targets', target.id, name], { current, baseline, from, to, span });
    return html`<a href=${href} aria-current=${name === shown?.name.split('/')[0] ? 'page' : nothing}>${label}</a>`;
  };
  const group = (/** @type {typeof TAB_GROUPS[0]} */ { label, views }) => {
    const offered = views.filter((view) => view.label && !absence(target, snapshot, view));
    return offered.length
      ? html`<div role="group" aria-label=${label}><small>${label}</small><div class="tabs">${offered.map(tab)}</div></div>`
      : nothing;
  };
  return html`<nav class="tab-groups" aria-label="Views">${TAB_GROUPS.map(group)}</nav>`;
}

/** Why no snapshot of this kind can fill a view, or null. @param {Api.Target} target @param {Api.Snapshot | undefined} snapshot @param {View} view */
function absence(target, snapshot, { name, needs }) {
  if (lacksView(snapshot, name)) return `A ${dumpOf(snapshot)?.name} does not hold this`;
  return !target.runtime && (needs === 'heap' || needs === 'graph' || name === 'gc')
    ? 'This is not a .NET process'
    : null;
}

/** @param {TargetScope} scope @param {Selection} selection @param {View | undefined} view */
function content(scope, { currentId, baselineId }, view) {
  if (!view) return empty('There is no such view', 'Choose one of the tabs above.');
  const absent = absence(
    scope.target,
    scope.snapshots.find(({ id }) => id === currentId),
    view,
  );
  if (absent) return empty(absent, 'The tabs above show all that is known of it.');
  if (view.needs === 'target') return view.draw(scope);
  if (!currentId) {
    if (scope.target.state !== 'running')
      return empty('No snapshots', 'The process ended before one was taken. Its timeline is above.');
    return empty(
      'No snapshot yet',
      'Press Take snapshot to see what the memory holds.',
      html`<div class="line">${leakHuntButton(scope)}${snapshotButton(scope)}</div>`,
    );
  }
  return loaded(
    load(withParams(path`/snapshots/${currentId}`, { baseline: baselineId })),
    (/** @type {Api.Summary} */ current) => {
      if (view.needs !== 'snapshot' && current.live_bytes == null) {
        const reasons = [...new Set(lackingParts(current).map((part) => format.sentence(part.reason)))].join(' ');
        return empty(
          'This snapshot has no managed heap',
          reasons || 'Choose another snapshot, or take a new one.',
          snapshotButton(scope),
        );
      }
      if (view.needs === 'graph' && !current.has_graph) {
        return empty(
          'This snapshot has no object graph',
          'Old snapshots lose theirs to save disk space, unless they have a name. Choose a later snapshot, or take a new one.',
          snapshotButton(scope),
        );
      }
      const both = snapshotScope(scope, current);
      const gap = baselineGap(both, view);
      return html`${gap ? notice('info', `No changes are shown, since the baseline ${gap}.`) : nothing}
        ${view.draw(comparableScope(both, view))}`;
    },
  );
}

/** @param {TargetScope} scope @param {Api.Summary} current @returns {Scope} */
function snapshotScope(scope, current) {
  const { baseline } = current;
  const { from, to, span } = scope.params;
  const place = { current: current.id, baseline: baseline?.id ?? NO_BASELINE, from, to, span };
  /** @type {Scope['api']} */
  const api = (resource, params = {}) => withParams(path`/snapshots/${current.id}` + resource, params);
  return {
    ...scope,
    current,
    baseline,
    api,
    here: (changes) => hrefWith({ ...place, at: null, ...changes }),
    compared: (resource, params) => api(resource, { ...params, baseline: baseline?.id }),
    href: (view, params) => formatRoute(['targets', scope.target.id, ...view.split('/')], { ...place, ...params }),
  };
}
