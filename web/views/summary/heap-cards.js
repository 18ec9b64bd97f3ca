import { loaded } from '../../components/feedback.js';
import { amount, card, delta, facts, pairedBars, size, stat, swatch, term } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { pie } from '../../components/pie.js';
import * as format from '../../lib/format.js';
import { explain } from '../../lib/glossary.js';
import { HEAPS, labelOf } from '../../lib/palette.js';
import { load } from '../../state/api.js';
import { typeLink } from '../classes.js';

const LARGEST_CLASSES = 9;

/** @param {Scope} scope */
export function liveObjectsCard({ current, baseline, href }, kind = 'third') {
  /** @type {(label: string, summary: Api.Summary, link: string) => unknown} */
  const figure = (label, summary, link) =>
    stat(label, html`<a href=${link}>${size(summary.live_bytes)}</a>`, html`${amount(summary.live_objects)} objects`);
  const now = figure('Now', current, href('classes'));
  const figures = baseline
    ? [
        baseline.target === current.target
          ? figure('Baseline', baseline, href('classes', { current: baseline.id, baseline: 'none' }))
          : stat('Baseline', size(baseline.live_bytes), html`${amount(baseline.live_objects)} objects`),
        now,
        stat(
          'Difference',
          html`<a href=${href('classes', { sort: '-change.bytes' })}>${delta(format.difference(current.live_bytes, baseline.live_bytes))}</a>`,
          `${format.signed(format.difference(current.live_objects, baseline.live_objects), format.count)} objects`,
        ),
      ]
    : [now];
  const body = html`<div class="stats">${figures}</div>
    ${facts([
      [term('stack_only', 'Held only by stacks'), size(current.stack_only_bytes)],
      [term('finalizer_queue', 'In the finalizer queue'), size(current.finalizer_queue_bytes)],
      [term('awaiting_finalization', 'Garbage with finalizers'), size(current.garbage_awaiting_finalization_bytes)],
    ])}
    <p class="footnote">${explain('live')}</p>`;
  return card('Live objects', body, { kind, aside: html`<a href=${href('classes')}>Classes</a>` });
}

/** @param {Scope} scope */
export function breakdownCard({ current: { breakdown }, baseline, href }) {
  if (!breakdown) return nothing;
  const slices = breakdown.slices.map(({ name, bytes }) => ({
    key: name,
    bytes,
    change: format.difference(bytes, baseline?.breakdown?.slices.find((slice) => slice.name === name)?.bytes),
    href: HEAPS.some((heap) => heap === name) ? href('classes', { generation: name }) : href('memory'),
  }));
  const body = html`${pie(slices, { compared: Boolean(baseline) })}
    <p class="footnote"><b>What the slices sum to.</b> ${breakdown.basis}</p>`;
  return card('.NET and unmanaged memory', body, { kind: 'half' });
}

/** @param {Scope} scope */
export function largestClassesCard(scope) {
  const chart = (/** @type {Api.List<Api.Type>} */ { items }) =>
    pairedBars(
      items.map((type) => ({
        label: typeLink(scope, type, format.shortLabel(type.name, type.label)),
        now: type.bytes,
        then: type.baseline?.bytes,
      })),
      Boolean(scope.baseline),
    );
  const body = loaded(load(scope.compared('/types', { sort: '-bytes', limit: LARGEST_CLASSES })), chart);
  return card('Largest classes', body, { kind: 'half', aside: html`<a href=${scope.href('classes')}>All classes</a>` });
}

/** @param {Scope} scope */
export function generationsCard({ current, href }) {
  const row = (/** @type {string} */ heap) => {
    const { live_bytes, garbage_bytes, free_bytes, size_bytes } = current.generations[heap];
    return html`<tr>
      <th scope="row">${swatch(heap)}<a href=${href('classes', { generation: heap })} data-tip=${explain(heap)}>${labelOf(heap)}</a></th>
      ${[live_bytes, garbage_bytes, free_bytes, size_bytes].map((bytes) => html`<td class="number wide">${size(bytes)}</td>`)}
    </tr>`;
  };
  const body = html`<table class="plain">
    <thead>
      <tr><td></td>${[term('live'), term('garbage'), term('free'), 'Size'].map((label) => html`<th class="number">${label}</th>`)}</tr>
    </thead>
    <tbody>${HEAPS.map(row)}</tbody>
  </table>`;
  return card('Generations', body, { kind: 'half' });
}
