// Any snapshot can be the baseline, but not every one has something to compare in every view.
import { dumpOf, lacksView } from './dumps.js';

const OF_THE_BASELINES_GRAPH = ['waste', 'async'];
const OF_A_FULL_READ = ['waste', 'async', 'threads'];

/** Why the baseline has no figures for a view, or null. @param {Pick<Scope, 'current' | 'baseline'>} scope @param {Pick<View, 'name' | 'needs'>} view */
export function baselineGap({ current, baseline }, { name, needs }) {
  if (!baseline) return null;
  if (lacksView(baseline, name)) return `is a ${dumpOf(baseline)?.name}, which does not hold this`;
  if (needs !== 'snapshot' && baseline.live_bytes == null) return 'has no managed heap';
  if (OF_THE_BASELINES_GRAPH.includes(name) && !baseline.has_graph) return 'has lost its object graph';
  if (OF_A_FULL_READ.includes(name) && baseline.capture.method === 'events')
    return 'was taken by events, which do not tell this';
  const later = baseline.target === current.target && baseline.number > current.number;
  return name === 'allocations' && later ? 'is the later of the two snapshots' : null;
}

/** The scope to draw a view in. Its links keep the baseline, even where its figures cannot. @param {Scope} scope @param {Pick<View, 'name' | 'needs'>} view @returns {Scope} */
export const comparableScope = (scope, view) =>
  baselineGap(scope, view) ? { ...scope, baseline: undefined, compared: scope.api } : scope;
