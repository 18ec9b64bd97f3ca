// A path from a root, drawn as a chain of types and field names.
import { badge } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import * as format from '../../lib/format.js';
import { explain } from '../../lib/glossary.js';

/** @param {Api.Path} path @param {(step: Api.Step) => string | null} hrefOf */
export function chain({ root, uncertain, steps }, hrefOf) {
  const link = (/** @type {Api.Step} */ step) => {
    const href = hrefOf(step);
    const repeats =
      step.repeats > 1
        ? badge(`× ${format.count(step.repeats)}`, '', 'Repeated links, folded into one step.')
        : nothing;
    return html`<li>
      <span class="edge">${step.field ? html`<code>${step.field}</code>` : nothing}</span>
      <a class="node" href=${href ?? nothing} data-tip=${step.type}>${format.shortType(step.type)}</a>${repeats}
    </li>`;
  };
  return html`<ol class="chain">
    <li>
      <span class="node root" data-tip="A GC root: ${format.words(root.kind).toLowerCase()}">${root.name || format.words(root.kind)}</span>
      ${uncertain ? badge('Uncertain', 'warning', explain('uncertain')) : nothing}
    </li>
    ${steps.map(link)}
  </ol>`;
}
