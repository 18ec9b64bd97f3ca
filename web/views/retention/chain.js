// A path from a root, drawn as a chain of types and field names.
import { disclosure } from '../../components/disclosure.js';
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

/** @typedef {(step: Api.Step) => string | null} HrefOf */

/** @param {Api.Step} step @param {HrefOf} hrefOf @param {Api.Text} field @param {unknown} remark */
function link(step, hrefOf, field, remark) {
  return html`<li>
    <span class="edge">${field ? html`<code>${field}</code>` : nothing}</span>
    <a class="node" href=${hrefOf(step) ?? nothing} data-tip=${step.type}>${format.shortLabel(step.type, step.label)}</a>${remark}
  </li>`;
}

/** @param {Api.Path} path @param {string} label @param {unknown} links */
function fromRoot({ root, uncertain }, label, links) {
  return html`<ol class="chain">
    <li>
      <span class="node root" data-tip="The GC root is a ${format.words(root.kind).toLowerCase()}">${label}</span>
      ${uncertain ? badge('Uncertain', 'warning', explain('uncertain')) : nothing}
    </li>
    ${links}
  </ol>`;
}

/** The path as a developer reads it, with every object's step a click away. @param {Api.Path} path @param {HrefOf} hrefOf */
export function chain(path, hrefOf) {
  const { root, steps, folded } = path;
  const raw = fromRoot(
    path,
    root.label,
    steps.map((step) => link(step, hrefOf, step.field, folding(step))),
  );
  if (folded.steps.length === steps.length) return raw;
  const links = folded.steps.map(({ step, field, meaning }) =>
    link(steps[step], hrefOf, field, meaning ? badge(meaning) : folding(steps[step])),
  );
  const key = ['path', root.label, ...steps.flatMap(({ field, type }) => [field, type])].join(' ');
  return html`<div class="path-views">
    ${fromRoot(path, folded.root, links)}
    ${disclosure(key, html`<summary>All ${steps.length} steps</summary>${raw}`)}
  </div>`;
}
