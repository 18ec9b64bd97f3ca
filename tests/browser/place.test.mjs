// Getting about: what is handed over, the place that is kept, baselines, and the ways out of an error.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, afterEach, before, test } from 'node:test';
import { joinTree } from '../../web/lib/csv.js';
import { startDaemon } from '../support/daemon.mjs';
import { eventually } from '../support/process.mjs';
import { startNative, startTarget } from '../support/target.mjs';
import {
  buttonOf,
  cardOf,
  clipboardOf,
  downloadOf,
  launchBrowser,
  linkOf,
  newPage,
  press,
  rowsOf,
  settled,
  show,
  signedInPage,
  tableOf,
} from './support/browser.mjs';

let browser, ledger, native, daemon, page, home, nativeHome, first;

before(async () => {
  [ledger, native] = [startTarget('Ledger'), startNative('striped_regions')];
  [browser] = await Promise.all([launchBrowser(), ledger.readLine(), native.readLine()]);
  daemon = await startDaemon({ pids: [ledger.pid, native.pid] });
  home = `#/targets/${(await daemon.target(ledger.pid)).id}`;
  nativeHome = `#/targets/${(await daemon.target(native.pid)).id}`;
  await daemon.put(`/targets/${ledger.pid}/recordings/identity`);
  first = await daemon.snapshot(ledger.pid);
  await ledger.ask('add 3000');
  await daemon.snapshot(ledger.pid);
  await daemon.snapshot(native.pid);
  page = await signedInPage(browser, daemon);
});
after(() => Promise.all([browser?.close(), daemon?.stop(), ledger?.stop(), native?.stop()]));
afterEach(() => assert.deepEqual(page.errors.splice(0), []));

const tab = (name) => linkOf(page.getByRole('navigation', { name: 'Views' }), name);
const scrolledTo = (top) => page.waitForFunction((y) => Math.abs(window.scrollY - y) < 2, top);

/** The answers to the command on the clipboard. */
async function runCopied() {
  const env = { PATH: process.env.PATH, HEAPWATCH_TOKEN: daemon.token() };
  const output = execFileSync('sh', ['-c', `${await clipboardOf(page)} --silent -w '\\r'`], { env });
  return String(output)
    .trim()
    .split('\r')
    .map((answer) => JSON.parse(answer));
}

test('the levels of a tree join into one CSV file', () => {
  const tree = {
    text: 'name\r\n"a\nb"\r\nc\r\n',
    branches: [{ index: 0, tree: { text: 'name\r\nd\r\n', branches: [] } }],
  };
  assert.equal(joinTree(tree), 'depth,name\r\n0,"a\nb"\r\n1,d\r\n0,c\r\n');
});

test('curl asks for the page on the screen, and curl and CSV have the opened rows', async () => {
  await show(page, `${home}/classes?page=2`);
  await buttonOf(page, 'Copy as curl').click();
  const [{ offset, items }] = await runCopied();
  assert.deepEqual([offset, items.length], [50, (await rowsOf(page, 'Classes')).length]);

  await show(page, `${home}/retention`);
  await press(buttonOf(page, 'Expand').first());
  await buttonOf(page, 'Copy as curl').click();
  const [top, opened] = await runCopied();
  assert.equal(top.items.length + opened.items.length, (await rowsOf(page, 'Dominators')).length);
  const [header, parent, child] = String(await downloadOf(buttonOf(page, 'Save as CSV'))).split('\r\n');
  assert.deepEqual(
    [header, parent, child].map((record) => record.split(',')[0]),
    ['depth', '0', '1'],
  );
  assert.ok(child.includes(opened.items[0].name));
});

test('Back and reload keep the opened rows and the scroll position, and a link starts at the top', async () => {
  await show(page, `${home}/compare`);
  await press(buttonOf(page, 'Expand').first());
  await page.evaluate(() => window.scrollTo(0, 350));
  await press(tableOf(page, 'Comparison').getByRole('link').first());
  await cardOf(page, 'Who holds it').waitFor();
  await scrolledTo(0);
  for (const comeBack of [() => page.goBack(), () => page.reload()]) {
    await comeBack();
    await page.locator('.expansion').waitFor();
    await scrolledTo(350);
  }
});

test('a long list keeps its own scroll position', async () => {
  await show(page, `${home}/memory`);
  await page
    .locator('.rows')
    .evaluate((rows) => new Promise((done) => ((rows.onscrollend = () => done()), (rows.scrollTop = 900))));
  await page.reload();
  await page.waitForFunction(() => document.querySelector('.rows')?.scrollTop === 900);
});

test('the breadcrumb keeps the filter, an account link the toolbar, and the tab its page map', async () => {
  await show(page, `${home}/classes?filter=Ledger.Entry`);
  await press(linkOf(page, 'Ledger.Entry'));
  await press(linkOf(page.locator('.heading'), 'Classes'));
  assert.equal(await page.getByLabel('Filter classes').inputValue(), 'Ledger.Entry');

  await show(page, `${home}/memory?basis=process&show_free=true`);
  await press(cardOf(page, 'Where the memory went').locator('a[href*="category=stack"]'));
  assert.match(page.url(), /basis=process&show_free=true/);

  await press(tab('Page map'));
  await buttonOf(page, 'Map this process').click();
  await cardOf(page, 'Page map').waitFor();
  await press(tab('Process'));
  await press(tab('Page map'));
  await cardOf(page, 'Page map').waitFor();
});

test('each opened row of Compare has its own Status switch', async () => {
  await show(page, `${home}/compare?filter=Ledger.`);
  for (const row of [1, 0]) await press(buttonOf(page, 'Expand').nth(row));
  const switches = page.getByRole('group', { name: 'Status' });
  await press(buttonOf(switches.first(), 'Created'));
  assert.deepEqual(await switches.locator('[aria-pressed=true]').allInnerTexts(), ['Created', 'All']);
});

test('a nested table keeps its page on Back and reload, and says whose buttons are whose', async () => {
  await show(page, `${home}/classes`);
  await show(page, `${home}/compare?filter=Ledger.Entry&sort=-count`);
  await press(buttonOf(page, 'Expand').first());
  await page.getByText('Opened rows have their own CSV and curl').waitFor();
  await press(buttonOf(page.locator('.expansion'), 'Next page'));
  const rows = await rowsOf(page, 'Instances');
  await press(tab('Process'));
  for (const comeBack of [() => page.goBack(), () => page.reload()]) {
    await comeBack();
    await tableOf(page, 'Instances').waitFor();
    assert.deepEqual(await rowsOf(page, 'Instances'), rows);
  }
});

test('a link by pid becomes one that outlasts the process', async () => {
  await show(page, `#/targets/${ledger.pid}/classes?filter=Entry`);
  await page.waitForURL((url) => url.hash.startsWith(`${home}/classes?filter=Entry`));
});

test('any snapshot of another run can be the baseline, and an import is told from its original', async () => {
  const imported = [];
  for (const { id } of (await daemon.get(`/targets/${ledger.pid}/snapshots?sort=number`)).items)
    imported.push(await daemon.post('/snapshots', (await daemon.request('GET', `/snapshots/${id}/export`)).bytes));
  await page.reload();
  await show(page, `${home}/compare`);
  const picker = page.getByLabel('Baseline', { exact: true });
  await picker.selectOption(imported[0].id);
  assert.match(await picker.locator('option:checked').innerText(), /^#1 .* imported/);
  await buttonOf(page, 'Columns').click();
  await page.getByRole('checkbox', { name: 'Count, Imported, #1' }).waitFor();
  await page.keyboard.press('Escape');
});

test('totals have their baselines, and Unmanaged compares within its recording', async () => {
  await show(page, `${home}/memory`);
  await page.getByText('In the baseline it was').waitFor();
  await page.getByText('Why the totals differ').waitFor();
  await show(page, `${home}/assemblies`);
  assert.match(await cardOf(page, 'Assemblies').innerText(), new RegExp(`In all\\s+${first.assemblies.count}\\s`));

  await daemon.put(`/targets/${ledger.pid}/recordings/unmanaged`);
  const [start, end] = [await daemon.snapshot(ledger.pid), await daemon.snapshot(ledger.pid)];
  await page.reload();
  await show(page, `${home}/unmanaged?current=${end.id}`);
  await page.getByText(`changes by module are since #${start.number}`).waitFor();
  await settled(page);
  assert.match(await cardOf(page, 'The C allocator').innerText(), /Baseline \d/);
  for (const row of await rowsOf(page, 'Unmanaged memory')) assert.match(row.Growth, /\d/);
});

test('the metrics token gets the form again, a stale link ends no session, and Sign out ends all', async () => {
  const visitor = await newPage(browser);
  await visitor.goto(`${daemon.url}/#token=${daemon.token('metrics')}`);
  await visitor.getByText('That token was refused').waitFor();
  await show(visitor, `#token=${daemon.token()}`);
  await show(visitor, '#token=stale');
  await visitor.getByText('You are still signed in').waitFor();
  const other = await visitor.context().newPage();
  await other.goto(daemon.url);
  await other.locator('.hostname').click();
  await other.getByRole('button', { name: /^Sign out/ }).click();
  await visitor.getByLabel('Token').waitFor();
  await visitor.context().close();
});

test('a native process is offered nothing that cannot work', async () => {
  await show(page, `${nativeHome}/assemblies`);
  await page.getByText('This is not a .NET process').waitFor();
  await buttonOf(page, 'Record').click();
  const item = page.getByRole('button', { name: /^Record unmanaged/ });
  assert.equal(await item.getAttribute('aria-disabled'), 'true');
  assert.match(await item.innerText(), /heapwatch run --record unmanaged/);
  await page.keyboard.press('Escape');
});

test('a notice shows what the daemon puts between backticks as code', async () => {
  const own = await signedInPage(browser, daemon);
  await own.route(/\/regions\?/, (route) =>
    route.fulfill({ status: 409, json: { detail: 'run `<b>this</b>` first' } }),
  );
  await show(own, `${home}/memory`);
  assert.equal(await own.locator('.notice code').first().innerText(), '<b>this</b>');
  await own.close();
});

test('a snapshot with no heap says why in the dashboard’s words, and hides nothing as the baseline', async () => {
  const { id } = await daemon.snapshot(ledger.pid, { max_pause_ms: 1 });
  await show(page, `${home}/summary?current=${id}`);
  assert.match(
    await page.locator('main').innerText(),
    /with a longest pause of \d+ ms, under the arrow of Take snapshot/,
  );
  const tips = await page.locator('[data-tip]').evaluateAll((all) => all.map((one) => one.dataset.tip));
  assert.doesNotMatch([await page.locator('body').innerText(), ...tips].join('\n'), /[`{]|max_pause/);
  const { body } = await daemon.request('GET', `/snapshots/${id}/loh-fragments`);
  assert.match(body.detail, /^the snapshot has no list of the holes in the large object heap\. /);
  await show(page, `${home}/classes?current=${first.id}&baseline=${id}`);
  await page.getByText('since the baseline has no managed heap').waitFor();
  assert.ok((await rowsOf(page, 'Classes')).length > 10);
  await show(page, '#/');
  await daemon.delete(`/snapshots/${id}`);
});

test('a command of the API reference runs with its body, and a name may be 80 CJK characters', async () => {
  await show(page, '#/api');
  const rename = page.locator('.operation', { hasText: /PATCH\s*\/api\/v1\/snapshots\/\{snapshot\}/ });
  const command = (await rename.locator('.command code').textContent()).replace('{snapshot}', first.id);
  await page.evaluate((text) => navigator.clipboard.writeText(text), command);
  assert.equal((await runCopied())[0].name, 'text');

  await show(page, `${home}/snapshots`);
  await buttonOf(page, 'Rename').first().click();
  await page.getByLabel(/^Name \(/).fill('漢'.repeat(86));
  await page.keyboard.press('Enter');
  assert.match(await page.getByLabel(/^Name \(/).evaluate((input) => input.validationMessage), /258 bytes/);
  await page.getByLabel(/^Name \(/).fill('漢'.repeat(80));
  await page.keyboard.press('Enter');
  await tableOf(page, 'Snapshots').getByText('漢'.repeat(80)).waitFor();
});

test('an object lists all its references', async () => {
  const { id } = await daemon.get(`/targets/${ledger.pid}/snapshots/latest`);
  const [type] = (await daemon.get(`/snapshots/${id}/types?filter=Ledger.Entry[]&sort=-bytes`)).items;
  const [array] = (await daemon.get(`/snapshots/${id}/types/${type.id}/instances`)).items;
  await show(page, `${home}/classes/object?current=${id}&object=${array.id}`);
  await press(buttonOf(cardOf(page, 'Refers to'), 'Show all'));
  await page.getByText('3,000 rows').waitFor();
});

test('a forced GC is marked, and its outcome says why the timeline differs', async () => {
  await buttonOf(page, 'Force GC').click();
  await buttonOf(page.getByRole('dialog'), 'Force GC').click();
  await page.getByText('the GC keeps freed memory for reuse').waitFor();
  await cardOf(page, 'Timeline').getByText('Forced').waitFor();
});

test('a leak hunt has an end, and its comparison holds still', async () => {
  await page.getByRole('button', { name: /^Recording/ }).click();
  await page.getByRole('banner').getByRole('button', { name: 'Start leak hunt…' }).click();
  assert.match(await page.getByRole('dialog').locator('option:checked').innerText(), /^After/);
  await buttonOf(page.getByRole('dialog'), 'Start leak hunt').click();
  await page.getByText('is both the baseline and').waitFor();
  const { id } = await daemon.snapshot(ledger.pid);
  await press(buttonOf(page, 'Show latest (1 newer)'));
  assert.ok(page.url().includes(`current=${id}`));

  const baseline = await page.getByLabel('Baseline', { exact: true }).inputValue();
  await show(page, `${home}/compare`);
  await page.waitForURL((url) => url.hash === `${home}/compare?current=${id}`);
  assert.equal(await page.getByLabel('Baseline', { exact: true }).inputValue(), baseline);
});

test('a few percent of growth has a colour', async () => {
  await ledger.ask('add 10000');
  const baseline = await daemon.snapshot(ledger.pid);
  await ledger.ask('add 600');
  const { id } = await daemon.snapshot(ledger.pid);
  await show(page, `${home}/retention?current=${id}&baseline=${baseline.id}`);
  await page.getByText(/All live objects.*\(\+/).waitFor();
  const box = cardOf(page, 'Dominator tree').locator('[data-tip*="Ledger.Entry"]').first();
  assert.ok(Number(/(\d+)%, var/.exec(await box.getAttribute('style'))[1]) > 25);
});

test('the page map has a rule between two processes', async () => {
  const { id } = await daemon.post('/page-maps', { pids: [ledger.pid, native.pid] });
  await show(page, `#/page-map?map=${id}&zoom=1`);
  await page.waitForFunction(() => {
    const canvas = document.querySelector('hw-pages canvas');
    const { data } = canvas.getContext('2d').getImageData(0, 0, 1, canvas.height);
    const ink = window.getComputedStyle(document.body).color;
    return data.some((_, i) => i % 4 === 0 && `rgb(${data.slice(i, i + 3).join(', ')})` === ink);
  });
});

test('Compare fits 1280 pixels with the baseline’s columns on', async () => {
  await show(page, `${home}/compare`);
  await buttonOf(page, 'Columns').click();
  for (const box of await page.getByRole('checkbox', { name: /, #/ }).all()) await box.check();
  await page.keyboard.press('Escape');
  const [spare, name] = await tableOf(page, 'Comparison').evaluate((table) => [
    table.parentElement.clientWidth - table.offsetWidth,
    table.rows[0].cells[0].offsetWidth,
  ]);
  assert.ok(spare >= 0 && name >= 230, `${spare} ${name}`);
  await page.getByLabel('Filter classes').fill('Queue<Entry>');
  const link = linkOf(page, 'System.Collections.Generic.Queue<Ledger.Entry>');
  assert.ok(
    await link.evaluate((one) => one.getBoundingClientRect().right <= one.closest('td').getBoundingClientRect().right),
  );
});

test('at 390 pixels no page scrolls sideways, and the menu is on the screen', async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  await show(page, `${home}/classes?filter=Ledger.Entry`);
  const links = page.locator('.tab-groups a, .rows a');
  for (const view of [...(await links.evaluateAll((all) => all.map((link) => link.hash))), '#/', '#/api']) {
    await show(page, view);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 390), view);
  }
  await show(page, `${home}/summary`);
  assert.ok((await cardOf(page, 'Findings').boundingBox()).y < 500);
  await page.locator('.hostname').click();
  const { x, width } = await page.getByRole('button', { name: /^Sign out/ }).boundingBox();
  assert.ok(x >= 0 && x + width <= 390);
});

test('a link by pid or name opens a process that has ended', async () => {
  const { name } = await daemon.target(native.pid);
  await native.stop();
  await eventually(async () => (await daemon.get(nativeHome.slice(1))).state === 'ended');
  for (const reference of [native.pid, name]) {
    await show(page, `#/targets/${reference}/summary`);
    await page.waitForURL((url) => url.hash === `${nativeHome}/summary`);
  }
  for (const error of page.errors.splice(0)) assert.match(error, /status of 404/);
});
