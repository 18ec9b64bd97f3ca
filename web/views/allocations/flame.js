import { searchBox, segmented } from '../../components/controls.js';
import { loaded } from '../../components/feedback.js';
import { card } from '../../components/figures.js';
import { icicle, trailOf } from '../../components/icicle.js';
import { html, nothing } from '../../components/lit.js';
import * as format from '../../lib/format.js';
import { flameTree, layOutIcicle, matchedValue } from '../../lib/icicle-layout.js';
import { colourOfName } from '../../lib/palette.js';
import { sourceLocation } from '../../lib/stack-text.js';
import { load } from '../../state/api.js';
import { setParams } from '../../state/router.js';

const LIMITS = { depth: 200, draw: 0.003, open: 0 };

/** @param {Api.FlameNode[]} nodes @param {Scope} scope */
function graph(nodes, scope) {
  const { params } = scope;
  const measure = params.measure === 'count' ? 'count' : 'bytes';
  const tree = flameTree(nodes, measure);
  if (!tree.total)
    return html`<p class="muted">No allocations match. Clear the filters above, or choose an earlier baseline.</p>`;
  const search = params.search?.toLowerCase();
  const matches = (/** @type {number} */ index) => nodes[index].name.toLowerCase().includes(search ?? '');
  const describe = (/** @type {number | null} */ index) => {
    if (index === null)
      return {
        text: 'All',
        detail: format[measure](tree.total),
        tip: 'Zoom out to everything',
        colour: 'var(--series-9)',
      };
    const node = nodes[index];
    const figures = `${format.bytes(node.bytes)} in ${format.plural(node.count, 'object')}, ${format.percent(node[measure] / tree.total)}`;
    return {
      text: format.shortFunction(node.name),
      detail: format[measure](node[measure]),
      tip: [
        node.name,
        sourceLocation(node) || node.module,
        figures,
        node.samples == null ? '' : format.plural(node.samples, 'sample'),
      ]
        .filter(Boolean)
        .join('\n'),
      colour: colourOfName(node.module ?? ''),
      faded: !matches(index),
    };
  };
  const matched = search
    ? html`<p class="footnote">${format.percent(matchedValue(tree, matches) / tree.total)} is allocated under “${params.search}”.</p>`
    : nothing;
  return html`${matched}<div class="scroll tall">${icicle(scope, 'Flame graph', layOutIcicle(tree, trailOf(params), LIMITS), describe)}</div>`;
}

/** @param {Scope} scope @param {Params} chosen which allocations */
export function flameCard(scope, chosen) {
  const { params } = scope;
  const aside = html`<span class="footnote">Callers above, callees below, coloured by module. Press a box to zoom in.</span>
    <div class="end">
      ${searchBox('Search functions', params.search ?? '', (search) => setParams({ search }))}
      ${segmented(
        'Measure',
        [
          ['', 'Bytes'],
          ['count', 'Objects'],
        ],
        params.measure ?? '',
        (measure) => setParams({ measure }),
      )}
    </div>`;
  return card(
    'Flame graph',
    loaded(load(scope.compared('/allocations/flame', chosen)), ({ nodes }) => graph(nodes, scope)),
    { aside },
  );
}
