// One class: who holds its instances, where they were allocated, and the instances themselves.
import { empty, loaded, notes } from '../../components/feedback.js';
import { amount, bar, card, delta, size, stat, term } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import * as format from '../../lib/format.js';
import { path } from '../../lib/url.js';
import { load } from '../../state/api.js';
import { hrefWith } from '../../state/router.js';
import { sitesCard } from '../allocations/sites.js';
import { classesHref } from '../classes.js';
import { classValuesCard } from '../values/class-values.js';
import { chain } from './chain.js';
import { instancesTable } from './instances.js';
import { objectHref, objectPanel } from './object.js';

const FIRST_PATHS = 5;
/** Smaller groups wait behind Show more. */
const NOTABLE_SHARE = 0.01;

/** @param {Scope} scope @param {Api.Type} type */
function heading(scope, type) {
  /** @type {(value: Figure, unit?: typeof format.bytes) => unknown} */
  const change = (value, unit) => scope.baseline && html`${delta(value, unit)} since the baseline`;
  return html`<section class="card heading">
    <div>
      <p class="footnote"><a href=${classesHref(scope)}>Classes</a> / ${type.module}</p>
      <h2 data-tip=${type.name}>${type.label}</h2>
    </div>
    <div class="stats">
      ${stat('Instances', amount(type.count), change(type.change?.count, format.count))}
      ${stat(term('base_size', 'Base size'), size(type.bytes), change(type.change?.bytes))}
      ${stat(term('total_size', 'Total size'), size(type.retained_bytes), change(type.change?.retained_bytes))}
    </div>
  </section>`;
}

/** @param {Scope} scope @param {Api.Type} type @param {Api.List<Api.PathGroup>} list */
function pathGroups(scope, type, { items: all, total, notes: remarks }) {
  const items = all.filter((one, i) => !i || scope.params.paths || one.bytes >= (type.bytes ?? 0) * NOTABLE_SHARE);
  const group = (/** @type {Api.PathGroup} */ one) => html`<li>
    <div>
      <b>${size(one.bytes)}</b> <span class="muted">${format.percent(format.share(one.bytes, type.bytes))}</span>
      ${bar(format.share(one.bytes, type.bytes), 'current')}
      ${one.example ? html`<a href=${objectHref(scope, one.example)} data-tip="Open one of them">${format.plural(one.count, 'object')}</a>` : 'Gone'}
      ${one.change ? delta(one.change.bytes) : nothing}
    </div>
    ${chain(one, (step) => one.example && step.type_id && scope.href('classes/class', { type: step.type_id }))}
  </li>`;
  if (!total) return empty('No live instances', 'Choose another class.');
  const more = html`<a href=${hrefWith({ paths: Math.min(all.length * 4, 10_000) })}>Show more (${format.plural(total - items.length, 'smaller group')})</a>`;
  return html`${notes(remarks)}<ol class="path-groups">${items.map(group)}</ol>${total > items.length ? more : nothing}`;
}

/** @param {Scope} scope */
export function classView(scope) {
  const { type: id, paths } = scope.params;
  if (!id)
    return empty('No class is chosen', html`Press a name in the <a href=${scope.href('classes')}>list of classes</a>.`);
  const resource = path`/types/${id}`;
  return loaded(load(scope.compared(resource, { retained: true })), (/** @type {Api.Type} */ type) => {
    const groups = loaded(
      load(
        scope[scope.baseline?.has_graph ? 'compared' : 'api'](`${resource}/paths`, {
          limit: Number(paths) || FIRST_PATHS,
        }),
      ),
      (list) => pathGroups(scope, type, list),
    );
    return html`${heading(scope, type)}
    ${card('Who holds it', groups, { aside: html`<span class="footnote">Instances by their shortest path from a root, largest group first</span>` })}
    ${classValuesCard(scope, type)} ${sitesCard(scope, resource)} ${instancesTable(scope, type, true)} ${objectPanel(scope)}`;
  });
}
