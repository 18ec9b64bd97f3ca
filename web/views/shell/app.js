import { empty, loaded, notice, toasts } from '../../components/feedback.js';
import { html, keyed, nothing } from '../../components/lit.js';
import { session } from '../../state/api.js';
import { loadStatus } from '../../state/live.js';
import { route } from '../../state/router.js';
import { HOST_PAGES } from '../index.js';
import { masthead, setTitle } from './masthead.js';
import { signInPage } from './sign-in.js';
import { targetControls, targetPage } from './target-page.js';

export function app() {
  if (!session.token()) {
    setTitle('Sign in');
    return html`<main>${signInPage()}</main>`;
  }
  const { segments, params } = route();
  const [section = '', targetId, ...rest] = segments;
  const view = rest.join('/') || 'summary';
  const query = loadStatus();
  const ofTarget = section === 'targets' && targetId;
  const page = (/** @type {Api.Status} */ status) => [
    query.error ? notice('critical', `${query.error.message} The figures below are no longer current.`) : nothing,
    ofTarget
      ? keyed(targetId, targetPage(status, targetId, view, params))
      : keyed(section, hostPage(status, section, params)),
  ];
  return html`${masthead(query.data, query.data && ofTarget ? targetControls(query.data, targetId, params) : null)}
    <main>${loaded(query, page)}</main>
    ${toasts()}`;
}

/** @param {Api.Status} status @param {string} name @param {Route['params']} params */
function hostPage(status, name, params) {
  const page = HOST_PAGES.find((candidate) => candidate.name === (name === 'targets' ? '' : name));
  setTitle(page?.label ?? 'No such page');
  return page
    ? page.draw(status, params)
    : empty('There is no such page', html`Go to the <a href="#/">list of targets</a>.`);
}
