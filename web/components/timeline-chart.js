// The timeline's canvas: Chart.js draws the series, and a plugin adds the GC ticks and the snapshots.
import * as format from '../lib/format.js';
import { colourOf, labelOf } from '../lib/palette.js';
import { snapshotLabel, snapshotName } from '../lib/selection.js';
import { byteStep, timelineSeries, timeTicks } from '../lib/timeline-series.js';
import { resolveColour, theme } from '../state/theme.js';
import { html } from './lit.js';
import { besidePointer, hideTip, showTip } from './tooltip.js';
import { Widget } from './widget.js';

const MARKER_LANE = 22;
const MARKER_REACH = 7;
const FONT = { family: 'Inter, system-ui, sans-serif', size: 11 };

/**
 * @typedef {object} TimelineProps
 * @property {Api.Timeline} timeline
 * @property {Api.Snapshot[]} snapshots
 * @property {string | undefined} currentId
 * @property {string | undefined} baselineId
 * @property {(from: number, to: number) => void} zoom
 * @property {(snapshot: Api.Snapshot, asBaseline: boolean) => void} pick
 *
 * @typedef {import('chart.js').Chart<'line', any>} LineChart
 */

/** @param {ReturnType<typeof timelineSeries>} series */
function datasets(series) {
  /** @type {(label: string, data: unknown[], colour: string, style: object) => any} */
  const dataset = (label, data, colour, style) => {
    const resolved = resolveColour(colour);
    return { label, data, borderColor: resolved, backgroundColor: resolved, borderWidth: 1.5, ...style };
  };
  return [
    dataset('Resident', series.resident, 'var(--text)', {}),
    dataset('Counted against the limit', series.limitUsed, 'var(--muted)', { borderDash: [2, 2] }),
    dataset('Limit', series.limit, 'var(--critical)', { borderDash: [5, 4] }),
    ...series.heaps.map(({ name, points }, i) =>
      dataset(labelOf(name), points, colourOf(name), { borderWidth: 0, fill: i ? '-1' : 'origin' }),
    ),
  ];
}

/** @param {TimelineProps['zoom']} zoom @returns {any} */
function chartOptions(zoom) {
  return {
    animation: false,
    maintainAspectRatio: false,
    parsing: false,
    layout: { padding: { top: MARKER_LANE, right: 4 } },
    elements: { point: { radius: 0, hoverRadius: 0 } },
    scales: {
      x: {
        type: 'linear',
        grid: { display: false },
        ticks: {
          font: FONT,
          maxRotation: 0,
          padding: 0,
          align: 'inner',
          callback: (/** @type {number} */ value) => format.time(value),
        },
        afterBuildTicks: (/** @type {import('chart.js').Scale} */ axis) => {
          axis.ticks = timeTicks(axis.min, axis.max, axis.chart.width / 130).map((value) => ({ value }));
        },
      },
      y: {
        min: 0,
        border: { display: false },
        grid: { drawTicks: false },
        ticks: {
          font: FONT,
          padding: 6,
          callback: (/** @type {number} */ value) => format.bytes(value).replace('.0', ''),
        },
        afterFit: (/** @type {import('chart.js').Scale} */ axis) => (axis.width = 58),
      },
    },
    plugins: {
      legend: { display: false },
      tooltip: { enabled: false },
      zoom: {
        zoom: {
          mode: 'x',
          drag: {
            enabled: true,
            threshold: 8,
            backgroundColor: 'rgb(102 144 255 / 25%)',
            drawTime: 'afterDatasetsDraw',
          },
          onZoomComplete: (/** @type {{chart: LineChart}} */ { chart }) => zoom(chart.scales.x.min, chart.scales.x.max),
        },
      },
    },
  };
}

/** @extends {Widget<TimelineProps>} */
class TimelineChart extends Widget {
  /** @type {LineChart | undefined} */
  #chart;
  /** What the canvas shows, to skip redraws that would change nothing. @type {unknown[]} */
  #drawn = [];
  #dragging = false;
  /** @type {Record<string, string>} */
  #colours = {};

  connectedCallback() {
    this.update();
  }

  disconnectedCallback() {
    this.#chart?.destroy();
    this.#chart = undefined;
    this.#drawn = [];
  }

  template() {
    return html`<canvas
      role="img"
      aria-label="Memory over time: the generations, resident memory, GCs and snapshots"
      @pointerdown=${() => (this.#dragging = true)}
      @pointerup=${() => (this.#dragging = false)}
      @pointermove=${this.#hover}
      @pointerleave=${this.#leave}
      @click=${this.#click}
    ></canvas>`;
  }

  update() {
    super.update();
    const { timeline, snapshots, currentId, baselineId } = this.props;
    const inputs = [timeline, snapshots, currentId, baselineId, theme()];
    if (!this.isConnected || this.#dragging || inputs.every((input, i) => input === this.#drawn[i])) return;
    this.#drawn = inputs;
    const names = ['muted', 'line', 'warning', 'text', 'colour-current', 'colour-baseline'];
    this.#colours = Object.fromEntries(names.map((name) => [name, resolveColour(`var(--${name})`)]));

    const chart = (this.#chart ??= this.#createChart());
    const { x, y } = /** @type {any} */ (chart.options.scales);
    chart.data.datasets = datasets(timelineSeries(timeline));
    const top = Math.max(
      1,
      ...chart.data.datasets.map(({ data }) => Math.max(...data.map((/** @type {any} */ point) => point.y ?? 0))),
    );
    Object.assign(x, { min: Date.parse(timeline.from), max: Date.parse(timeline.to) });
    Object.assign(y, { max: top * 1.08 });
    Object.assign(y.ticks, { stepSize: byteStep(top, 4), includeBounds: false, color: this.#colours.muted });
    x.ticks.color = this.#colours.muted;
    x.border.color = y.grid.color = this.#colours.line;
    chart.update();
  }

  #createChart() {
    const overlay = {
      id: 'overlay',
      afterDatasetsDraw: (/** @type {LineChart} */ chart) => {
        chart.ctx.save();
        this.#drawCollections(chart);
        this.#drawSnapshots(chart);
        chart.ctx.restore();
      },
    };
    const options = chartOptions((from, to) => this.props.zoom(from, to));
    const canvas = /** @type {HTMLCanvasElement} */ (this.querySelector('canvas'));
    return /** @type {LineChart} */ (
      new globalThis.Chart(canvas, { type: 'line', data: { datasets: [] }, options, plugins: [overlay] })
    );
  }

  /** @param {LineChart} chart */
  #drawCollections({ ctx, chartArea, scales }) {
    ctx.fillStyle = this.#colours.warning;
    for (const { at, generation, induced } of this.props.timeline.gcs) {
      const x = scales.x.getPixelForValue(Date.parse(at));
      if (x < chartArea.left || x > chartArea.right) continue;
      ctx.fillRect(Math.round(x), chartArea.bottom + 1, 1, 3 + 2 * Math.min(generation, 2));
      if (induced) ctx.fillRect(Math.round(x) - 2, chartArea.bottom - 2, 5, 5);
    }
  }

  /** The snapshots in view, those that most deserve a label first. @param {LineChart} chart */
  #markers({ scales, chartArea }) {
    const { snapshots, currentId, baselineId } = this.props;
    return snapshots
      .map((snapshot) => ({
        snapshot,
        x: Math.round(scales.x.getPixelForValue(Date.parse(snapshot.taken_at))),
        role: snapshot.id === currentId ? 'current' : snapshot.id === baselineId ? 'baseline' : null,
      }))
      .filter(({ x }) => x >= chartArea.left - 1 && x <= chartArea.right + 1)
      .sort((a, b) => Number(!a.role) - Number(!b.role) || Number(!a.snapshot.name) - Number(!b.snapshot.name));
  }

  /** @param {LineChart} chart */
  #drawSnapshots(chart) {
    const { ctx, chartArea } = chart;
    const y = chartArea.top - 4;
    /** @type {[number, number][]} */
    const labelled = [];
    ctx.font = `500 ${FONT.size}px ${FONT.family}`;
    for (const { snapshot, x, role } of this.#markers(chart)) {
      ctx.fillStyle = this.#colours[role ? `colour-${role}` : snapshot.name ? 'muted' : 'colour-baseline'];
      ctx.beginPath();
      ctx.arc(x, y, role ? 4 : 2.5, 0, 2 * Math.PI);
      ctx.fill();
      if (role) ctx.fillRect(x - 0.75, y, 1.5, chartArea.bottom - y);
      if (!role && !snapshot.name) continue;
      const label = snapshotName(snapshot).replace(/^(.{28}).{2,}/su, '$1…');
      const { width } = ctx.measureText(label);
      const left = Math.max(chartArea.left - 6, Math.min(x - width / 2, chart.width - width));
      if (labelled.some(([from, to]) => left < to + 8 && left + width > from - 8)) continue;
      labelled.push([left, left + width]);
      ctx.fillStyle = this.#colours[role ? 'text' : 'muted'];
      ctx.fillText(label, left, y - 7);
    }
  }

  /** @param {MouseEvent} event */
  #snapshotAt({ offsetX, offsetY }) {
    if (!this.#chart || offsetY > MARKER_LANE + MARKER_REACH) return undefined;
    const near = this.#markers(this.#chart).filter(({ x }) => Math.abs(x - offsetX) <= MARKER_REACH);
    return near.sort((a, b) => Math.abs(a.x - offsetX) - Math.abs(b.x - offsetX))[0]?.snapshot;
  }

  /** The figures under the pointer. @param {LineChart} chart @param {MouseEvent} event */
  #readout(chart, event) {
    const points = chart
      .getElementsAtEventForMode(event, 'index', { intersect: false, axis: 'x' }, false)
      .map(({ datasetIndex, index }) => {
        const { label, data } = chart.data.datasets[datasetIndex];
        return { label, ...data[index] };
      });
    const near = (/** @type {string} */ at) =>
      Math.abs(chart.scales.x.getPixelForValue(Date.parse(at)) - event.offsetX) <= 3;
    const collections = this.props.timeline.gcs.filter(({ at }) => near(at)).slice(0, 3);
    return [
      ...points.slice(0, 1).map(({ x }) => format.time(x)),
      ...points.map(({ label, bytes }) => `${label}: ${format.bytes(bytes)}`),
      ...collections.map(
        ({ generation, collections: count, induced, pause_ms }) =>
          `${count > 1 ? `${count} GCs up to gen ${generation}` : `Gen ${generation} GC`}${induced ? ', forced' : ''}, paused ${format.milliseconds(pause_ms)}`,
      ),
    ].join('\n');
  }

  #hover = (/** @type {PointerEvent} */ event) => {
    if (!this.#chart) return;
    const snapshot = this.#snapshotAt(event);
    this.style.cursor = snapshot ? 'pointer' : 'crosshair';
    const text = snapshot
      ? `${snapshotLabel(snapshot)}\nClick to show it, Shift-click to make it the baseline`
      : this.#readout(this.#chart, event);
    if (text && !this.#dragging) showTip(text, besidePointer(event));
    else hideTip();
  };

  #leave = () => {
    this.#dragging = false;
    hideTip();
  };

  #click = (/** @type {MouseEvent} */ event) => {
    const snapshot = this.#snapshotAt(event);
    if (snapshot) this.props.pick(snapshot, event.shiftKey);
  };
}
customElements.define('hw-timeline', TimelineChart);

/** @param {TimelineProps} props */
export const timelineChart = (props) => html`<hw-timeline .props=${props}></hw-timeline>`;
