// The commonest prefixes and values of a field, or of a dictionary's keys.
import { bytesColumn, countColumn, numberColumn, textColumn } from '../../components/columns.js';
import { empty, loaded } from '../../components/feedback.js';
import { amount, bar, clipped, size } from '../../components/figures.js';
import { html, nothing } from '../../components/lit.js';
import { table } from '../../components/table.js';
import * as format from '../../lib/format.js';
import { withParams } from '../../lib/url.js';
import { load } from '../../state/api.js';
import { valueText } from './value.js';

/** All of a tally but its rows. @param {string} source @returns {Query<Api.Tally>} */
export const loadTally = (source) => load(withParams(source, { limit: 0 }));

/** @param {Api.Tally} tally */
export function prefixTable({ prefixes, counted, sampled }) {
  const row = (/** @type {Api.Tally['prefixes'][0]} */ { text, count, bytes, share }) => html`<tr>
    <th scope="row"><code>${clipped(`${text}…`)}</code></th>
    <td class="number">${format.percent(share)}</td>
    <td class="wide">${bar(share, 'current')}</td>
    <td class="number">${amount(count)}</td>
    <td class="number">${size(bytes)}</td>
  </tr>`;
  if (!prefixes.length) return nothing;
  return html`<table class="plain prefixes" aria-label="Prefixes">
    <thead><tr>
      <th>Commonest prefixes of ${sampled ? 'a sample of ' : ''}${format.count(counted)}</th>
      <th class="number">Share</th><td></td><th class="number">Count</th><th class="number">Size</th>
    </tr></thead>
    <tbody>${prefixes.map(row)}</tbody>
  </table>`;
}

/** Its filter stays out of the address, since it may hold a value. @param {string} source @param {import('./value.js').HrefOf} hrefOf */
function valuesTable(source, hrefOf) {
  const cell = (/** @type {any} */ row) =>
    clipped(row.text, row.example ? html`<a href=${hrefOf(row.example)}>${valueText(row)}</a>` : valueText(row));
  return table({
    name: 'Commonest values',
    source,
    sort: '-count',
    pageSize: 10,
    filter: 'Filter values',
    columns: [
      textColumn('text', 'Value', { fixed: true, cell }),
      numberColumn('share', 'Share', { cell: (row) => format.percent(row.share) }),
      countColumn('count', 'Count'),
      bytesColumn('bytes', 'Size', { tip: 'Of the objects, and of what the value refers to, each once.' }),
    ],
    empty: empty('No values', 'Choose another field above.'),
  });
}

/** @param {string} source @param {import('./value.js').HrefOf} hrefOf */
export const tallyView = (source, hrefOf) =>
  loaded(loadTally(source), (tally) => html`${prefixTable(tally)}${valuesTable(source, hrefOf)}`);
