// One value, as a debugger shows it.
import { disclosure } from '../../components/disclosure.js';
import { badge } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import * as format from '../../lib/format.js';

/** @typedef {(object: string) => string} HrefOf */

/** A string has quotes, so that it differs from a number or null. @param {Pick<Api.Value, 'kind' | 'text' | 'cut'>} value */
export function valueText({ kind, text, cut }) {
  if (text === null) return html`<span class="muted">Not kept</span>`;
  const shown = `${text.replaceAll('\0', '␀')}${cut ? '…' : ''}`;
  return html`<code class="value ${kind === 'null' ? 'muted' : ''}">${kind === 'string' ? `"${shown}"` : shown}</code>`;
}

/** @param {Api.Value} value */
export function cutMark({ kind, cut, length, fields }) {
  if (!cut || (length && length === fields?.length)) return nothing;
  const whole = length && format.plural(length, kind === 'struct' ? 'element' : 'character');
  return badge(whole ? `Cut: ${whole} in all` : 'Cut', 'warning');
}

/**
 * A struct opens into its fields, and a reference leads to its object.
 * @param {Api.Value} value
 * @param {HrefOf} hrefOf
 * @param {string} place says where it is by names and indexes, with no value
 * @returns {unknown}
 */
export function valueView(value, hrefOf, place) {
  const text = valueText(value);
  if (value.fields?.length)
    return disclosure(
      place,
      html`<summary>${text} ${value.length ? cutMark(value) : nothing}</summary>${fieldList(value.fields, hrefOf, place)}`,
    );
  return html`${value.object ? html`<a href=${hrefOf(value.object)}>${text}</a>` : text} ${cutMark(value)}`;
}

/** @param {Api.Value[]} fields @param {HrefOf} hrefOf @param {string} place */
export const fieldList = (fields, hrefOf, place) =>
  html`<dl class="facts values">
    ${fields.map((field, i) => html`<dt data-tip=${field.type ?? nothing}>${field.name}</dt><dd>${valueView(field, hrefOf, `${place}.${i}`)}</dd>`)}
  </dl>`;
