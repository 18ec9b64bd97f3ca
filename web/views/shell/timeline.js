import { button, segmented } from '../../components/controls.js';
import { csvButton } from '../../components/csv-button.js';
import { loaded } from '../../components/feedback.js';
import { swatch, term } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { timelineChart } from '../../components/timeline-chart.js';
import * as format from '../../lib/format.js';
import { timelineSeries } from '../../lib/timeline-series.js';
import { path, withParams } from '../../lib/url.js';
import { load } from '../../state/api.js';
import { LIVE, withSnapshots } from '../../state/live.js';
import { preference, setPreference } from '../../state/preferences.js';
import { hrefWith, navigate } from '../../state/router.js';
import { showBaseline, showSnapshot } from '../../state/selection.js';

const MOST_POINTS = 10_000;

/** @type {[string, string][]} */
const SPANS = [
  ['5m', '5 min'],
  ['1h', '1 h'],
  ['24h', '24 h'],
  ['', 'All'],
];

/** @param {number} from @param {number} to */
function zoom(from, to) {
  const [start, end] = [from, Math.max(to, from + 5000)].map((moment) => new Date(moment).toISOString());
  navigate(hrefWith({ from: start, to: end, span: null }));
}

/** @param {string} span */
const showSpan = (span) => navigate(hrefWith({ span, from: null, to: null }));

/** The key to the chart, with the last figures in view. @param {Api.Timeline} data */
function legend(data) {
  const { heaps, resident, limitBytes, limitInView, limitUsed } = timelineSeries(data);
  const known = heaps.filter(({ points }) => points.some(({ y }) => y !== null));
  const line = (/** @type {string} */ key, /** @type {string} */ label) =>
    html`<span><span class="mark ${key}"></span>${term(key, label)}</span>`;
  return html`<div class="legend">
    ${line('resident', `Resident ${format.bytes(resident.at(-1)?.bytes)}`)}
    ${limitBytes === null ? nothing : line('limit', `Limit ${format.bytes(limitBytes)}${limitInView ? '' : ' (above the chart)'}`)}
    ${limitUsed.some(({ y }) => y !== null) ? line('limit_used', 'Used of it') : nothing}
    ${known.toSorted((a, b) => a.name.localeCompare(b.name)).map(({ name }) => html`<span>${swatch(name)}${term(name)}</span>`)}
    ${known.length ? line('gc', 'GC') : nothing}
  </div>`;
}

/** @param {TargetScope} scope @param {import('./target-page.js').Selection} selection */
export function timeline({ target, snapshots, params }, { currentId, baselineId }) {
  const open = preference('timeline', true);
  const running = target.state === 'running';
  const span = (running && params.span) || '';
  const range = { from: params.from ?? (span && `-${span}`), to: params.to };
  const refresh = running && !params.to ? { ...LIVE, ...withSnapshots(target) } : {};
  const source = withParams(path`/targets/${target.id}/timeline`, range);
  /** @type {Query<Api.Timeline>} */
  const query = load(source, refresh);
  /** @type {import('../../components/timeline-chart.js').TimelineProps['pick']} */
  const pick = ({ id }, asBaseline) => (asBaseline ? showBaseline(id) : showSnapshot(id));
  return html`<section class="card timeline" aria-label="Timeline">
    <header>
      <h2>Timeline</h2>
      ${query.data && legend(query.data)}
      <div class="end">
        ${params.from ? button('Reset zoom', () => showSpan(''), { kind: 'quiet link' }) : open ? html`<span class="footnote">Drag to zoom</span>` : nothing}
        ${running && open ? segmented('Time span', SPANS, params.from ? 'zoomed' : span, showSpan) : nothing}
        ${open ? csvButton(withParams(source, { points: MOST_POINTS }), 'Timeline', 'Save the timeline as CSV') : nothing}
        ${button(open ? 'Hide the timeline' : 'Show the timeline', () => setPreference('timeline', !open), { icon: open ? 'up' : 'down', iconOnly: true, kind: 'quiet' })}
      </div>
    </header>
    ${open ? loaded(query, (data) => timelineChart({ timeline: data, snapshots, currentId, baselineId, zoom, pick })) : nothing}
  </section>`;
}
