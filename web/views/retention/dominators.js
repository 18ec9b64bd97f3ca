// The dominator tree, grouped by type: what keeps how much alive.
import { bytesChangeColumn, bytesColumn, countColumn, textColumn } from '../../components/columns.js';
import { segmented } from '../../components/controls.js';
import { empty, loaded } from '../../components/feedback.js';
import { amount, card, size } from '../../components/figures.js';
import { icicle, trailOf } from '../../components/icicle.js';
import { html, nothing } from '../../components/lit.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';
import { explain } from '../../lib/glossary.js';
import { layOutIcicle } from '../../lib/icicle-layout.js';
import { colourOfName } from '../../lib/palette.js';
import { load } from '../../state/api.js';
import { setParams } from '../../state/router.js';
import { typeLink } from '../classes.js';

const LIMITS = { depth: 7, draw: 0.003, open: 0.04 };

/** Red for growth and green for decline, deeper as more of the node is new or gone. @param {Figure} change @param {Figure} bytes */
function growthColour(change, bytes) {
  const share = Math.max(-1, Math.min(1, format.share(change, bytes) ?? 0));
  // A leak is often a few percent of its owner, so the scale is steepest near zero.
  const strength = Math.cbrt(Math.abs(share));
  return `color-mix(in srgb, var(${share > 0 ? '--series-6' : '--series-2'}) ${Math.round(strength * 100)}%, var(--series-9))`;
}

/** @param {Scope} scope @param {Api.Dominator | null} node @param {boolean} byGrowth */
function describe({ current, baseline }, node, byGrowth) {
  if (!node) {
    const change = format.difference(current.live_bytes, baseline?.live_bytes);
    return {
      text: 'All live objects',
      detail: `${format.bytes(current.live_bytes)}${change ? ` (${format.signed(change, format.bytes)})` : ''}`,
      tip: 'Zoom out to everything',
      colour: byGrowth ? growthColour(change, current.live_bytes) : 'var(--series-9)',
    };
  }
  const growth = baseline ? format.signed(node.change?.retained_bytes, format.bytes) : '';
  return {
    text: node.kind === 'type' ? format.shortLabel(node.name, node.label) : node.name,
    detail: `${format.bytes(node.retained_bytes)}${node.change?.retained_bytes ? ` (${growth})` : ''}`,
    tip: `${node.name}\n${node.kind === 'root' ? 'A root' : format.plural(node.count, 'object')}, ${format.bytes(node.retained_bytes)} in total${growth && `\n${growth} since the baseline`}`,
    colour: byGrowth ? growthColour(node.change?.retained_bytes, node.retained_bytes) : colourOfName(node.name),
  };
}

/** @param {Scope} scope */
export function dominatorsView(scope) {
  const { baseline, params } = scope;
  const level = (/** @type {Api.Text | undefined} */ parent) => scope.compared('/dominators', { parent });
  /** @type {import('../../lib/icicle-layout.js').Tree<Api.Dominator>} */
  const tree = {
    children: (node) => (node && !node.has_children ? [] : load(level(node?.id)).data?.items),
    id: (node) => node.id ?? '',
    value: (node) => node.retained_bytes ?? 0,
    total: scope.current.live_bytes ?? 0,
  };
  const byGrowth = Boolean(baseline) && params.colour !== 'type';
  const picture = loaded(load(level(null)), () =>
    icicle(scope, 'Dominator tree', layOutIcicle(tree, trailOf(params), LIMITS), (node) =>
      describe(scope, node, byGrowth),
    ),
  );
  const colours = segmented(
    'Colour by',
    [
      ['', 'Growth'],
      ['type', 'Type'],
    ],
    byGrowth ? '' : 'type',
    (colour) => setParams({ colour }),
  );
  const aside = html`<span class="footnote">Each box keeps those beneath it alive. Press one to zoom in.</span><div class="end">${baseline ? colours : nothing}</div>`;
  return html`${card('Dominator tree', picture, { aside })}
  ${table({
    name: 'Dominators',
    source: level(trailOf(params).at(-1)),
    sort: '-retained_bytes',
    pageSize: 25,
    inUrl: true,
    filter: 'Filter this level',
    key: (row) => row.id ?? row.name,
    children: (row) => (row.id && row.has_children ? level(row.id) : null),
    columns: [
      textColumn('name', 'Root or class', {
        fixed: true,
        cell: (row) =>
          typeLink(
            scope,
            { id: row.type_id, name: row.name, label: row.label },
            row.kind === 'type' ? undefined : row.name,
          ),
      }),
      countColumn('count', 'Count', { cell: (row) => (row.kind === 'root' ? nothing : amount(row.count)) }),
      bytesColumn('bytes', 'Base size', {
        tip: explain('base_size'),
        cell: (row) => (row.kind === 'root' ? nothing : size(row.bytes)),
      }),
      bytesColumn('retained_bytes', 'Total size', { tip: explain('total_size') }),
      ...(baseline ? [bytesChangeColumn('change.retained_bytes', 'Total change', { width: 120 })] : []),
    ],
    empty: empty('These objects keep nothing else alive', 'Press a box higher up to zoom out.'),
  })}`;
}
