import { countChangeColumn, countColumn, flagColumn, pathColumn, textColumn } from '../components/columns.js';
import { empty, notice } from '../components/feedback.js';
import { card, pairedBars, term } from '../components/figures.js';
import { html, nothing } from '../components/lit.js';
import { table } from '../components/table.js';
import * as format from '../lib/format.js';
import { explain } from '../lib/glossary.js';

/** @param {Api.Summary | undefined} summary */
const fromFiles = (summary) => format.difference(summary?.assemblies.count, summary?.assemblies.dynamic_count);

/** @param {Scope} scope */
export function assemblyChart({ current, baseline }) {
  const rows = [
    { label: 'In all', now: current.assemblies.count, then: baseline?.assemblies.count },
    { label: 'Loaded', now: fromFiles(current), then: fromFiles(baseline) },
    { label: term('dynamic'), now: current.assemblies.dynamic_count, then: baseline?.assemblies.dynamic_count },
  ];
  const { warning } = current.assemblies;
  return html`${pairedBars(rows, Boolean(baseline), format.count)}${warning ? notice('warning', warning) : nothing}`;
}

/** @param {Scope} scope */
export function assembliesView(scope) {
  return html`${card('Assemblies', assemblyChart(scope), { kind: 'long-labels' })}
  ${table({
    name: 'Assemblies',
    source: scope.compared('/assemblies'),
    sort: '-count',
    inUrl: true,
    filter: 'Filter assemblies',
    columns: [
      textColumn('name', 'Name', { fixed: true, width: 420 }),
      countColumn('count', 'Count', {
        width: 80,
        tip: 'Assemblies with the same name, path and load context share a row.',
      }),
      ...(scope.baseline ? [countChangeColumn('change.count', 'Change', { width: 88 })] : []),
      flagColumn('dynamic', 'Dynamic', { tip: explain('dynamic') }),
      flagColumn('collectible', 'Collectible', { tip: explain('collectible') }),
      textColumn('load_context', 'Load context', { width: 150, tip: explain('load_context') }),
      pathColumn('path', 'Path'),
    ],
    empty: empty('No assemblies are listed', 'This snapshot lacks them. Press Take snapshot for a new one.'),
  })}`;
}
