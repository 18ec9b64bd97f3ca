// One object, as a panel beside a list or as a page of its own.
import { callStack, copyStackButton } from '../../components/call-stack.js';
import { bytesColumn, textColumn } from '../../components/columns.js';
import { button } from '../../components/controls.js';
import { empty, loaded } from '../../components/feedback.js';
import { badge, card, category, clipped, facts, size, term, unknown } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';
import { explain } from '../../lib/glossary.js';
import { NO_BASELINE, snapshotName } from '../../lib/selection.js';
import { formatRoute, path, withParams } from '../../lib/url.js';
import { load } from '../../state/api.js';
import { recall, remember } from '../../state/place.js';
import { redraw } from '../../state/redraw.js';
import { hrefWith, navigate } from '../../state/router.js';
import { objectValuesCard } from '../values/object-values.js';
import { chain } from './chain.js';

/** Opens an object in the present view. @param {Scope} scope @param {string} id @param {string} [snapshot] `baseline` for one of the baseline's */
export const objectHref = (scope, id, snapshot) => scope.here({ object: id, in: snapshot ?? null });

/** @param {Scope} scope */
const snapshotOf = ({ params, current, baseline }) => (params.in && baseline ? baseline : current);

/** A view of the snapshot that the object is in. @param {Scope} scope @param {string} view @param {Params} params */
function viewHref(scope, view, params) {
  const { id, target } = snapshotOf(scope);
  return id === scope.current.id
    ? scope.href(view, params)
    : formatRoute(['targets', target, ...view.split('/')], { current: id, baseline: NO_BASELINE, ...params });
}

/** @param {Scope} scope @param {Api.Reference} reference */
const referenceLink = (scope, { id, type, label }) =>
  html`<a href=${objectHref(scope, id, scope.params.in)} data-tip=${type}>${format.shortLabel(type, label)}</a>`;

/** @param {Scope} scope @param {string} name @param {string} source */
const referencesTable = (scope, name, source) =>
  table({
    name,
    source,
    sort: '-retained_bytes',
    pageSize: 25,
    filter: 'Filter references',
    tools: html`<h2>${name}</h2>`,
    columns: [
      textColumn('type', 'Type', { fixed: true, cell: (row) => referenceLink(scope, row) }),
      textColumn('field', 'Field'),
      bytesColumn('retained_bytes', 'Total size', { tip: explain('total_size') }),
    ],
    empty: nothing,
  });

/** @type {{ roots: Api.Path['root'][], root_count: number }} */
const NO_ROOTS = { roots: [], root_count: 0 };

/** @param {Scope} scope @param {Api.HeapObject} object @param {'outgoing' | 'incoming'} direction */
function referencesCard(scope, object, direction) {
  const [title, first, total, roots] =
    direction === 'outgoing'
      ? ['Refers to', object.references, object.reference_count, NO_ROOTS]
      : ['Referred to by', object.referrers, object.referrer_count, object];
  const source = withParams(path`/snapshots/${snapshotOf(scope).id}/objects/${object.id}/references`, { direction });
  if (total > first.length && recall('ofView', source, false))
    return html`<div>${referencesTable(scope, title, source)}</div>`;
  const showAll = () => {
    remember('ofView', source, true);
    redraw();
  };
  const row = (/** @type {Api.Reference} */ one) => html`<tr>
    <th scope="row">${referenceLink(scope, one)}</th>
    <td class="field-name">${one.field ? html`<code>${clipped(one.field)}</code>` : nothing}</td>
    <td class="number">${size(one.retained_bytes)}</td>
  </tr>`;
  const body = html`<div class="scroll" role="group" aria-label="${title}, scrollable" tabindex="0"><table class="plain">
    <thead><tr><th>Type</th><th>Field</th><th class="number">${term('total_size', 'Total size')}</th></tr></thead>
    <tbody>${roots.roots.map(({ label }) => html`<tr><th scope="row" colspan="3">${label}</th></tr>`)}${first.map(row)}</tbody>
  </table></div>`;
  const count = html`<span class="muted">${total > first.length ? `${format.count(first.length)} of ` : ''}${format.plural(total, 'object')}${roots.root_count ? ` and ${format.plural(roots.root_count, 'root')}` : ''}</span>`;
  const all = total > first.length ? button('Show all', showAll, { kind: 'quiet link' }) : nothing;
  return card(title, first.length || roots.root_count ? body : nothing, { kind: 'half', aside: [count, all] });
}

/** @param {Scope} scope @param {Api.HeapObject} object */
function stackCard(scope, { allocation_stack: frames, type_id }) {
  if (frames)
    return card('Call Stack', callStack(frames), {
      aside: html`<div class="end">${copyStackButton(frames)}</div>`,
    });
  const advice = html`<p class="muted">
    This object has no recorded stack: it was allocated outside an allocations recording, or was not in its sample.
    <a href=${viewHref(scope, 'classes/class', { type: type_id, has_stack: true })}>Show the instances that have one</a>.
  </p>`;
  return card('Call Stack', advice);
}

/** @param {Scope} scope @param {Api.HeapObject} object */
function details(scope, object) {
  const { dominator } = object;
  /** @type {[unknown, unknown]} */
  const owner = [
    term('dominator', 'Kept alive by'),
    dominator && html`<a href=${objectHref(scope, dominator.id, scope.params.in)}>${dominator.label}</a>`,
  ];
  /** @type {[unknown, unknown]} */
  const fill = [
    'Count',
    `${format.count(object.count)}${object.capacity == null ? '' : `, with room for ${format.count(object.capacity)}`}`,
  ];
  const about = facts([
    ['Type', html`<a href=${viewHref(scope, 'classes/class', { type: object.type_id })}>${object.label}</a>`],
    ['Address', html`<code>${clipped(object.address)}</code>`],
    [
      'Heap',
      html`${object.generation ? category(object.generation) : unknown()} ${object.pinned ? badge('Pinned', 'warning') : nothing} ${object.live ? nothing : badge('Garbage', '', explain('garbage'))}`,
    ],
    [term('base_size', 'Base size'), size(object.bytes)],
    [term('total_size', 'Total size'), size(object.retained_bytes)],
    ...(object.count == null ? [] : [fill]),
    ...(dominator ? [owner] : []),
  ]);
  const route = object.path
    ? chain(object.path, (step) => (step.id ? objectHref(scope, step.id, scope.params.in) : null))
    : html`<p class="muted">No root reaches it.</p>`;
  return html`<div class="grid">
    ${card('About', about, { kind: 'half' })} ${card('Path from a root', route, { kind: 'half' })}
    ${objectValuesCard(scope, snapshotOf(scope), object.id, (id) => objectHref(scope, id, scope.params.in))} ${stackCard(scope, object)}
    ${referencesCard(scope, object, 'outgoing')} ${referencesCard(scope, object, 'incoming')}
  </div>`;
}

/** @param {Scope} scope @param {string} id */
const loadedObject = (scope, id) =>
  loaded(load(path`/snapshots/${snapshotOf(scope).id}/objects/${id}`), (object) => details(scope, object));

/** Takes the keyboard's focus as it opens, and gives it back as it closes. */
class Panel extends HTMLElement {
  /** @type {Element | null} */
  #opener = null;

  connectedCallback() {
    this.#opener = document.activeElement;
    this.focus();
  }

  disconnectedCallback() {
    if (this.#opener instanceof HTMLElement) this.#opener.focus({ preventScroll: true });
  }
}
customElements.define('hw-panel', Panel);

/** The object that the address names, if any. @param {Scope} scope */
export function objectPanel(scope) {
  const { object: id, in: inBaseline } = scope.params;
  if (!id) return nothing;
  const close = () => navigate(hrefWith({ object: null, in: null }));
  return html`<hw-panel class="panel stack" role="dialog" aria-label="Object" tabindex="-1" @keydown=${(/** @type {KeyboardEvent} */ event) => event.key === 'Escape' && close()}>
    <div class="line">
      <h2>Object in ${snapshotName(snapshotOf(scope))}</h2>
      ${inBaseline ? badge('From the baseline', 'info') : nothing}
      <div class="end"><a href=${viewHref(scope, 'classes/object', { object: id })}>Open as a page</a>${button('Close', close, { icon: 'close', iconOnly: true, kind: 'quiet' })}</div>
    </div>
    ${loadedObject(scope, id)}
  </hw-panel>`;
}

/** @param {Scope} scope */
export function objectView(scope) {
  const { object: id } = scope.params;
  return id
    ? loadedObject(scope, id)
    : empty(
        'No object is chosen',
        html`Open a <a href=${scope.href('classes')}>class</a>, and press one of its instances.`,
      );
}
