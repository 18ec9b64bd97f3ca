// Hunting the demo's leaks with the dashboard alone.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, afterEach, before, test } from 'node:test';
import { BINARY, eventually, ROOT, run } from '../support/process.mjs';
import {
  accessibilityViolations,
  buttonOf,
  cardOf,
  clipboardOf,
  launchBrowser,
  linkOf,
  newPage,
  press,
  rowsOf,
  settled,
  show,
  tableOf,
} from './support/browser.mjs';
import { startDemo } from './support/demo.mjs';

const source = readFileSync(join(ROOT, 'tests/targets/Shop/Cache.cs'), 'utf8').split('\n');
const LEAKING_LINE = source.findIndex((line) => line.includes('new Order(id)')) + 1;
let browser, daemon, shop, page, home;

before(async () => {
  [browser, { daemon, shop }] = await Promise.all([launchBrowser(), startDemo()]);
  home = `#/targets/${shop.id}`;
  page = await newPage(browser);
  const recording = async () =>
    (await daemon.get(`/targets/${shop.id}/recordings`)).items.every(({ state }) => state === 'running');
  await eventually(recording, { what: 'the recordings' });
  const leakIsClear = async () => {
    const { id } = await daemon.snapshot(shop.id);
    const { items } = await daemon.get(`/snapshots/${id}/findings`);
    return items.some(
      ({ kind, title }) =>
        kind === 'growing_type' && title.endsWith(`Shop.Cache.orders, allocated at Cache.cs:${LEAKING_LINE}`),
    );
  };
  await eventually(leakIsClear, { interval: 1500, what: 'the finding about the cache' });
});
after(() => Promise.all([browser?.close(), daemon?.stop()]));
afterEach(() => assert.deepEqual(page.errors.splice(0), []));

const tab = (name) => linkOf(page.getByRole('navigation', { name: 'Views' }), name);

test('the printed link leads to a comparison that shows the leak', async () => {
  const { stdout } = await run([BINARY, 'link', '--state-dir', daemon.stateDir]);
  await page.goto(stdout.trim());
  await settled(page);
  assert.match((await rowsOf(page, 'Targets'))[0]['Worst finding'], /Shop|assemblies/);
  await press(linkOf(page, 'Shop'));
  await press(tab('Compare'));
  const order = (await rowsOf(page, 'Comparison')).find((row) => row.Name === 'Shop.Order');
  assert.match(order['Count Difference'], /^\+[\d,]{3,}$/);
  assert.equal(`+${order.Created.replace('≥ ', '')}`, order['Count Difference']);
});

test('one click on the growing class shows the field that holds it', async () => {
  await press(linkOf(page, 'Shop.Order'));
  const steps = cardOf(page, 'Who holds it').locator('details').first();
  await steps.locator('summary').click();
  assert.match(
    await steps.locator('.chain').innerText(),
    /^static Shop\.Cache\.orders.*Dictionary<Int32, Order>.*_entries.*Order$/s,
  );
});

test('the same page has its file and line, and leads to an object’s call stack', async () => {
  const sites = (await rowsOf(page, 'Allocation sites')).map((row) => row['Allocated in']);
  assert.ok(sites.includes(`Shop.Cache.Load Cache.cs:${LEAKING_LINE}`), sites.join());

  await press(page.getByLabel('Only those with a call stack'));
  await press(tableOf(page, 'Instances').getByRole('link').first());
  await buttonOf(cardOf(page, 'Call Stack'), 'Copy').click();
  assert.match(
    await clipboardOf(page),
    new RegExp(`^ {3}at Shop.Cache.Load in \\S*Cache.cs(:line ${LEAKING_LINE})?\n {3}at `),
  );
});

test('the Summary opens with the findings, whose evidence leads to the class', async () => {
  await show(page, `${home}/summary`);
  const finding = cardOf(page, 'Findings').locator('details', { hasText: 'Shop.Cache.orders' }).first();
  if (!(await finding.evaluate((details) => details.open))) await finding.locator('summary').click();
  await press(finding.locator('a[href*="classes/class"]').first());
  assert.match(await cardOf(page, 'Who holds it').innerText(), /Shop\.Cache\.orders/);
});

test('the dominator tree zooms in on what a box keeps alive', async () => {
  await show(page, `${home}/retention`);
  await press(
    page.getByRole('group', { name: 'Dominator tree' }).getByRole('link', { name: /^Dictionary<Int32, Order> / }),
  );
  assert.match((await rowsOf(page, 'Dominators'))[0]['Root or class'], /Entry/);
  assert.match(page.url(), /current=/, 'an address with an id names its snapshot');
});

test('the allocations open from module to instruction, and the flame graph searches', async () => {
  await show(page, `${home}/allocations?my_code=true&filter=Shop`);
  for (let level = 0; level < 3; level++) {
    const rows = tableOf(page, 'Allocations').getByRole('row');
    await press(
      buttonOf(
        level === 1
          ? rows.filter({ hasText: 'Reports.Render' })
          : rows.filter({ hasText: level ? /Reports\.cs:\d+/ : 'Shop' }),
        'Expand',
      ).first(),
    );
  }
  assert.ok((await rowsOf(page, 'Allocations')).some((row) => /0x[0-9a-f]+/.test(row.Name)));
  await page.getByLabel('Search functions').fill('Reports.Render');
  assert.match(await cardOf(page, 'Flame graph').innerText(), /[1-9][\d.]*% is allocated under/);
  await page.getByText('Estimate', { exact: true }).waitFor();
});

test('Compare groups by allocating method', async () => {
  await show(page, `${home}/compare`);
  await press(buttonOf(page, 'By allocating method'));
  assert.ok((await rowsOf(page, 'Comparison')).some((row) => /^Estimate Shop\./.test(row.Name)));
  await press(buttonOf(tableOf(page, 'Comparison').getByRole('row').filter({ hasText: 'Reports.Render' }), 'Expand'));
  assert.equal((await rowsOf(page, 'Instances'))[0].Type, 'Call stack Byte[]');
});

test('unmanaged memory names the managed method that leaks it', async () => {
  await show(page, `${home}/summary`);
  const card = cardOf(page, 'Unmanaged memory by module');
  await linkOf(card, 'Allocated before profiling started').waitFor();
  await press(linkOf(card, 'Allocated by managed code'));
  assert.match((await rowsOf(page, 'Unmanaged memory'))[0].Growth, /^\+/);
  await press(buttonOf(page, 'Expand').first());
  assert.match((await rowsOf(page, 'Unmanaged call stacks'))[0]['Called from'], /Thumbnails\.Resize/);
});

test('every view fits a laptop, and has no serious accessibility violation in either theme', async () => {
  await show(page, `${home}/classes?filter=Shop.Order`);
  const tabs = await page
    .getByRole('navigation', { name: 'Views' })
    .getByRole('link')
    .evaluateAll((links) => links.map((link) => link.hash));
  await press(linkOf(page, 'Shop.Order'));
  await press(tableOf(page, 'Instances').getByRole('link').first());
  const views = [new URL(page.url()).hash, ...tabs, `${home}/summary/loh`, '#/', '#/api'];
  for (const [i, view] of views.entries()) {
    await show(page, view);
    // Colours differ by theme and structure does not, so the Summary is checked in both and the others take turns.
    for (const colorScheme of view.includes('summary?') || view.endsWith('summary')
      ? ['light', 'dark']
      : [i % 2 ? 'light' : 'dark']) {
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
      assert.deepEqual(await accessibilityViolations(page), [], `${view}, ${colorScheme}`);
    }
    const overflowing = await page.evaluate(() =>
      [...document.querySelectorAll('html, .rows, .card, .tabs')]
        .filter((one) => one.scrollWidth > one.clientWidth + 1)
        .map((one) => one.ariaLabel),
    );
    assert.deepEqual(overflowing, [], view);
    assert.deepEqual(await page.getByRole('alert').allInnerTexts(), [], view);
  }
});

test('every column of every table sorts', async () => {
  for (const view of [
    '#/',
    ...['memory', 'classes', 'compare', 'retention', 'allocations', 'unmanaged', 'assemblies', 'snapshots'].map(
      (name) => `${home}/${name}`,
    ),
  ]) {
    await show(page, view);
    const requests = await page
      .locator('hw-table')
      .evaluateAll((tables) =>
        tables.flatMap(({ props }) =>
          props.columns
            .filter(({ sort }) => sort !== false)
            .map(
              ({ field, sort = field }) =>
                `${props.source}${props.source.includes('?') ? '&' : '?'}limit=1&sort=${sort}`,
            ),
        ),
      );
    assert.ok(requests.length, view);
    for (const request of requests) await daemon.get(request);
  }
});
