import { render } from './lit.js';

/**
 * An element with state of its own. Its parent sets `.props` on every redraw.
 * @template Props
 */
export class Widget extends HTMLElement {
  #props = /** @type {Props} */ (undefined);

  get props() {
    return this.#props;
  }

  set props(props) {
    this.#props = props;
    this.update();
  }

  update() {
    render(this.template(), this);
  }

  /** @returns {unknown} */
  template() {
    return null;
  }
}
