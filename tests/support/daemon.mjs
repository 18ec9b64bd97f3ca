// A real daemon on a free loopback port. Every answer from its API is checked against openapi.yaml.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkResponse } from './openapi.mjs';
import { BINARY, Child, PATIENCE_MS, eventually, scratchDirectory } from './process.mjs';

const WHOLE_PATH = /^\/(api\/|metrics|healthz|sign-in)/;

export class Daemon extends Child {
  /** The token of a role: admin, read or metrics. */
  token(role = 'admin') {
    return readFileSync(join(this.stateDir, `${role}.token`), 'utf8').trim();
  }

  /**
   * `{ status, headers, body, bytes }`, whatever the status. A path is under /api/v1 unless it starts with
   * /api/, /metrics, /healthz or /sign-in. `body` is sent as JSON unless it is a string or a Buffer. `token: null` sends none.
   */
  async request(method, path, { body, headers = {}, token = this.token() } = {}) {
    const url = new URL(WHOLE_PATH.test(path) ? path : `/api/v1${path}`, this.url);
    const response = await fetch(url, {
      method,
      headers: { ...(token === null ? {} : { authorization: `Bearer ${token}` }), ...headers },
      body: body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson = /json/.test(response.headers.get('content-type') ?? '');
    const result = { status: response.status, headers: response.headers, bytes };
    result.body = isJson ? JSON.parse(bytes) : bytes.toString();
    checkResponse(method, url.pathname, result);
    return result;
  }

  /** The body of a request that must succeed. */
  async call(method, path, body) {
    const response = await this.request(method, path, { body });
    assert.ok(response.status < 300, `${method} ${path}: ${response.status} ${JSON.stringify(response.body)}`);
    return response.body;
  }

  get = (path) => this.call('GET', path);
  post = (path, body) => this.call('POST', path, body);
  put = (path, body) => this.call('PUT', path, body);
  patch = (path, body) => this.call('PATCH', path, body);
  delete = (path) => this.call('DELETE', path);

  /** Waits until the target with this pid or name is watched. */
  target(key) {
    return eventually(() => this.get(`/targets/${key}`), { what: `the target ${key}` });
  }

  /** Takes a snapshot. The pause is generous, since tests share their cores. */
  snapshot(target, options = {}) {
    return this.post(`/targets/${target}/snapshots`, { max_pause_ms: 10_000, ...options });
  }

  /** With the daemon's own pause budget. */
  defaultSnapshot(target) {
    return this.post(`/targets/${target}/snapshots`);
  }

  stop(signal = 'SIGTERM') {
    return super.stop(signal);
  }
}

/**
 * Starts `heapwatch serve --pid ...`, or `heapwatch run -- ...program`, with no schedule unless `interval` is given.
 * With neither it would watch the whole host, so it then needs `wrapper: OWN_PID_NAMESPACE`.
 */
export async function startDaemon(options = {}) {
  const { pids = [], program, args = [], interval = 'off', stateDir = scratchDirectory(), ...rest } = options;
  const { wrapper = [], binary = BINARY, env, ...spawnOptions } = rest;
  assert.ok(pids.length || program || wrapper.length, 'a test may watch only the processes that it started');
  const daemon = new Daemon(
    [
      ...[...wrapper, binary, program ? 'run' : 'serve', '--listen', '127.0.0.1:0', '--state-dir', stateDir],
      ...(interval === null ? [] : ['--interval', interval]),
      ...pids.flatMap((pid) => ['--pid', pid]),
      ...args,
      ...(program ? ['--', ...program] : []),
    ],
    { env: { TMPDIR: scratchDirectory(), ...env }, ...spawnOptions },
  );
  daemon.stateDir = stateDir;
  daemon.url = (await daemon.waitFor(/listening on (https?:\/\/[\w.:[\]]+)\s/))[1];
  return daemon;
}
