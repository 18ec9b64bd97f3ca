// Work that the user started: its progress while it runs, then its outcome.
import { redraw } from './redraw.js';

const OUTCOME_MS = 8000;

/**
 * @typedef {object} Task
 * @property {string} title
 * @property {'running' | 'done' | 'failed'} state
 * @property {string} [detail]
 * @property {Figure} [progress] from 0 to 1
 */

/** @type {Set<Task>} */
export const tasks = new Set();

/** @param {Task} task */
export function dismiss(task) {
  tasks.delete(task);
  redraw();
}

/** @param {string} title */
export const isRunning = (title) => [...tasks].some((task) => task.title === title && task.state === 'running');

/**
 * `work` may give a sentence on its outcome. A failure stays on the screen until it is dismissed.
 * @param {string} title
 * @param {(report: ProgressListener) => Promise<string | void>} work
 */
export async function runTask(title, work) {
  /** @type {Task} */
  const task = { title, state: 'running' };
  tasks.add(task);
  redraw();
  try {
    const outcome = await work((job) => {
      Object.assign(task, { detail: job.phase ?? job.state, progress: job.progress });
      redraw();
    });
    Object.assign(task, { state: 'done', detail: outcome });
    setTimeout(() => dismiss(task), outcome ? OUTCOME_MS : 0);
  } catch (error) {
    Object.assign(task, { state: 'failed', detail: /** @type {Error} */ (error).message });
  }
  redraw();
}

/** @param {string} text @param {string} outcome */
export function copyText(text, outcome) {
  return runTask('Copy', async () => {
    if (navigator.clipboard) {
      await navigator.clipboard.writeText(text);
      return outcome;
    }
    // The clipboard interface exists only on localhost and over TLS.
    const field = document.body.appendChild(document.createElement('textarea'));
    field.value = text;
    field.select();
    const copied = document.execCommand('copy');
    field.remove();
    if (!copied) throw new Error(`The browser refused to copy: ${text}`);
    return outcome;
  });
}
