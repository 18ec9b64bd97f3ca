import { button, menu, menuItem } from '../../components/controls.js';
import { html, nothing } from '../../components/lit.js';
import { formatRoute } from '../../lib/url.js';
import { signOut } from '../../state/api.js';
import { navigate, route } from '../../state/router.js';
import { theme, toggleTheme } from '../../state/theme.js';
import { HOST_PAGES } from '../index.js';

/** @param {string} title */
export function setTitle(title) {
  document.title = `${title} · heapwatch`;
}

export const brand = () =>
  html`<a class="brand" href="#/"><img src="icon.svg" alt="" width="22" height="22" />heapwatch</a>`;

function hostLinks() {
  const [section = ''] = route().segments;
  return html`<nav class="tabs" aria-label="This host">
    ${HOST_PAGES.map(({ name, label }) => html`<a href=${formatRoute([name])} aria-current=${name === section ? 'page' : nothing}>${label}</a>`)}
  </nav>`;
}

/** @param {Api.Status} status */
function hostMenu({ hostname, version, role }) {
  const items = html`${HOST_PAGES.map(({ name, label, purpose }) => menuItem(label, purpose, () => navigate(formatRoute([name]))))}
    <hr />
    ${menuItem('Sign out', `Signed in to heapwatch ${version} with the ${role} token`, signOut)}`;
  return menu(html`<span class="hostname">${hostname}</span>`, items, { kind: 'quiet' });
}

/** @param {Api.Status | undefined} status @param {{picker: unknown, actions: unknown} | null} target the controls of a target's page */
export function masthead(status, target) {
  const dark = theme() === 'dark';
  return html`<header class="masthead">
    ${brand()} ${target ? target.picker : hostLinks()}
    <div class="end">
      ${target ? html`${target.actions}<span class="divider"></span>` : nothing}
      ${button(dark ? 'Use the light theme' : 'Use the dark theme', toggleTheme, { icon: dark ? 'sun' : 'moon', iconOnly: true, kind: 'quiet' })}
      ${status && hostMenu(status)}
    </div>
  </header>`;
}
