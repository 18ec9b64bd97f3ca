import { render } from './components/lit.js';
import { startTooltips } from './components/tooltip.js';
import { tokenInHash } from './lib/url.js';
import { forgetUnseenValues, signIn } from './state/api.js';
import { onRedraw, redraw } from './state/redraw.js';
import { replaceRoute } from './state/router.js';
import { theme } from './state/theme.js';
import { app } from './views/shell/app.js';

/** Each redraw also renews the queries that are due, so a hidden tab asks for nothing. */
const TICK_MS = 1000;

function followAddress() {
  const token = tokenInHash(location.hash);
  if (token) {
    signIn(token);
    replaceRoute('#/');
  }
  redraw();
}

onRedraw(() => {
  document.documentElement.dataset.theme = theme();
  render(app(), /** @type {HTMLElement} */ (document.getElementById('app')));
  forgetUnseenValues();
});
addEventListener('hashchange', followAddress);
setInterval(() => document.hidden || redraw(), TICK_MS);
startTooltips();
followAddress();
