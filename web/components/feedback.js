// What the page shows in place of data: waiting, failure, emptiness, and the progress of tasks.
import { sentence } from '../lib/format.js';
import { dismiss, tasks } from '../state/tasks.js';
import { button } from './controls.js';
import { icon, severityIcon } from './icons.js';
import { html, noChange, nothing, repeat } from './lit.js';
import { prose } from './prose.js';

/** @param {string} severity @param {unknown} text @param {unknown} [action] */
export function notice(severity, text, action) {
  return html`<div class="notice ${severity}">${severityIcon(severity)}<p>${prose(text)}</p>${action}</div>`;
}

/** The daemon's remarks on an answer. @param {string[] | null | undefined} remarks */
export const notes = (remarks) => remarks?.map((remark) => notice('info', sentence(remark)));

/** @param {string} title @param {unknown} advice what to press @param {unknown} [action] */
export function empty(title, advice, action) {
  return html`<div class="empty"><b>${title}</b><p>${prose(advice)}</p>${action}</div>`;
}

/** A conflict means that the data was not recorded, which is no fault. @param {Failure} error */
export function failed({ status, message }) {
  const retry = status === 500 ? button('Try again', () => location.reload(), { kind: 'quiet link' }) : nothing;
  return html`<div role="alert">${notice(status === 409 ? 'info' : 'critical', message, retry)}</div>`;
}

/**
 * Draws a query's answer. Until it comes, what was there stays (with its own links) and fades.
 * @template T
 * @param {Query<T>} query
 * @param {(data: T) => unknown} view
 */
export function loaded({ data, error }, view) {
  const content = data === undefined ? (error ? failed(error) : noChange) : view(data);
  return html`<div class="loadable" aria-busy=${content === noChange}>${content}</div>`;
}

/** @param {import('../state/tasks.js').Task} task */
function toast(task) {
  const running = task.state === 'running';
  const progress =
    task.progress == null
      ? html`<progress aria-label=${task.title}></progress>`
      : html`<progress aria-label=${task.title} value=${task.progress}></progress>`;
  return html`<div class="toast ${task.state}">
    ${running ? html`<span class="spinner"></span>` : icon(task.state === 'done' ? 'check' : 'critical')}
    <div><b>${task.title}</b><p>${prose(task.detail)}</p>${running ? progress : nothing}</div>
    ${running ? nothing : button('Dismiss', () => dismiss(task), { icon: 'close', iconOnly: true, kind: 'quiet' })}
  </div>`;
}

export const toasts = () => html`<div class="toasts" role="status">${repeat(tasks, (task) => task, toast)}</div>`;
