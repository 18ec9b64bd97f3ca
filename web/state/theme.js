import { preference, setPreference } from './preferences.js';
import { redraw } from './redraw.js';

const systemDark = matchMedia('(prefers-color-scheme: dark)');
systemDark.addEventListener('change', redraw);
const systemTheme = () => (systemDark.matches ? 'dark' : 'light');

export const theme = () => preference('theme', systemTheme());

/** Switching back to the system's theme follows the system again. */
export function toggleTheme() {
  const next = theme() === 'dark' ? 'light' : 'dark';
  setPreference('theme', next === systemTheme() ? null : next);
}

/** Resolves a CSS colour, variables included, for drawing on a canvas. @param {string} colour */
export function resolveColour(colour) {
  const probe = document.body.appendChild(document.createElement('span'));
  probe.style.color = colour;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}
