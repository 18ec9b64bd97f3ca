import { formatRoute, parseRoute } from '../lib/url.js';
import { redraw } from './redraw.js';

export const route = () => parseRoute(location.hash);

/** The present view's address with some parameters changed; null removes one. @param {Params} changes */
export function hrefWith(changes) {
  const { segments, params } = route();
  return formatRoute(segments, { ...params, ...changes });
}

/** @param {string} href */
export function navigate(href) {
  location.hash = href;
}

/** Changes the address without a step in the history. @param {string} href */
export function replaceRoute(href) {
  history.replaceState(history.state, '', href);
  redraw();
}

/** For filters and switches, which the Back button should not replay. @param {Params} changes */
export function setParams(changes) {
  replaceRoute(hrefWith(changes));
}
