import { render } from './components/lit.js';
import { startTooltips } from './components/tooltip.js';
import { tokenInHash } from './lib/url.js';
import { forgetUnseenValues, session, signIn, switchToken } from './state/api.js';
import { enterPlace, restoreScroll, startKeepingPlace } from './state/place.js';
import { onRedraw, redraw } from './state/redraw.js';
import { replaceRoute } from './state/router.js';
import { runTask } from './state/tasks.js';
import { theme } from './state/theme.js';
import { app } from './views/shell/app.js';

/** Each redraw also renews the queries that are due, so a hidden tab asks for nothing. */
const TICK_MS = 1000;

function followAddress() {
  const token = tokenInHash(location.hash);
  if (token) {
    replaceRoute('#/');
    if (session.token()) void runTask('Sign in', () => switchToken(token));
    else signIn(token);
  }
  enterPlace();
  redraw();
}

onRedraw(() => {
  document.documentElement.dataset.theme = theme();
  render(app(), /** @type {HTMLElement} */ (document.getElementById('app')));
  forgetUnseenValues();
  restoreScroll();
});
addEventListener('hashchange', followAddress);
setInterval(() => document.hidden || redraw(), TICK_MS);
startTooltips();
startKeepingPlace();
followAddress();
