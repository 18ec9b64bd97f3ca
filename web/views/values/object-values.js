// What one object holds: its fields, its entries, and the prefixes of its keys.
import { pager } from '../../components/controls.js';
import { disclosure } from '../../components/disclosure.js';
import { loaded } from '../../components/feedback.js';
import { badge, card } from '../../components/figures.js';
import { html, keyed, nothing } from '../../components/lit.js';
import { Widget } from '../../components/widget.js';
import * as format from '../../lib/format.js';
import { path, withParams } from '../../lib/url.js';
import { load } from '../../state/api.js';
import { recall, remember } from '../../state/place.js';
import { redraw } from '../../state/redraw.js';
import { withValues } from './kept.js';
import { loadTally, prefixTable } from './tally.js';
import { cutMark, fieldList, valueText, valueView } from './value.js';

const PAGE_ENTRIES = 20;

/** @extends {Widget<{resource: string, hrefOf: import('./value.js').HrefOf}>} */
class ObjectValues extends Widget {
  get #page() {
    return recall('ofView', `page of ${this.props.resource}`, 1);
  }

  #turn = (/** @type {number} */ page) => {
    remember('ofView', `page of ${this.props.resource}`, page);
    redraw();
  };

  /** @param {NonNullable<Api.ObjectValues['entries']>} entries */
  #entries({ count, total, cut, has_keys, items }) {
    const { resource, hrefOf } = this.props;
    const entry = (/** @type {typeof items[0]} */ { index, key, value }) => {
      const shown = value ?? key;
      return html`<dt>${key && value ? valueView(key, hrefOf, `${resource} key ${index}`) : `[${index}]`}</dt><dd>${shown && valueView(shown, hrefOf, `${resource} entry ${index}`)}</dd>`;
    };
    return html`${has_keys && total ? loaded(loadTally(`${resource}/keys`), prefixTable) : nothing}
      <div class="line">
        <h3>${format.plural(count, 'entry', 'entries')}</h3>
        ${cut ? badge(`Cut: ${format.count(total)} were kept`, 'warning') : nothing}
        ${pager(this.#page, Math.ceil(total / PAGE_ENTRIES), this.#turn)}
      </div>
      <dl class="facts values entries">${items.map(entry)}</dl>`;
  }

  template() {
    const { resource, hrefOf } = this.props;
    const page = { limit: PAGE_ENTRIES, offset: (this.#page - 1) * PAGE_ENTRIES };
    return loaded(load(withParams(`${resource}/values`, page)), (/** @type {Api.ObjectValues} */ object) => {
      const { kind, fields, entries } = object;
      const list = fields.length ? fieldList(fields, hrefOf, resource) : nothing;
      if (entries)
        return html`${this.#entries(entries)}${fields.length ? disclosure(resource, html`<summary>Fields</summary>${list}`) : nothing}`;
      return html`${kind === 'object' && fields.length ? nothing : html`<p>${valueText(object)} ${cutMark(object)}</p>`}${list}`;
    });
  }
}
customElements.define('hw-object-values', ObjectValues);

/** @param {Scope} scope @param {Api.Snapshot} snapshot @param {string} id @param {import('./value.js').HrefOf} hrefOf */
export function objectValuesCard(scope, snapshot, id, hrefOf) {
  const resource = path`/snapshots/${snapshot.id}/objects/${id}`;
  const view = () => keyed(resource, html`<hw-object-values .props=${{ resource, hrefOf }}></hw-object-values>`);
  return card('Values', withValues(scope, snapshot, view));
}
