// A path from a root, drawn as a chain of types and field names.
import { badge } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import * as format from '../../lib/format.js';
import { explain } from '../../lib/glossary.js';

/** Says what a step stands for, if that is more than one object. @param {Api.Step} step */
function folding({ repeats = 1, link, cycle }) {
  const times = repeats > 1 ? ` × ${format.count(repeats)}` : '';
  if (cycle > 1)
    return badge(`last ${cycle} repeat${times}`, '', `The last ${cycle} steps repeat, and are shown once.`);
  return link || times || cycle
    ? badge(
        `${link ? `via ${link}` : 'nested'}${times}`,
        '',
        'Objects of this type lead on to each other, as in a linked list. They are folded into one step.',
      )
    : nothing;
}

/** @param {Api.Path} path @param {(step: Api.Step) => string | null} hrefOf */
export function chain({ root, uncertain, steps }, hrefOf) {
  const link = (/** @type {Api.Step} */ step) => {
    const href = hrefOf(step);
    return html`<li>
      <span class="edge">${step.field ? html`<code>${step.field}</code>` : nothing}</span>
      <a class="node" href=${href ?? nothing} data-tip=${step.type}>${format.shortType(step.type)}</a>${folding(step)}
    </li>`;
  };
  return html`<ol class="chain">
    <li>
      <span class="node root" data-tip="A GC root: ${format.words(root.kind).toLowerCase()}">${root.label}</span>
      ${uncertain ? badge('Uncertain', 'warning', explain('uncertain')) : nothing}
    </li>
    ${steps.map(link)}
  </ol>`;
}
