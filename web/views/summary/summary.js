import { notice } from '../../components/feedback.js';
import { card } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import * as format from '../../lib/format.js';
import { assemblyChart } from '../assemblies.js';
import { lohFigures, verdictBadge } from '../loh.js';
import { breakdownCard, generationsCard, largestClassesCard, liveObjectsCard } from './heap-cards.js';

/** What the snapshot lacks, each reason once. @param {Api.Summary} summary */
function gaps({ capture }) {
  const lacking = (capture.complete ? [] : (capture.parts ?? [])).filter((part) => part.state !== 'complete');
  return [...new Set(lacking.map((part) => part.reason))].map((reason) => {
    const names = lacking
      .filter((part) => part.reason === reason)
      .map((part) => `${part.name.replaceAll('_', ' ')} ${part.state}`);
    return notice('warning', html`<b>${format.words(names.join(', '))}.</b> ${reason}`);
  });
}

/** @param {Scope} scope */
function heapCards(scope) {
  const details = (/** @type {string} */ view) => html`<a href=${scope.href(view)}>Details</a>`;
  return [
    liveObjectsCard(scope),
    card('LOH fragmentation', lohFigures(scope), {
      kind: 'third',
      aside: html`${verdictBadge(scope.current.loh)}${details('summary/loh')}`,
    }),
    card('Assemblies', assemblyChart(scope), { kind: 'third', aside: details('assemblies') }),
    breakdownCard(scope),
    largestClassesCard(scope),
    generationsCard(scope),
  ];
}

/** @param {Scope} scope */
export function summaryView(scope) {
  return html`${gaps(scope.current)}
    <div class="grid">${scope.current.live_bytes == null ? nothing : heapCards(scope)}</div>`;
}
