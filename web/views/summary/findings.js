import { disclosure } from '../../components/disclosure.js';
import { loaded } from '../../components/feedback.js';
import { badge } from '../../components/figures.js';
import { icon, severityIcon } from '../../components/icons.js';
import { html, nothing, repeat } from '../../components/lit.js';
import { prose } from '../../components/prose.js';
import { evidenceValue, viewOfLink } from '../../lib/evidence.js';
import * as format from '../../lib/format.js';
import { load } from '../../state/api.js';

/** @param {Scope} scope @param {Api.Finding['evidence'][0]} evidence */
function evidenceItem({ href }, evidence) {
  const target = evidence.link && viewOfLink(evidence.link);
  const value = evidenceValue(evidence);
  return html`<div><dt>${evidence.label}</dt><dd>${target ? html`<a href=${href(target.view, target.params)}>${value}</a>` : value}</dd></div>`;
}

/** The worst finding starts open. @param {Scope} scope @param {Api.Finding} finding @param {string} key @param {boolean} first */
function findingItem(scope, { severity, title, evidence, remedy }, key, first) {
  const content = html`<summary class=${severity}>${severityIcon(severity)}<b>${title}</b>${badge(format.words(severity), severity)}${icon('down')}</summary>
    <dl class="evidence">${evidence.map((one) => evidenceItem(scope, one))}</dl>
    <p class="muted">${prose(remedy)}</p>`;
  return disclosure(`finding ${key}`, content, { open: first, kind: 'finding' });
}

/** @param {Scope} scope */
export function findings(scope) {
  return loaded(load(scope.api('/findings')), (/** @type {Api.List<Api.Finding>} */ { items, notes = [] }) => {
    const none = html`<p class="finding done">${icon('check')} No findings in this snapshot.</p>`;
    const keyOf = (/** @type {Api.Finding} */ { kind }, /** @type {number} */ i) =>
      `${kind} ${items.slice(0, i).filter((other) => other.kind === kind).length}`;
    return html`<section class="card findings" aria-label="Findings">
      ${items.length ? repeat(items, keyOf, (finding, i) => findingItem(scope, finding, keyOf(finding, i), i === 0)) : none}
      ${notes.length ? html`<p class="finding footnote">${prose(notes.map(format.sentence).join(' '))}</p>` : nothing}
    </section>`;
  });
}
