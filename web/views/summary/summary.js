import { notice } from '../../components/feedback.js';
import { card } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { pie } from '../../components/pie.js';
import { prose } from '../../components/prose.js';
import { comparableScope } from '../../lib/baselines.js';
import { dumpOf, lacksView } from '../../lib/dumps.js';
import * as format from '../../lib/format.js';
import { lackingParts } from '../../lib/selection.js';
import { assemblyChart } from '../assemblies.js';
import { lohFigures, verdictBadge } from '../loh.js';
import { unmanagedCard } from '../unmanaged.js';
import { findings } from './findings.js';
import { breakdownCard, generationsCard, largestClassesCard, liveObjectsCard } from './heap-cards.js';
import { resourcesCard } from './resources.js';

/** What the snapshot lacks, each reason once. @param {Api.Summary} summary */
function gaps(summary) {
  const lacking = lackingParts(summary);
  return [...new Set(lacking.map((part) => part.reason))].map((reason) => {
    const names = lacking
      .filter((part) => part.reason === reason)
      .map((part) => `${part.name.replaceAll('_', ' ')} ${part.state}`);
    return notice('warning', html`<b>${format.words(names.join(', '))}.</b> ${prose(format.sentence(reason))}`);
  });
}

/** Stands in for the heap's cards in a snapshot without one. @param {Scope} scope */
function categoriesCard({ current, baseline, href }) {
  const slices = current.memory.categories.map(({ category, resident_bytes: bytes }) => ({
    key: category,
    bytes,
    change: format.difference(
      bytes,
      baseline?.memory.categories.find((row) => row.category === category)?.resident_bytes,
    ),
    href: href('memory', { category }),
  }));
  return card('Memory by category', pie(slices, { resident: true, compared: Boolean(baseline) }), {
    kind: 'half',
    aside: html`<a href=${href('memory')}>Details</a>`,
  });
}

/** @param {Scope} scope */
function heapCards(scope) {
  const details = (/** @type {string} */ view) => html`<a href=${scope.href(view)}>Details</a>`;
  const largest = largestClassesCard(comparableScope(scope, { name: 'classes', needs: 'heap' }));
  if (lacksView(scope.current, 'summary/loh')) return [liveObjectsCard(scope, 'half'), largest];
  return [
    liveObjectsCard(scope),
    card('LOH fragmentation', lohFigures(scope, true), {
      kind: 'third',
      aside: html`${verdictBadge(scope.current.loh)}${details('summary/loh')}`,
    }),
    card('Assemblies', assemblyChart(scope), { kind: 'third', aside: details('assemblies') }),
    breakdownCard(scope),
    largest,
    generationsCard(scope),
  ];
}

/** @param {Scope} scope */
export function summaryView(scope) {
  const dump = dumpOf(scope.current);
  return html`${gaps(scope.current)} ${findings(scope)}
    <div class="grid">${scope.current.live_bytes == null ? categoriesCard(scope) : heapCards(scope)}${dump ? nothing : unmanagedCard(comparableScope(scope, { name: 'unmanaged', needs: 'snapshot' }))}${resourcesCard(scope)}</div>
    ${dump ? html`<p class="footnote">This was read from a ${dump.name}. What only a running process can tell, such as its resident memory, is left out.</p>` : nothing}`;
}
