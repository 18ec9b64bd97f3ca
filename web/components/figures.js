// The small pieces that every view is made of.
import * as format from '../lib/format.js';
import { explain } from '../lib/glossary.js';
import { colourOf, labelOf } from '../lib/palette.js';
import { html, nothing, svg } from './lit.js';

export const unknown = () =>
  html`<span class="unknown" role="img" aria-label="unknown" data-tip="Unknown">${format.UNKNOWN}</span>`;

/** A size, with the exact number of bytes as its tooltip. @param {Figure} value */
export function size(value) {
  return value == null ? unknown() : html`<span data-tip=${format.plural(value, 'byte')}>${format.bytes(value)}</span>`;
}

/** @param {Figure} value */
export const amount = (value) => (value == null ? unknown() : format.count(value));

/** A change against the baseline. @param {Figure} value */
export function delta(value, unit = format.bytes) {
  if (value == null) return unknown();
  const direction = value > 0 ? 'grew' : value < 0 ? 'shrank' : 'muted';
  const exact = unit === format.bytes ? `${format.signed(value, format.count)} bytes` : nothing;
  return html`<span class=${direction} data-tip=${exact}>${format.signed(value, unit)}</span>`;
}

/** A word with its explanation from the glossary. @param {string} key @param {string} [label] @param {Api.Text} [remark] */
export function term(key, label = labelOf(key), remark) {
  const tip = [explain(key), remark].filter(Boolean).join('\n');
  return tip ? html`<span class="term" tabindex="0" data-tip=${tip}>${label}</span>` : label;
}

/** @param {string} key a category */
export const swatch = (key) => html`<span class="swatch" .style=${`background: ${colourOf(key)}`}></span>`;

/** @param {string} key a category */
export const category = (key) =>
  html`<span class="category" data-tip=${explain(key) ?? nothing}>${swatch(key)}${labelOf(key)}</span>`;

/** @param {unknown} text @param {string} [kind] @param {string | null} [tip] */
export const badge = (text, kind = '', tip) =>
  html`<span class="badge ${kind}" data-tip=${tip ?? nothing}>${text}</span>`;

/** Text that may be cut short, and is whole in its tooltip. @param {string | null | undefined} text */
export const clipped = (text, shown = /** @type {unknown} */ (text)) =>
  text == null ? unknown() : html`<span data-tip=${text}>${shown}</span>`;

/** A type's name with its namespaces muted. In a narrow cell they share the room that the rest leaves. @param {string} name */
export function typeName(name) {
  const rest = format.shortType(name).length;
  const namespace = (/** @type {string} */ part) =>
    html`<span class="muted namespace" .style=${`--rest: ${rest}; --share: ${part.length / (name.length - rest)}`}>${part}</span>`;
  return name.split(format.NAMESPACE).map((part, i) => (i % 2 ? namespace(part) : part));
}

/** @param {Figure} share from 0 to 1 @param {string} key a category */
export function bar(share, key) {
  const style = `width: ${Math.min(1, share ?? 0) * 100}%; background: ${colourOf(key)}`;
  return html`<span class="bar">${share ? html`<span .style=${style}></span>` : nothing}</span>`;
}

/** @param {unknown} label @param {unknown} value @param {unknown} [remark] */
export function stat(label, value, remark) {
  return html`<div class="stat"><div>${label}</div><b>${value}</b>${remark ? html`<div>${remark}</div>` : nothing}</div>`;
}

/** @param {[label: unknown, value: unknown][]} pairs */
export const facts = (pairs) =>
  html`<dl class="facts">${pairs.map(([label, value]) => html`<dt>${label}</dt><dd>${value}</dd>`)}</dl>`;

/** @param {string} title @param {unknown} body @param {{aside?: unknown, kind?: string}} [options] */
export function card(title, body, { aside, kind = '' } = {}) {
  return html`<section class="card ${kind}" aria-label=${title}><header><h2>${title}</h2>${aside}</header>${body}</section>`;
}

/** A trend from zero up, so that noise does not look like growth. @param {Figure[] | null | undefined} trend */
export function sparkline(trend) {
  const values = trend?.filter((value) => value != null) ?? [];
  if (values.length < 2) return unknown();
  const top = Math.max(...values, 1);
  const points = values.map((value, i) => `${(i / (values.length - 1)) * 100},${21 - (value / top) * 19}`).join(' ');
  const label = `From ${format.bytes(values[0])} to ${format.bytes(values.at(-1))}`;
  return html`<svg class="sparkline" viewBox="0 0 100 22" role="img" aria-label=${label} data-tip=${label}>
    ${svg`<polygon points="0,22 ${points} 100,22" /><polyline points=${points} />`}
  </svg>`;
}

/**
 * @typedef {{label: unknown, now: Figure, then?: Figure}} Pair
 *
 * A bar chart of the baseline beside the current snapshot.
 * @param {Pair[]} rows
 * @param {boolean} compared whether there is a baseline
 */
export function pairedBars(rows, compared, unit = format.bytes) {
  const top = Math.max(1, ...rows.flatMap((row) => [row.now ?? 0, row.then ?? 0]));
  const figure = unit === format.bytes ? size : amount;
  return html`<table class="plain paired">
    <thead>
      <tr>
        <td colspan="2"></td>
        ${compared ? html`<th class="number">${swatch('baseline')}Baseline</th>` : nothing}
        <th class="number">${swatch('current')}Current</th>
        ${compared ? html`<th class="number">Change</th>` : nothing}
      </tr>
    </thead>
    <tbody>
      ${rows.map(
        ({ label, now, then }) => html`<tr>
          <th scope="row">${label}</th>
          <td>${compared ? bar(format.share(then, top), 'baseline') : nothing}${bar(format.share(now, top), 'current')}</td>
          ${compared ? html`<td class="number muted">${figure(then)}</td>` : nothing}
          <td class="number">${figure(now)}</td>
          ${compared ? html`<td class="number">${delta(format.difference(now, then), unit)}</td>` : nothing}
        </tr>`,
      )}
    </tbody>
  </table>`;
}
