// `make demo`, as a new user would run it.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { descendantsOf } from '../support/capture.mjs';
import { Child, eventually, run } from '../support/process.mjs';

// With none of the settings of the make that may be running these tests.
const env = { MAKEFLAGS: '', MAKELEVEL: '' };

async function startDemo(t) {
  const demo = new Child(['make', 'demo', 'LISTEN=127.0.0.1:0'], { env });
  t.after(() => demo.stop());
  const [, url, token] = await demo.waitFor(/(http:\S+)\/#token=(\S+)\n/);
  const send = async (path, init) =>
    (await fetch(`${url}/api/v1${path}`, { headers: { authorization: `Bearer ${token}` }, ...init })).json();
  demo.get = (path) => send(path);
  demo.post = (path, body) => send(path, { method: 'POST', body: JSON.stringify(body) });
  await eventually(async () => (await demo.get('/targets/Shop')).latest_snapshot);
  return Object.assign(demo, { address: new URL(url).host, token });
}

async function assertLeavesNothing(demo, stop) {
  const pids = descendantsOf(demo.pid).map(({ pid }) => pid);
  assert.ok(pids.length >= 4, 'the script, the warden, the server and the shop');
  stop();
  await demo.exited;
  await eventually(() => !pids.some((pid) => existsSync(`/proc/${pid}/exe`)), { timeout: 20_000 });
}

test('it finds the leaks, and Ctrl-C leaves no process behind', async (t) => {
  const demo = await startDemo(t);
  await eventually(async () => {
    const { items } = await demo.get('/targets/Shop/snapshots/latest/findings');
    const titles = items.map(({ title }) => title).join('\n');
    assert.match(titles, /^Shop.Order grew by .* held by static Shop.Cache.orders, allocated at Cache.cs:\d+$/m);
    assert.match(titles, /event static Shop.Prices.Changed .* Shop.Cart/);
    assert.match(titles, /dynamic assemblies/);
    assert.match(titles, /Shop.Thumbnails.Resize/);
    return true;
  });

  const { token_command } = await (await fetch(`http://${demo.address}/sign-in`)).json();
  assert.equal((await run(['sh', '-c', `cd / && ${token_command}`])).stdout.trim(), demo.token);

  const { id } = await demo.post('/targets/Shop/snapshots', { values: true, max_pause_ms: 10_000 });
  const first = async (list) => (await demo.get(`/snapshots/${id}/${list}`)).items[0];
  assert.match((await first('async')).stack, /Shop.Payments.AskBank/);
  assert.equal((await first('threads?filter=Warehouse.Pack')).count, 4);
  assert.equal((await first('waste?kind=empty&filter=Offers')).count, 10_000);
  const type = await first('types?filter=Shop.SearchResult&sort=-count');
  const { prefixes } = await demo.get(`/snapshots/${id}/types/${type.id}/values?field=Key`);
  assert.equal(prefixes.find(({ text }) => text === 'search:shoes:').share, 0.94);

  const second = await run(['make', 'demo', `LISTEN=${demo.address}`], { env });
  assert.notEqual(second.code, 0);
  assert.match(second.stderr, /in use/);
  await assertLeavesNothing(demo, () => process.kill(-demo.pid, 'SIGINT'));
});

test('SIGTERM leaves no process behind', async (t) => {
  const demo = await startDemo(t);
  await assertLeavesNothing(demo, () => demo.process.kill('SIGTERM'));
});
