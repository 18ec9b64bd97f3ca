import { functionName, sourceLocation, stackText } from '../lib/stack-text.js';
import { copyText } from '../state/tasks.js';
import { button } from './controls.js';
import { html, nothing } from './lit.js';

/** @param {Api.Frame} frame */
export function frameLine(frame) {
  const source = sourceLocation(frame);
  return html`<code>${functionName(frame)}</code>
    ${source ? html`<b class="source" data-tip=${sourceLocation(frame, String)}>${source}</b>` : frame.module ? html`<span class="muted">${frame.module}</span>` : nothing}`;
}

/** @param {Api.Frame[]} frames */
export const copyStackButton = (frames) =>
  button('Copy', () => copyText(stackText(frames), 'The call stack is on the clipboard.'), {
    icon: 'copy',
    kind: 'quiet',
  });

/** @param {Api.Frame[]} frames innermost first */
export const callStack = (frames) =>
  html`<ol class="call-stack">${frames.map((frame) => html`<li>${frameLine(frame)}</li>`)}</ol>`;

/** For a table's open row. @param {{frames: Api.Frame[]}} row */
export const stackOfRow = ({ frames }) =>
  html`<div class="line top">${callStack(frames)}<div class="end">${copyStackButton(frames)}</div></div>`;
