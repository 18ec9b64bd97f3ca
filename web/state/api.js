// The only module that talks to the daemon.
import { bytes, sentence, share } from '../lib/format.js';
import { QueryCache } from '../lib/query-cache.js';
import { path } from '../lib/url.js';
import { preference, setPreference, sharePreference } from './preferences.js';
import { redraw } from './redraw.js';

const JOB_POLL_MS = 200;
const OF_VALUES = /\/(values|keys)(\?|$)|[?&]values=true/;

export const session = {
  token: () => preference('token', ''),
  /** The daemon refused the last token. */
  refused: false,
};

/** @param {string} token */
export function signIn(token) {
  session.refused = false;
  forgetAnswers();
  setPreference('token', token.trim());
}

/** Signs in only if the daemon takes the token, so that a stale link does not end a good session. @param {string} token */
export async function switchToken(token) {
  const { ok } = await fetch(apiUrl('/status'), { headers: authorization(token) });
  if (!ok) throw new Error('The token in that link was refused. You are still signed in as before.');
  signIn(token);
}

sharePreference('token', forgetAnswers);

/** @param {string} token */
const authorization = (token) => ({ Authorization: `Bearer ${token.replace(/[^!-~]/g, '?')}` });

export function signOut() {
  forgetAnswers();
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

/** @param {string} resource @param {RequestInit} init @param {(url: string, init: RequestInit) => Promise<Response>} transport */
async function send(resource, init = {}, transport = fetch) {
  const token = session.token();
  const headers = { ...init.headers, ...authorization(token) };
  const response = await transport(apiUrl(resource), { ...init, headers }).catch(() => {
    throw failure('heapwatch does not answer. Check that it runs, and that any tunnel to it is open.', 0);
  });
  if (response.ok) return response;
  // The metrics token is known to the daemon, but may not read even the status.
  const refused = response.status === 401 || (response.status === 403 && resource === '/status');
  if (refused && token === session.token()) {
    signOut();
    session.refused = true;
  }
  const problem = await response.json().catch(() => null);
  throw failure(problem?.detail ?? `The server answered with status ${response.status}.`, response.status);
}

/** @param {string} resource */
export const fetchJson = async (resource) => (await send(resource)).json();

const cache = new QueryCache(fetchJson, redraw);
const valuesCache = new QueryCache(async (resource) => (await send(resource, { cache: 'no-store' })).json(), redraw);

/** Called after each drawing, so that values last only while they are on the screen. */
export const forgetUnseenValues = () => valuesCache.sweep();

function forgetAnswers() {
  cache.clear();
  valuesCache.clear();
}

/** @param {string} resource */
export const holdsValues = (resource) => OF_VALUES.test(resource);

/** @type {(resource: string, options?: import('../lib/query-cache.js').QueryOptions) => Query<any>} */
export const load = (resource, options) => (holdsValues(resource) ? valuesCache : cache).load(resource, options);

/** @param {string} resource */
export const fetchText = async (resource) => (await send(resource)).text();

/** @param {Api.Job} job @param {ProgressListener} report */
async function follow(job, report) {
  while (job.state !== 'done' && job.state !== 'failed') {
    report(job);
    await new Promise((resolve) => setTimeout(resolve, JOB_POLL_MS));
    job = await fetchJson(path`/jobs/${job.id}`);
  }
  if (job.state === 'failed') throw failure(job.error?.detail ?? 'The job failed.', job.error?.status ?? 500);
  return job;
}

function noteChange() {
  valuesCache.invalidate(/^\/snapshots\/[^/]+\/values$/);
  cache.invalidate(/^\/(targets|processes|snapshots\/[^/]+$)/);
}

/**
 * Makes a change and gives its result. Long work runs as a job, whose progress goes to `report`.
 * @param {string} method
 * @param {string} resource
 * @param {object} [body]
 * @param {ProgressListener} [report]
 */
export async function change(method, resource, body, report) {
  const headers = {
    ...(report && { Prefer: 'respond-async' }),
    ...(body && { 'Content-Type': 'application/json' }),
  };
  try {
    const response = await send(resource, { method, headers, body: JSON.stringify(body) });
    if (response.status === 204) return null;
    const answer = await response.json();
    return response.status === 202 && report ? (await follow(answer, report)).result : answer;
  } finally {
    noteChange();
  }
}

/** Like fetch, which cannot tell how much it has sent. @param {string} url @param {RequestInit} init @param {ProgressListener} report @returns {Promise<Response>} */
function fetchWithProgress(url, { method = 'POST', headers = {}, body }, report) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) =>
      report({ phase: `Uploading: ${bytes(loaded)} of ${bytes(total)}`, progress: share(loaded, total) });
    request.onload = () => resolve(new Response(request.responseText, { status: request.status }));
    request.onerror = reject;
    request.send(/** @type {Blob} */ (body));
  });
}

/** Posts a file, and gives the job that read it, once that is done. @param {string} resource @param {Blob} file @param {ProgressListener} report */
export async function upload(resource, file, report) {
  const headers = { Prefer: 'respond-async', 'Content-Type': 'application/octet-stream' };
  try {
    const response = await send(resource, { headers, body: file }, (url, init) => fetchWithProgress(url, init, report));
    return await follow(await response.json(), report);
  } finally {
    noteChange();
  }
}

/** @param {Blob} content @param {string} name */
export function saveFile(content, name) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Saves an answer as a file. A plain link would not carry the token. @param {string} resource @param {string} name */
export const download = async (resource, name) => saveFile(await (await send(resource)).blob(), name);
