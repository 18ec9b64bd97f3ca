import { reworded } from '../lib/wording.js';
import { html } from './lit.js';

/** The daemon puts commands and names between backticks. Anything but a string is left as it is. @param {unknown} text */
export const prose = (text) =>
  typeof text === 'string'
    ? reworded(text)
        .split(/`([^`]+)`/)
        .map((part, i) => (i % 2 ? html`<code>${part}</code>` : part))
    : text;
