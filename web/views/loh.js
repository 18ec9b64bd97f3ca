// Fragmentation of the large object heap: the Summary's card, and the list of holes behind it.
import { addressColumn, bytesColumn, textColumn } from '../components/columns.js';
import { empty, loaded } from '../components/feedback.js';
import { amount, badge, card, facts, size, swatch, term } from '../components/figures.js';
import { html, nothing, svg } from '../components/lit.js';
import { table } from '../components/table.js';
import * as format from '../lib/format.js';
import { load } from '../state/api.js';

const STRIP_HOLES = 2000;

/** @type {Record<string, [string, string]>} */
const VERDICTS = {
  none: ['Not fragmented', 'good'],
  possible: ['Possibly fragmented', 'warning'],
  severe: ['Severely fragmented', 'critical'],
};

/** @param {Api.Summary['loh']} loh */
export const verdictBadge = ({ verdict }) =>
  badge(...(VERDICTS[verdict ?? ''] ?? [verdict ? format.words(verdict) : 'Unknown', '']));

/** @param {Api.LohFragment} hole @param {Api.Summary['loh']} loh */
const unusable = (hole, loh) => hole.size_bytes < (loh.threshold_bytes ?? 0);

/** The heap from end to end, with its holes. @param {Scope} scope */
function strip({ api, current: { loh } }) {
  const { size_bytes: total } = loh;
  if (!total || loh.fragment_count == null) return nothing;
  const hole = (/** @type {Api.LohFragment} */ one) =>
    svg`<rect class=${unusable(one, loh) ? 'unusable' : ''} x="${(one.offset_bytes / total) * 100}%" width="${(one.size_bytes / total) * 100}%" height="100%"
      data-tip="${format.bytes(one.size_bytes)} free at ${one.address}" />`;
  return loaded(
    load(api('/loh-fragments', { sort: '-size_bytes', limit: STRIP_HOLES })),
    (
      /** @type {Api.List<Api.LohFragment>} */ list,
    ) => html`<svg class="strip" role="img" aria-label="The large object heap and its holes">${list.items.map(hole)}</svg>
      <div class="legend">
        <span>${swatch('loh')}Objects</span><span>${swatch('unused')}Free</span><span>${swatch('unusable')}Unusable</span>
        <span class="end">${list.total > STRIP_HOLES ? `Largest ${format.count(STRIP_HOLES)} holes in ` : ''}${format.bytes(total)}</span>
      </div>`,
  );
}

/** @param {Scope} scope @param {boolean} brief a remedy takes the place of the reason, which becomes a tooltip */
export function lohFigures(scope, brief) {
  const { loh } = scope.current;
  const withShare = (/** @type {Figure} */ bytes) =>
    html`${size(bytes)}${loh.size_bytes ? html` <span class="muted">(${format.percent(format.share(bytes, loh.size_bytes))})</span>` : nothing}`;
  return html`${strip(scope)}
    ${facts([
      [
        term('fragment', 'Fragments'),
        html`${amount(loh.fragment_count)}<span class="muted">, the largest</span> ${size(loh.largest_fragment_bytes)}`,
      ],
      ['Free in fragments', withShare(loh.fragment_bytes)],
      [term('unusable'), withShare(loh.unusable_bytes)],
    ])}
    <p class="footnote">${brief && loh.remedy ? html`${loh.remedy} ${term('verdict', 'Why this verdict?', loh.verdict_reason)}` : html`${loh.verdict_reason} ${loh.remedy}`}</p>`;
}

/** @param {Scope} scope */
export function lohView(scope) {
  const { loh } = scope.current;
  const classes = html`<a href=${scope.href('classes', { generation: 'loh' })}>Classes in the LOH</a>`;
  const fit = (/** @type {Api.LohFragment} */ row) =>
    unusable(row, loh)
      ? html`${swatch('unusable')}Too small for any large object`
      : html`${swatch('unused')}Can be reused`;
  return html`${card('LOH fragmentation', lohFigures(scope, false), { aside: html`${verdictBadge(loh)}${classes}` })}
  ${table({
    name: 'LOH fragments',
    tools: html`<h2>Fragments</h2>`,
    source: scope.api('/loh-fragments'),
    sort: '-size_bytes',
    inUrl: true,
    columns: [
      addressColumn('address', 'Address', { fixed: true, width: 160 }),
      bytesColumn('size_bytes', 'Size'),
      textColumn('use', 'Use', { sort: false, cell: fit }),
    ],
    empty: empty('The large object heap has no holes', 'There is nothing to do here.'),
  })}`;
}
