import { button, segmented } from '../../components/controls.js';
import { csvButton } from '../../components/csv-button.js';
import { loaded } from '../../components/feedback.js';
import { swatch, term } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { timelineChart } from '../../components/timeline-chart.js';
import * as format from '../../lib/format.js';
import { LEAST_SPAN_MS, rangeAfterKey } from '../../lib/time-range.js';
import { timelineSeries } from '../../lib/timeline-series.js';
import { path, withParams } from '../../lib/url.js';
import { load } from '../../state/api.js';
import { LIVE, withSnapshots } from '../../state/live.js';
import { preference, setPreference } from '../../state/preferences.js';
import { hrefWith, navigate, setParams } from '../../state/router.js';
import { showBaseline, showSnapshot } from '../../state/selection.js';

const MOST_POINTS = 10_000;
/** As in styles/phone.css. There the chart would push the findings off the first screen. */
const PHONE = matchMedia('(max-width: 760px)');

/** @type {[string, string][]} */
const SPANS = [
  ['5m', '5 min'],
  ['1h', '1 h'],
  ['24h', '24 h'],
  ['', 'All'],
];

/** @param {number} from @param {number} to */
function rangeParams(from, to) {
  const [start, end] = [from, Math.max(to, from + LEAST_SPAN_MS)].map((moment) => new Date(moment).toISOString());
  return { from: start, to: end, span: null };
}

/** @param {number} from @param {number} to */
const zoom = (from, to) => navigate(hrefWith(rangeParams(from, to)));

/** The address runs ahead of the answer, so quick keys add up. @param {KeyboardEvent} event @param {TargetScope} scope @param {Api.Timeline} [data] */
function zoomByKey(event, { target, params }, data) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const shown = { from: Date.parse(params.from ?? data?.from ?? ''), to: Date.parse(params.to ?? data?.to ?? '') };
  const whole = {
    from: params.from || params.span ? Date.parse(target.started_at ?? '') || 0 : shown.from,
    to: target.ended_at ? Date.parse(target.ended_at) : Math.max(Date.now(), shown.to),
  };
  const range = shown.from < shown.to && rangeAfterKey(event.key, shown, whole);
  if (!range) return;
  event.preventDefault();
  setParams(range === whole ? { from: null, to: null, span: null } : rangeParams(range.from, range.to));
}

/** @param {string} span */
const showSpan = (span) => navigate(hrefWith({ span, from: null, to: null }));

/** The key to the chart, with the last figures in view. @param {Api.Timeline} data @param {boolean} open without the chart, only figures are of use */
function legend(data, open) {
  const { heaps, resident, limitBytes, limitInView, limitUsed } = timelineSeries(data);
  const known = heaps.filter(({ points }) => open && points.some(({ y }) => y !== null));
  const line = (/** @type {string} */ key, /** @type {string} */ label) =>
    html`<span><span class="mark ${key}"></span>${term(key, label)}</span>`;
  return html`<div class="legend">
    ${line('resident', `Resident ${format.bytes(resident.at(-1)?.bytes)}`)}
    ${limitBytes === null ? nothing : line('limit', `Limit ${format.bytes(limitBytes)}${limitInView || !open ? '' : ' (above the chart)'}`)}
    ${open && limitUsed.some(({ y }) => y !== null) ? line('limit_used', 'Used of it') : nothing}
    ${known.toSorted((a, b) => a.name.localeCompare(b.name)).map(({ name }) => html`<span>${swatch(name)}${term(name)}</span>`)}
    ${known.length ? line('gc', 'GC') : nothing}
    ${open && data.gcs.some(({ induced }) => induced) ? line('forced_gc', 'Forced') : nothing}
  </div>`;
}

/** @param {TargetScope} scope @param {import('./target-page.js').Selection} selection */
export function timeline(scope, { currentId, baselineId }) {
  const { target, snapshots, params } = scope;
  const open = preference('timeline', !PHONE.matches);
  const running = target.state === 'running';
  const span = (running && params.span) || '';
  const range = { from: params.from ?? (span && `-${span}`), to: params.to };
  const refresh = running && !params.to ? { ...LIVE, ...withSnapshots(target) } : {};
  const source = withParams(path`/targets/${target.id}/timeline`, range);
  /** @type {Query<Api.Timeline>} */
  const query = load(source, refresh);
  /** @type {import('../../components/timeline-chart.js').TimelineProps['pick']} */
  const pick = ({ id }, asBaseline) => (asBaseline ? showBaseline(id) : showSnapshot(id));
  const chart = () => html`<div
    class="chart"
    role="group"
    tabindex="0"
    aria-label="Time range: plus and minus zoom, and the arrows move"
    @keydown=${(/** @type {KeyboardEvent} */ event) => zoomByKey(event, scope, query.data)}
  >
    ${loaded(query, (data) => timelineChart({ timeline: data, snapshots, currentId, baselineId, zoom, pick }))}
  </div>`;
  return html`<section class="card timeline" aria-label="Timeline">
    <header>
      <h2>Timeline</h2>
      ${query.data && legend(query.data, open)}
      <div class="end">
        <span class="footnote for-keys">+ and − zoom, ← and → move</span>
        ${params.from ? button('Reset zoom', () => showSpan(''), { kind: 'quiet link' }) : open ? html`<span class="footnote for-pointer">Drag to zoom</span>` : nothing}
        ${running && open ? segmented('Time span', SPANS, params.from ? 'zoomed' : span, showSpan) : nothing}
        ${open ? csvButton(withParams(source, { points: MOST_POINTS }), 'Timeline', 'Save the timeline as CSV') : nothing}
        ${button(open ? 'Hide the timeline' : 'Show the timeline', () => setPreference('timeline', !open), { icon: open ? 'up' : 'down', iconOnly: true, kind: 'quiet' })}
      </div>
    </header>
    ${open ? chart() : nothing}
  </section>`;
}
