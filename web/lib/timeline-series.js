// Turns the API's timeline into the series of the chart.

const STACKED_HEAPS = /** @type {const} */ (['gen2', 'loh', 'poh', 'gen1', 'gen0']);

/** A limit this many times the peak would flatten the chart, so it is only named. */
const DISTANT_LIMIT = 4;

/** A sample with no figures in the middle of each gap, so that no line bridges it. @param {Api.Timeline} timeline */
function withBreaks({ samples, gaps }) {
  const breaks = gaps.map(({ from, to }) => ({ at: new Date((Date.parse(from) + Date.parse(to)) / 2).toISOString() }));
  const all = /** @type {Api.Timeline['samples']} */ ([...samples, ...breaks]);
  return all.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

/**
 * Each heap's points hold the top of its band in `y` and its own size in `bytes`. Unknown values are gaps.
 * @param {Api.Timeline} timeline
 */
export function timelineSeries(timeline) {
  const samples = withBreaks(timeline);
  const times = samples.map((sample) => Date.parse(sample.at));
  const floors = samples.map(() => 0);
  /** @param {string} name */
  const line = (name) =>
    samples.map((sample, i) => ({ x: times[i], y: sample[`${name}_bytes`] ?? null, bytes: sample[`${name}_bytes`] }));
  const heaps = STACKED_HEAPS.map((name) => ({
    name,
    points: line(name).map((point, i) => ({ ...point, y: point.y === null ? null : (floors[i] += point.y) })),
  }));
  const [resident, limitUsed, limit] = ['resident', 'limit_used', 'limit'].map(line);
  const peak = Math.max(0, ...floors, ...resident.map((point) => point.y ?? 0));
  const limitBytes = limit.findLast((point) => point.y !== null)?.y ?? null;
  const limitInView = limitBytes !== null && limitBytes <= peak * DISTANT_LIMIT;
  return {
    heaps,
    resident,
    limitBytes,
    limitInView,
    limitUsed: limitInView ? limitUsed : [],
    limit: limitInView ? limit : [],
  };
}

/** A round step in binary units that gives at most `ticks` intervals. @param {number} top @param {number} ticks */
export const byteStep = (top, ticks) => 2 ** Math.ceil(Math.log2(Math.max(top, 1024) / ticks));

const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400].map(
  (s) => s * 1000,
);

/** Round times between two moments. @param {number} from @param {number} to @param {number} most */
export function timeTicks(from, to, most) {
  const least = (to - from) / most;
  const step = TIME_STEPS.find((candidate) => candidate >= least) ?? Math.ceil(least / 86_400_000) * 86_400_000;
  const ticks = [];
  for (let tick = Math.ceil(from / step) * step; tick <= to; tick += step) ticks.push(tick);
  return ticks;
}
