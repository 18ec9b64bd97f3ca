// One chart from the container's charge down to its parts.
import { segmented } from '../../components/controls.js';
import { csvButton } from '../../components/csv-button.js';
import { loaded, notes } from '../../components/feedback.js';
import { card, delta, size, swatch } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import * as format from '../../lib/format.js';
import { colourOf } from '../../lib/palette.js';
import { path, withParams } from '../../lib/url.js';
import { load } from '../../state/api.js';
import { setParams } from '../../state/router.js';

/** @type {Record<string, string>} */
const GROUPS = { managed: '.NET', native: 'Native', container: 'Rest of the container', unexplained: 'Not attributed' };

/** The category of regions that each part lies in. @type {Record<string, string>} */
const CATEGORIES = {
  stacks: 'stack',
  images: 'image',
  mapped_files: 'mapped_file',
  shared_memory: 'shareable',
  profiler_heap: 'profiler_heap',
  other_mappings: 'other',
};

/** The view behind a part, where there is one. @param {Scope} scope @param {Api.AccountPart} part */
function partHref({ href, here }, { name, group }) {
  if (name === 'live_objects') return href('classes');
  if (name.startsWith('malloc')) return href('unmanaged');
  const category = group === 'managed' ? 'managed_heap' : CATEGORIES[name];
  return category ? here({ category, allocation_base: null, filter: null }) : null;
}

/** @param {Api.AccountPart[]} parts */
const knownBytes = (parts) => parts.reduce((sum, part) => sum + (part.bytes ?? 0), 0);

/** @param {Api.AccountPart[]} parts */
function knownChange(parts) {
  const changes = parts.map((part) => part.change_bytes).filter((bytes) => bytes != null);
  return changes.length ? format.sum(changes) : null;
}

/** The baseline's total, if it was counted on the same basis. @param {Scope} scope @param {Api.Account} account */
function baselineTotal({ baseline, params }, account) {
  const then = baseline && load(withParams(path`/snapshots/${baseline.id}/account`, { basis: params.basis })).data;
  if (then?.basis !== account.basis) return nothing;
  return html` In the baseline it was ${size(then.total_bytes)} (${delta(format.difference(account.total_bytes, then.total_bytes))}).`;
}

/** @param {Api.AccountPart[]} parts */
function segments(parts) {
  const drawn = parts.filter((part) => (part.bytes ?? 0) > 0);
  const segment = (/** @type {Api.AccountPart} */ { name, label, bytes }) =>
    html`<span data-tip="${label}: ${format.bytes(bytes)}" .style=${`flex-grow: ${bytes}; background: ${colourOf(name)}`}></span>`;
  return html`<div class="stacked" role="img" aria-label="The parts below, to scale">${drawn.map(segment)}</div>`;
}

/** @param {Scope} scope @param {string} group @param {Api.AccountPart[]} parts */
function groupTable(scope, group, parts) {
  const row = (/** @type {Api.AccountPart} */ part) => {
    const href = partHref(scope, part);
    const tip = part.description ?? part.label;
    return html`<tr>
      <th scope="row">${swatch(part.name)}${href ? html`<a href=${href} data-tip=${tip}>${part.label}</a>` : html`<span class="term" tabindex="0" data-tip=${tip}>${part.label}</span>`}</th>
      <td class="number">${size(part.bytes)}</td>
      ${scope.baseline ? html`<td class="number">${delta(part.change_bytes)}</td>` : nothing}
    </tr>`;
  };
  const total = parts.some((part) => part.bytes != null) ? knownBytes(parts) : null;
  return html`<table class="plain">
    <thead>
      <tr class="total"><th>${GROUPS[group] ?? format.words(group)}</th><th class="number">${size(total)}</th>${scope.baseline ? html`<th class="number">${delta(knownChange(parts))}</th>` : nothing}</tr>
    </thead>
    <tbody>${parts.map(row)}</tbody>
  </table>`;
}

/** @param {Scope} scope @param {Api.Account} account */
function chart(scope, account) {
  const groups = [...new Set([...Object.keys(GROUPS), ...account.parts.map((part) => part.group)])]
    .map((group) => ({ group, parts: account.parts.filter((part) => part.group === group) }))
    .filter(({ parts }) => parts.length);
  const limit = account.limit_bytes
    ? html`, ${format.percent(format.share(account.total_bytes, account.limit_bytes))} of its limit of ${size(account.limit_bytes)}`
    : nothing;
  const twice = account.mapped_twice_bytes
    ? html` Pages mapped twice (${size(account.mapped_twice_bytes)}) count once.`
    : nothing;
  return html`<p>
      ${account.basis === 'container' ? 'The container is charged' : 'The process uses'} <b>${size(account.total_bytes)}</b>${limit}.${baselineTotal(scope, account)}<span class="muted">${twice}</span>
    </p>
    ${segments(groups.flatMap(({ parts }) => parts))}
    <div class="columns">${groups.map(({ group, parts }) => groupTable(scope, group, parts))}</div>
    ${notes(account.notes)}`;
}

/** @param {Scope} scope */
export function accountCard(scope) {
  const basis = scope.params.basis ?? '';
  const source = scope.compared('/account', { basis });
  const query = load(source);
  const bases = segmented(
    'Account for',
    [
      ['', 'Container'],
      ['process', 'This process'],
    ],
    basis,
    (value) => setParams({ basis: value }),
  );
  const aside = html`<div class="end">
    ${basis || query.data?.basis !== 'process' ? bases : nothing} ${csvButton(source, 'Account', 'Save the account as CSV')}
  </div>`;
  return card(
    'Where the memory went',
    loaded(query, (account) => chart(scope, account)),
    { aside },
  );
}
