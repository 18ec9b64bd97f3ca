// Who gets in: tokens, Host, Origin and TLS.
import assert from 'node:assert/strict';
import { statSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { join } from 'node:path';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { spec } from '../support/openapi.mjs';
import { eventually, scratchDirectory } from '../support/process.mjs';
import { assertProblem, rawRequest, startSleeper, watch, writeCertificate } from './helpers.mjs';

const sleeper = startSleeper();
const args = ['--allowed-host', 'heap.example', '--external-url', 'https://ops.example/heapwatch'];
const daemon = await watch([sleeper], { args });
const authorization = `Authorization: Bearer ${daemon.token()}`;

const operations = Object.entries(spec.paths).flatMap(([path, item]) =>
  ['get', 'post', 'put', 'patch', 'delete']
    .filter((method) => item[method] && path.startsWith('/api/'))
    .map((method) => [method.toUpperCase(), path.replace(/\{[^}]+\}/g, 'x')]),
);

test('every data route needs a token, and each role opens only its own', async () => {
  assert.ok(operations.length > 20);
  for (const [method, path] of operations) {
    const missing = await daemon.request(method, path, { token: null });
    assertProblem(missing, 401, 'unauthorized', /Authorization: Bearer/);
    assert.match(missing.headers.get('www-authenticate'), /^Bearer/);
    assertProblem(await daemon.request(method, path, { token: daemon.token('metrics') }), 403, 'role', /metrics/);
    if (method !== 'GET') {
      assertProblem(await daemon.request(method, path, { token: daemon.token('read') }), 403, 'role', /only GET/);
    }
  }
  assert.equal((await daemon.request('GET', '/status', { token: daemon.token('read') })).body.role, 'read');
  assert.equal((await daemon.get('/status')).role, 'admin');
  assert.equal((await daemon.request('GET', '/metrics', { token: null })).status, 401);
  assert.equal((await daemon.request('GET', '/metrics', { token: daemon.token('metrics') })).status, 200);
});

test('a wrong token is named as such, however close it is', async () => {
  const right = daemon.token();
  for (const token of ['wrong', right.slice(0, -1), `${right}0`, right.toUpperCase(), right + 'x'.repeat(600)]) {
    assertProblem(await daemon.request('GET', '/targets', { token }), 401, 'unauthorized', /token is wrong/);
  }
});

test('tokens are private files, and never in the log', () => {
  for (const role of ['admin', 'read', 'metrics']) {
    assert.equal(statSync(join(daemon.stateDir, `${role}.token`)).mode & 0o777, 0o600);
    assert.ok(!(daemon.stdout + daemon.stderr).includes(daemon.token(role)));
  }
});

test('the dashboard, the description and the health check need none', async () => {
  assert.deepEqual((await daemon.request('GET', '/healthz', { token: null })).body, { status: 'ok' });
  assert.deepEqual((await daemon.request('GET', '/sign-in', { token: null })).body, { token_command: null });
  assert.match(await (await fetch(`${daemon.url}/openapi.yaml`)).text(), /^openapi: 3\.1/);
  assert.equal((await fetch(`${daemon.url}/api-spec/paths/heap.yaml`)).status, 200);

  const page = await fetch(`${daemon.url}/?utm_source=chat`);
  assert.match(await page.text(), /<title>/);
  assert.match(page.headers.get('content-security-policy'), /default-src 'none'.*frame-ancestors 'none'/);
  assert.equal(page.headers.get('x-content-type-options'), 'nosniff');
  const again = await rawRequest(daemon, [
    'GET / HTTP/1.1',
    'Host: localhost',
    `If-None-Match: ${page.headers.get('etag')}`,
  ]);
  assert.deepEqual([again.status, again.body], [304, '']);
});

test('only the embedded files are served', async () => {
  for (const path of ['/../admin.token', '/api-spec/../openapi.yaml', '/api-spec%2Fparameters.yaml', '/api-spec']) {
    assertProblem(await rawRequest(daemon, [`GET ${path} HTTP/1.1`, 'Host: localhost']), 404, 'not-found', /route/);
  }
});

test('Host must be an address, localhost or a configured name', async () => {
  const ask = (...hosts) =>
    rawRequest(daemon, ['GET /api/v1/status HTTP/1.1', authorization, ...hosts.map((host) => `Host: ${host}`)]);
  for (const host of ['localhost', 'LOCALHOST:9', '10.1.2.3:80', '[::1]:7878', 'heap.example.', 'ops.example:443']) {
    assert.equal((await ask(host)).status, 200, host);
  }
  for (const host of ['other.example', 'localhost.other.example', '127.0.0.1.other.example', 'x.heap.example']) {
    assertProblem(await ask(host), 403, 'host', /--allowed-host/);
  }
  for (const hosts of [[], ['localhost', 'other.example'], ['localhost:80x'], ['[::1']]) {
    assert.equal((await ask(...hosts)).status, 400, String(hosts));
  }
});

test('a page of another site is refused', async () => {
  const ask = (origin) =>
    rawRequest(daemon, ['GET /api/v1/status HTTP/1.1', authorization, 'Host: localhost:7', `Origin: ${origin}`]);
  for (const origin of ['http://localhost:7', 'https://ops.example', 'https://heap.example:8443']) {
    assert.equal((await ask(origin)).status, 200, origin);
  }
  for (const origin of [
    'null',
    'http://localhost:8',
    'http://other.example',
    'https://ops.example.org',
    'https://ops',
  ]) {
    assertProblem(await ask(origin), 403, 'origin', /--external-url/);
  }
});

function secureStatus(url, token, options) {
  return new Promise((done, fail) => {
    const headers = { authorization: `Bearer ${token}` };
    get(`${url}/api/v1/status`, { headers, agent: false, ...options }, (response) => {
      done(response.resume().statusCode);
    }).on('error', fail);
  });
}

test('TLS 1.2 and later, with a certificate and a provisioned token that SIGHUP reloads', async (t) => {
  const directory = scratchDirectory();
  const [tokenFile, first, second] = [join(directory, 'token'), 'first-token-0123456789', 'second-token-0123456789'];
  writeFileSync(tokenFile, `\ufeff ${first}\r\n`);
  let ca = await writeCertificate(directory, 'first');
  const secure = await startDaemon({
    pids: [sleeper.pid],
    args: ['--tls-cert', `${directory}/cert.pem`, '--tls-key', `${directory}/key.pem`, '--read-token-file', tokenFile],
  });
  t.after(() => secure.stop());

  assert.match(secure.url, /^https:/);
  assert.equal(await secureStatus(secure.url, first, { ca }), 200);
  assert.equal(await secureStatus(secure.url, first, { ca, maxVersion: 'TLSv1.2' }), 200);
  const old = { ca, minVersion: 'TLSv1', maxVersion: 'TLSv1.1', ciphers: 'DEFAULT@SECLEVEL=0' };
  await assert.rejects(secureStatus(secure.url, first, old));

  ca = await writeCertificate(directory, 'second');
  writeFileSync(tokenFile, second);
  secure.process.kill('SIGHUP');
  await eventually(async () => (await secureStatus(secure.url, second, { ca })) === 200);
  assert.equal(await secureStatus(secure.url, first, { ca }), 401);

  await writeCertificate(directory, 'third');
  writeFileSync(join(directory, 'cert.pem'), ca);
  secure.process.kill('SIGHUP');
  await secure.waitFor(/--tls-key does not go with --tls-cert/);
  assert.equal(await secureStatus(secure.url, second, { ca }), 200);
});
