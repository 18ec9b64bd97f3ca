// What a class's instances hold, in a field that the user chooses.
import { checkbox, option, select } from '../../components/controls.js';
import { loaded } from '../../components/feedback.js';
import { card } from '../../components/figures.js';
import { html, keyed } from '../../components/lit.js';
import { Widget } from '../../components/widget.js';
import { path, withParams } from '../../lib/url.js';
import { recall, remember } from '../../state/place.js';
import { redraw } from '../../state/redraw.js';
import { objectHref } from '../retention/object.js';
import { withValues } from './kept.js';
import { loadTally, tallyView } from './tally.js';

const KEYED = /^System\.Collections\.(Generic\.(Dictionary|HashSet)|Concurrent\.ConcurrentDictionary)<.*>$/;

/** @typedef {{field: string, keys: boolean}} Choice */

/** @param {Api.Type} type @param {string[]} fields @returns {Choice} */
function firstChoice({ name }, fields) {
  const keys = KEYED.test(name);
  return { field: keys || name === 'System.String' ? '' : (fields[0] ?? ''), keys };
}

/** @extends {Widget<{scope: Scope, type: Api.Type, source: string}>} */
class ClassValues extends Widget {
  /** @type {Choice | undefined} */
  #choice;

  /** @param {Choice} choice */
  #choose(choice) {
    this.#choice = choice;
    redraw();
  }

  /** @param {string[]} fields @param {Choice} choice */
  #chooser(fields, { field, keys }) {
    const options = [...new Set(['', ...fields, field])].map((name) =>
      option(name, name || 'The objects themselves', field),
    );
    const typed = (/** @type {Event} */ event) => {
      const input = /** @type {HTMLInputElement} */ (event.target);
      this.#choose({ field: input.value.trim(), keys });
      input.value = '';
    };
    return html`<div class="line">
      ${select('Field', options, (name) => this.#choose({ field: name, keys: false }))}
      <input aria-label="Path of fields" placeholder="Or a path: Customer.Country" size="26" autocomplete="off" spellcheck="false" @change=${typed} />
      ${checkbox('Count its keys', keys, (on) => this.#choose({ field, keys: on }), { tip: 'For a Dictionary, a ConcurrentDictionary or a HashSet.' })}
    </div>`;
  }

  template() {
    const { scope, type, source } = this.props;
    return loaded(loadTally(source), ({ fields }) => {
      const choice = this.#choice ?? recall('ofView', source, firstChoice(type, fields));
      const chosen = withParams(source, { field: choice.field, keys: choice.keys || null });
      // Typed text could be a value, until the daemon has taken it as a path of fields.
      if (this.#choice && loadTally(chosen).data) remember('ofView', source, choice);
      return html`${this.#chooser(fields, choice)}${keyed(
        chosen,
        tallyView(chosen, (id) => objectHref(scope, id)),
      )}`;
    });
  }
}
customElements.define('hw-class-values', ClassValues);

/** @param {Scope} scope @param {Api.Type} type */
export function classValuesCard(scope, type) {
  const source = scope.api(path`/types/${type.id ?? ''}/values`);
  const view = () => keyed(source, html`<hw-class-values .props=${{ scope, type, source }}></hw-class-values>`);
  return card('Values', withValues(scope, scope.current, view));
}
