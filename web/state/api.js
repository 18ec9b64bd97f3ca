// The only module that talks to the daemon.
import { sentence } from '../lib/format.js';
import { QueryCache } from '../lib/query-cache.js';
import { path } from '../lib/url.js';
import { preference, setPreference } from './preferences.js';
import { redraw } from './redraw.js';

const JOB_POLL_MS = 200;

export const session = {
  token: () => preference('token', ''),
  /** The daemon refused the last token. */
  refused: false,
};

/** @param {string} token */
export function signIn(token) {
  session.refused = false;
  cache.clear();
  setPreference('token', token.trim());
}

export function signOut() {
  cache.clear();
  setPreference('token', null);
}

/** Paths that start with a slash are the API's; others lie beside the page. @param {string} resource */
export function apiUrl(resource) {
  return new URL(resource.startsWith('/') ? `api/v1${resource}` : resource, document.baseURI).href;
}

/** @param {string} message @param {number} status 0 when there was no answer @returns {Failure} */
function failure(message, status) {
  return Object.assign(new Error(sentence(message)), {
    status,
    transient: status === 0 || status === 429 || status > 501,
  });
}

/** @param {string} resource @param {RequestInit} init */
async function send(resource, init = {}) {
  const token = session.token();
  const headers = { ...init.headers, Authorization: `Bearer ${token.replace(/[^!-~]/g, '?')}` };
  const response = await fetch(apiUrl(resource), { ...init, headers }).catch(() => {
    throw failure('heapwatch does not answer. Check that it runs, and that any tunnel to it is open.', 0);
  });
  if (response.ok) return response;
  if (response.status === 401 && token === session.token()) {
    signOut();
    session.refused = true;
  }
  const problem = await response.json().catch(() => null);
  throw failure(problem?.detail ?? `The server answered with status ${response.status}.`, response.status);
}

const cache = new QueryCache(async (resource) => (await send(resource)).json(), redraw);

/** @type {(resource: string, options?: import('../lib/query-cache.js').QueryOptions) => Query<any>} */
export const load = (resource, options) => cache.load(resource, options);

/** @param {string} resource */
export const fetchText = async (resource) => (await send(resource)).text();

/** @param {Api.Job} job @param {(job: Api.Job) => void} report */
async function follow(job, report) {
  while (job.state !== 'done' && job.state !== 'failed') {
    report(job);
    await new Promise((resolve) => setTimeout(resolve, JOB_POLL_MS));
    job = await (await send(path`/jobs/${job.id}`)).json();
  }
  if (job.state === 'failed') throw failure(job.error?.detail ?? 'The job failed.', job.error?.status ?? 500);
  return job.result;
}

/**
 * Makes a change and gives its result. Long work runs as a job, whose progress goes to `report`.
 * @param {string} method
 * @param {string} resource
 * @param {object | Blob} [body]
 * @param {(job: Api.Job) => void} [report]
 */
export async function change(method, resource, body, report) {
  const raw = body instanceof Blob;
  const headers = {
    ...(report && { Prefer: 'respond-async' }),
    ...(body && { 'Content-Type': raw ? 'application/octet-stream' : 'application/json' }),
  };
  try {
    const response = await send(resource, { method, headers, body: raw ? body : JSON.stringify(body) });
    if (response.status === 204) return null;
    const answer = await response.json();
    return response.status === 202 && report ? await follow(answer, report) : answer;
  } finally {
    cache.invalidate(/^\/(targets|processes|snapshots\/[^/]+$)/);
  }
}

/** Saves an answer as a file. A plain link would not carry the token. @param {string} resource @param {string} name */
export async function download(resource, name) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(await (await send(resource)).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
