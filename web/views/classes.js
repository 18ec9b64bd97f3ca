import {
  bytesChangeColumn,
  bytesColumn,
  countChangeColumn,
  countColumn,
  numberColumn,
  textColumn,
} from '../components/columns.js';
import { segmented } from '../components/controls.js';
import { empty } from '../components/feedback.js';
import { bar, clipped, size, typeName } from '../components/figures.js';
import { html, nothing } from '../components/lit.js';
import { table } from '../components/table.js';
import * as format from '../lib/format.js';
import { explain } from '../lib/glossary.js';
import { HEAPS, labelOf } from '../lib/palette.js';
import { recall, remember } from '../state/place.js';
import { setParams } from '../state/router.js';

/** A class that is gone has no page. @param {Scope} scope @param {Pick<Api.Type, 'id' | 'name' | 'label'>} type */
export function typeLink({ href }, { id, name, label = name }, shown = /** @type {unknown} */ (typeName(label))) {
  // A screen reader would take the pieces of a type's name for words.
  const spoken = Array.isArray(shown) ? label : nothing;
  return id
    ? html`<a href=${href('classes/class', { type: id })} data-tip=${name} aria-label=${spoken}>${shown}</a>`
    : clipped(name, shown);
}

/** @param {Api.Type} type */
export const typeKey = ({ module, name }) => `${module} ${name}`;

/** @param {Api.List<Api.Type>} list */
export const typeTotals = ({ totals }) =>
  html`${format.plural(totals?.count, 'object')}, <span data-total>${size(totals?.bytes)}</span>`;

/** The list of classes as the reader left it. @param {Scope} scope */
export const classesHref = ({ href, target }) => href('classes', recall('ofVisit', `classes of ${target.id}`, {}));

/** @param {Scope} scope */
export function classesView(scope) {
  const { filter, sort, page } = scope.params;
  const generation = scope.params.generation ?? '';
  remember('ofVisit', `classes of ${scope.target.id}`, { filter, sort, page, generation });
  /** @type {[string, string][]} */
  const heaps = HEAPS.map((heap) => [heap, labelOf(heap)]);
  const shareCell = (/** @type {Api.Type} */ { bytes_percent }) => {
    const share = format.share(bytes_percent, 100);
    return html`<span class="share">${bar(share, generation || 'current')}${format.percent(share)}</span>`;
  };
  const changes = [
    countChangeColumn('change.count', 'Count change', { width: 120 }),
    bytesChangeColumn('change.bytes', 'Size change'),
  ];
  return table({
    name: 'Classes',
    source: scope.compared('/types', { generation }),
    sort: '-bytes',
    inUrl: true,
    filter: 'Filter classes',
    key: typeKey,
    tools:
      scope.current.capture.method === 'gcdump'
        ? null
        : segmented('Heap', [['', 'All heaps'], ...heaps], generation, (value) =>
            setParams({ generation: value, page: null }),
          ),
    columns: [
      textColumn('name', 'Class', { fixed: true, cell: (row) => typeLink(scope, row) }),
      textColumn('module', 'Assembly', { width: 220, optional: true }),
      countColumn('count', 'Count'),
      bytesColumn('bytes', 'Size', { tip: explain('base_size') }),
      numberColumn('bytes_percent', 'Share', {
        width: 150,
        sort: 'bytes',
        tip: 'Of the live bytes in the chosen heaps, whatever the filter.',
        cell: shareCell,
      }),
      ...(scope.baseline ? changes : []),
    ],
    summary: typeTotals,
    empty: empty('No live objects here', 'Choose another heap above.'),
  });
}
