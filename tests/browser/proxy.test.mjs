// The dashboard and the API under a sub-path of a real nginx, with the configuration in packaging/.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { endLater, startSleeper, watch } from '../api/helpers.mjs';
import { Child, ROOT, eventually, scratchDirectory } from '../support/process.mjs';
import { buttonOf, launchBrowser, show, signedInPage } from './support/browser.mjs';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

const site = `127.0.0.1:${await freePort()}`;
const url = `http://${site}/heapwatch`;
const sleeper = startSleeper();
const daemon = await watch([sleeper], { args: ['--external-url', url] });

const directory = scratchDirectory();
const location = readFileSync(join(ROOT, 'packaging/nginx.conf'), 'utf8').replace('http://127.0.0.1:7878', daemon.url);
const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${directory};`);
writeFileSync(
  join(directory, 'nginx.conf'),
  `daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
  http { access_log off; ${temporary.join(' ')} server { listen ${site}; location / { return 404; } ${location} } }`,
);
endLater(new Child(['nginx', '-p', directory, '-c', 'nginx.conf'], { env: { PATH: `${process.env.PATH}:/usr/sbin` } }));
await eventually(async () => (await fetch(`${url}/healthz`)).ok);

test('the dashboard signs in, takes a snapshot and draws the reference, asking only under the sub-path', async () => {
  const browser = await launchBrowser();
  after(() => browser.close());
  const page = await signedInPage(browser, daemon, { url });
  const asked = [];
  page.on('request', (request) => asked.push(request.url()));
  await page.goto(url);
  await page.getByRole('link', { name: 'sleep' }).first().click();
  await buttonOf(page, 'Take snapshot').first().click();
  await eventually(async () => (await daemon.get(`/targets/${sleeper.pid}`)).snapshot_count);
  await show(page, '#/api');
  await page.getByText('Force a full GC').first().waitFor();

  assert.deepEqual(page.errors, []);
  assert.deepEqual(
    asked.filter((address) => !address.startsWith(url)),
    [],
  );
});

test('Location, and an import, pass through it', async () => {
  const headers = { authorization: `Bearer ${daemon.token()}` };
  const taken = await fetch(`${url}/api/v1/targets/sleep/snapshots`, { method: 'POST', headers });
  const snapshot = new URL(taken.headers.get('location'), taken.url);
  assert.equal(snapshot.href, `${url}/api/v1/snapshots/${(await taken.json()).id}`);

  const body = await (await fetch(`${snapshot}/export`, { headers })).arrayBuffer();
  assert.equal((await fetch(`${url}/api/v1/snapshots`, { method: 'POST', headers, body })).status, 201);
});
