// The system page map.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { OWN_PID_NAMESPACE, ROOT } from '../support/process.mjs';
import { nativePath, startNative } from '../support/target.mjs';

const IS_ROOT = process.getuid() === 0;
const residentPages = (totals) =>
  Object.entries(totals).reduce((total, [symbol, pages]) => total + ('-P'.includes(symbol) ? 0 : pages), 0);

describe('a page map', async () => {
  const [target, other] = [startNative('memory_shapes'), startNative('memory_shapes')];
  await Promise.all([target.readLine(), other.readLine()]);
  const daemon = await startDaemon({ pids: [target.pid] });
  const directory = mkdtempSync(join(ROOT, 'build/page-map-'));
  after(() => {
    rmSync(directory, { recursive: true });
    return Promise.all([target.stop(), other.stop(), daemon.stop()]);
  });

  test('gives each of the 13 symbols to the page that was made for it', async () => {
    const expected = (await target.ask(`symbols ${directory}/file`)).trim().split(' ');
    assert.equal(new Set(expected.map((pair) => pair[0])).size, 13);
    const map = await daemon.post('/page-maps', { pids: [target.pid] });
    const { items } = await daemon.get(`/page-maps/${map.id}/lines?limit=10000`);
    for (const pair of expected) {
      const index = (line) => Math.floor((parseInt(pair.slice(2), 16) - Number(line.base_address)) / map.page_size);
      const line = items.find((line) => index(line) >= 0 && index(line) < line.page_count);
      const symbol = pair[0] === 'd' && !map.duplicates_known ? 'W' : pair[0];
      assert.equal(line.symbol ?? line.pages[index(line)], symbol, pair);
    }
    const rss = 1024 * readFileSync(`/proc/${target.pid}/smaps_rollup`, 'utf8').match(/^Rss: +(\d+)/m)[1];
    assert.equal(residentPages(map.totals) * map.page_size, rss);
  });

  test('folds a reservation, and lists shared pages once', async () => {
    await other.ask(`reserve ${256 * 2 ** 30}`);
    const map = await daemon.post('/page-maps', { pids: [target.pid, other.pid, other.pid] });
    const [first, second] = map.processes;
    assert.deepEqual(
      map.processes.map((process) => process.pid),
      [target.pid, other.pid],
    );
    assert.equal(map.totals.C, first.totals.C + second.totals.C);
    assert.ok(map.duplicates_known ? second.totals.d > second.totals.C : second.totals.d === null);
    assert.ok(second.modules.some((module) => module.path === nativePath('memory_shapes')));

    const lines = await daemon.get(`/page-maps/latest/lines?pid=${other.pid}&sort=-page_count`);
    assert.equal(lines.total, second.lines);
    assert.ok(lines.total < 200 && lines.items[0].symbol === '-' && lines.items[0].page_count >= 2 ** 26 - 32);
  });

  test('keeps one line of text to a line, whatever a file is called', async () => {
    await target.ask(`file ${Buffer.from(`${directory}/line\nbreak\x1b`).toString('hex')}`);
    const map = await daemon.post('/page-maps', { pids: [target.pid] });
    const text = await daemon.get(`/page-maps/${map.id}?format=text`);
    assert.equal(text.match(/^[0-9a-f]{12,} /gm).length, map.processes[0].lines);
    assert.ok(text.includes('line\\x0abreak\\x1b'));
    assert.match(text, new RegExp(`^Pages in all: -=\\d+ C=${map.totals.C} `, 'm'));
  });

  test('refuses what is not a list of processes', async () => {
    for (const pids of [[], 'all', [0], ['12'], [1.5]]) {
      assert.equal((await daemon.request('POST', '/page-maps', { body: { pids } })).status, 400);
    }
    const missing = await daemon.request('POST', '/page-maps', { body: { pids: [2 ** 30] } });
    assert.deepEqual([missing.status, missing.body.detail.includes(2 ** 30)], [404, true]);
    assert.equal((await daemon.request('GET', '/page-maps/m0')).status, 404);
  });

  test('says that duplicates are unknown without the right to see frame numbers', async (t) => {
    const wrapper = IS_ROOT ? ['setpriv', '--bounding-set=-sys_admin'] : [];
    const limited = await startDaemon({ pids: [target.pid], wrapper });
    t.after(() => limited.stop());
    const map = await limited.post('/page-maps', { pids: [target.pid] });
    assert.deepEqual([map.duplicates_known, map.totals.d], [false, null]);
    assert.match(map.notes.join(), /Duplicates are unknown/);
  });
});

test('a map of everything adds up while processes come and go', async (t) => {
  const churn = '(while :; do sleep 0.01; done) & exec "$@"';
  const daemon = await startDaemon({ wrapper: [...OWN_PID_NAMESPACE, 'sh', '-c', churn, 'sh'] });
  t.after(() => daemon.stop('SIGKILL'));
  for (let round = 0; round < 10; round++) {
    const map = await daemon.post('/page-maps');
    const lines = await daemon.get(`/page-maps/${map.id}/lines?limit=0`);
    assert.ok(map.processes.some((process) => process.name === 'heapwatch'));
    assert.equal(
      lines.total,
      map.processes.reduce((total, process) => total + process.lines, 0),
    );
  }
});
