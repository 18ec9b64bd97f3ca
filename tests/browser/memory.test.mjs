// The Memory view and the page map, seen through a proxy's sub-path.
import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { after, afterEach, before, test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { Child, scratchDirectory } from '../support/process.mjs';
import { nativePath, startTarget } from '../support/target.mjs';
import {
  accessibilityViolations,
  buttonOf,
  cardOf,
  downloadOf,
  exactBytes,
  launchBrowser,
  linkOf,
  press,
  rowsOf,
  settled,
  show,
  signedInPage,
} from './support/browser.mjs';

const PREFIX = '/tools/heapwatch';
const MARKUP = '<img src=x>';
const REGIONS = 3000;
let browser, ledger, native, daemon, proxy, page, home, snapshot;

/** Serves the daemon under PREFIX, and nothing outside it. */
async function startProxy(upstream) {
  const server = createServer((incoming, outgoing) => {
    if (!incoming.url.startsWith(`${PREFIX}/`)) return void outgoing.writeHead(404).end();
    const { method, headers } = incoming;
    const relay = request(upstream + incoming.url.slice(PREFIX.length), { method, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(relay.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

before(async () => {
  const program = join(scratchDirectory(), MARKUP);
  copyFileSync(nativePath('striped_regions'), program);
  native = new Child([program, REGIONS]);
  ledger = startTarget('Ledger');
  [browser] = await Promise.all([launchBrowser(), ledger.readLine(), native.readLine()]);
  daemon = await startDaemon({ pids: [ledger.pid, native.pid] });
  home = `#/targets/${(await daemon.target(ledger.pid)).id}`;
  await daemon.snapshot(ledger.pid);
  await ledger.ask('add 300000');
  await ledger.ask('thread');
  snapshot = await daemon.snapshot(ledger.pid);
  await daemon.snapshot(native.pid);
  proxy = await startProxy(daemon.url);
  page = await signedInPage(browser, daemon, { url: `http://127.0.0.1:${proxy.address().port}${PREFIX}` });
});
after(async () => {
  await browser?.close();
  await Promise.all([proxy?.close(), daemon?.stop(), ledger?.stop(), native?.stop()]);
});
afterEach(() => assert.deepEqual(page.errors.splice(0), []));

const column = async (name) => (await rowsOf(page, 'Regions')).map((row) => row[name]);

test('the pie sums to resident memory, and the account names its parts', async () => {
  await show(page, `${home}/memory`);
  assert.equal(
    await exactBytes(cardOf(page, 'Categories').locator('figcaption [data-tip]')),
    snapshot.memory.resident_bytes,
  );
  const { parts } = await daemon.get(`/snapshots/${snapshot.id}/account`);
  const text = await cardOf(page, 'Where the memory went').innerText();
  for (const { label } of parts) assert.ok(text.includes(label), label);

  assert.ok((await column('Change')).some((change) => change.startsWith('+')));
  await show(page, `${home}/memory?filter=auditor`);
  assert.match((await column('Comment'))[0], /^New .*auditor/);
});

test('the account and the timeline save as CSV', async () => {
  await show(page, `${home}/memory`);
  const saved = async (label) => String(await downloadOf(buttonOf(page, label))).split('\r\n');
  const { parts } = await daemon.get(`/snapshots/${snapshot.id}/account`);
  const stacks = parts.find(({ name }) => name === 'stacks');
  assert.match((await saved('Save the account as CSV')).join('\n'), new RegExp(`^stacks,.*,${stacks.bytes},`, 'm'));

  const [first] = (await daemon.get(`/targets/${ledger.pid}/timeline`)).samples;
  const [header, line] = await saved('Save the timeline as CSV');
  assert.deepEqual([header, line], [Object.keys(first).join(), Object.values(first).join()]);
});

test('a double click on a category filters the regions, and so does a wildcard', async () => {
  await show(page, `${home}/memory`);
  await page.locator('[data-slice=stack]').dispatchEvent('dblclick');
  await settled(page);
  assert.ok((await column('Comment')).every((comment) => /stack|thread/i.test(comment)));
  await press(buttonOf(page, 'Stack'));
  await page.getByLabel('Filter, such as Large*').fill('Large*');
  await settled(page);
  assert.ok((await column('Comment')).every((comment) => comment.includes('Large Object Heap')));
});

test('the toolbar shows reserved and free space, and groups by allocation base', async () => {
  await show(page, `${home}/memory?baseline=none&sort=-size_bytes`);
  assert.deepEqual(new Set(await column('State')), new Set(['Committed']));
  await press(page.getByLabel('Show Reserved'));
  assert.equal((await column('State'))[0], 'Reserved');
  assert.match((await column('Protect'))[0], /PAGE_NOACCESS/);
  await press(page.getByLabel('Show Free'));
  assert.equal((await column('State'))[0], 'Free');
  await press(page.getByLabel('Show Free'));
  await press(page.getByLabel('Group By Allocation Base'));
  assert.ok((await column('Regions')).some((count) => Number(count) > 1));
});

test('a native process has no heap tabs, and its long list of regions draws only what is in view', async () => {
  await show(page, '#/');
  await press(linkOf(page, MARKUP));
  const tabs = page.getByRole('navigation', { name: 'Views' });
  assert.equal(await linkOf(tabs, 'Classes').count(), 0);
  await press(linkOf(tabs, 'Memory'));
  await press(buttonOf(page, 'Base Address'));
  const { items, total } = await daemon.get(
    `/targets/${native.pid}/snapshots/latest/regions?sort=-base_address&limit=1`,
  );
  assert.ok(total > REGIONS);
  await page.locator('.rows').evaluate((rows) => (rows.scrollTop = rows.scrollHeight));
  await page.getByRole('cell', { name: items[0].base_address }).first().waitFor();
  assert.ok((await column('Size')).length < 60);
  assert.equal(await page.locator('img:not(.brand img)').count(), 0);
});

test('the page map has a legend, a hover and a zoom, and saves as text', async () => {
  await show(page, '#/page-map');
  await buttonOf(page, 'Choose processes…').click();
  await page.getByLabel('Process IDs').fill(`${ledger.pid}, ${native.pid}`);
  await buttonOf(page, 'Make the map').click();
  await press(page.getByRole('link', { name: `(${ledger.pid})` }));
  assert.equal(await cardOf(page, 'Page map').locator('.legend .swatch').count(), 13);
  const [line] = await rowsOf(page, 'Page map lines');
  const canvas = page.locator('hw-pages canvas');
  await canvas.hover({ position: { x: 1, y: 1 } });
  await page.getByRole('tooltip').getByText(line['Base Address']).waitFor();

  const height = () => page.locator('hw-pages > div').evaluate((scroller) => scroller.scrollHeight);
  const before = await height();
  await press(buttonOf(page, 'Zoom in'));
  assert.ok((await height()) > 2 * before);
  assert.deepEqual(await accessibilityViolations(page), []);
  assert.ok(String(await downloadOf(buttonOf(page, 'Save as text'))).includes(line['Base Address'].slice(2)));
});

test('the API reference needs no outside request, and its commands use the sub-path', async () => {
  await show(page, '#/api');
  await page.getByText('/api/v1/targets/{target}/gc', { exact: true }).click();
  assert.match(
    await page.locator('details[open] .command').innerText(),
    new RegExp(`-X POST .*${PREFIX}/api/v1/targets/\\{target\\}/gc`),
  );
});
