// The shell, the Summary and the tables, against a program that knows its own heap.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, afterEach, before, test } from 'node:test';
import * as format from '../../web/lib/format.js';
import { parseRoute } from '../../web/lib/url.js';
import { startDaemon } from '../support/daemon.mjs';
import { scratchDirectory } from '../support/process.mjs';
import { startNative, startTarget } from '../support/target.mjs';
import {
  accessibilityViolations,
  buttonOf,
  cardOf,
  clipboardOf,
  downloadOf,
  exactBytes,
  launchBrowser,
  needsFocus,
  linkOf,
  newPage,
  press,
  rowsOf,
  settled,
  show,
  signedInPage,
  tableOf,
} from './support/browser.mjs';

const MARKUP = '<img src=x onerror=alert(1)>';
let browser, ledger, daemon, page, home, first, second;

before(async () => {
  ledger = startTarget('Ledger');
  [browser] = await Promise.all([launchBrowser(), ledger.readLine()]);
  daemon = await startDaemon({ pids: [ledger.pid] });
  home = `#/targets/${(await daemon.target(ledger.pid)).id}`;
  page = await signedInPage(browser, daemon);
});
after(() => Promise.all([browser?.close(), daemon?.stop(), ledger?.stop()]));
afterEach(() => assert.deepEqual(page.errors.splice(0), []));

/** Answers the dialog that a button opens. */
async function confirm(action) {
  await buttonOf(page.getByRole('dialog'), action).click();
}

test('a signed-out visitor is asked for a token, keeps their address, and with the read token can only look', async () => {
  const visitor = await newPage(browser);
  await visitor.goto(`${daemon.url}/${home}/process`);
  await visitor.getByText('heapwatch token', { exact: true }).waitFor();
  assert.deepEqual(await accessibilityViolations(visitor), []);
  const signIn = async (token) => {
    await visitor.getByLabel('Token').fill(token);
    await visitor.keyboard.press('Enter');
  };
  await signIn('wrong');
  await visitor.getByText('That token was refused').waitFor();
  await signIn(` ${daemon.token('read')} `);
  await cardOf(visitor, 'What works on this process').waitFor();
  assert.equal(await buttonOf(visitor, 'Take snapshot').getAttribute('aria-disabled'), 'true');
  await visitor.close();
});

test('the token leaves the address bar, and an empty view says what to press', async () => {
  assert.equal(page.url(), `${daemon.url}/#/`);
  await press(linkOf(page, 'Ledger'));
  await page.getByText('Press Take snapshot').waitFor();
});

test('a leak hunt states its cost and takes the baseline, whose Summary has only the size now', async () => {
  await ledger.ask('add 1000');
  await buttonOf(page, 'Record').click();
  await page.getByRole('banner').getByRole('button', { name: 'Start leak hunt…' }).click();
  const { cost } = await daemon.get(`/targets/${ledger.pid}/recordings/identity`);
  assert.ok((await page.getByRole('dialog').innerText()).includes(cost));
  await confirm('Start leak hunt');
  await page.getByText('is the baseline').waitFor();
  await page.getByText('#1 is both the baseline and the current snapshot').waitFor();
  first = await daemon.get(`/targets/${ledger.pid}/snapshots/first`);
  await show(page, `${home}/summary`);
  const live = cardOf(page, 'Live objects').locator('.stat b [data-tip]');
  assert.deepEqual([await live.count(), await exactBytes(live.first())], [1, first.live_bytes]);
});

test('Force GC warns first, and then collects', async () => {
  const before = Number(await ledger.ask('collections'));
  await buttonOf(page, 'Force GC').click();
  assert.match(await page.getByRole('dialog').innerText(), /pauses the process.*no-GC region.*does not compact/s);
  await confirm('Force GC');
  await page.getByText('Objects, live and dead, went from').waitFor();
  assert.ok(Number(await ledger.ask('collections')) > before);
});

test('a named snapshot becomes the current one, and the Summary compares it with the baseline', async () => {
  await ledger.ask('drop 300');
  await ledger.ask('add 5000');
  await buttonOf(page, 'Snapshot with a name or options').click();
  await page.getByLabel(/^Name/).fill(MARKUP);
  await page.getByLabel('Longest pause').fill('10000');
  await confirm('Take snapshot');
  await cardOf(page, 'Live objects').getByText('Difference').waitFor();
  await settled(page);
  second = await daemon.get(`/targets/${ledger.pid}/snapshots/latest`);
  const figures = await Promise.all(
    (await cardOf(page, 'Live objects').locator('.stat b [data-tip]').all()).map(exactBytes),
  );
  assert.deepEqual(figures, [first.live_bytes, second.live_bytes, second.live_bytes - first.live_bytes]);

  const loh = cardOf(page, 'LOH fragmentation');
  assert.ok(second.loh.fragment_count >= 19);
  assert.equal(await loh.locator('.strip rect').count(), second.loh.fragment_count);
  assert.ok((await loh.innerText()).includes(second.loh.remedy ?? second.loh.verdict_reason));
  assert.match(
    await cardOf(page, 'Assemblies').innerText(),
    new RegExp(`Dynamic\\s+${first.assemblies.dynamic_count}\\s+${second.assemblies.dynamic_count}\\s`),
  );
});

test('a slice of the pie, or its label, opens the classes that sum to it', async () => {
  for (const [heap, open] of [
    ['loh', (pie) => pie.locator('[data-slice=loh]').dispatchEvent('click')],
    ['gen2', (pie) => linkOf(pie, 'Gen 2').click()],
  ]) {
    await show(page, `${home}/summary`);
    await open(cardOf(page, '.NET and unmanaged memory'));
    assert.equal(await exactBytes(page.locator('[data-total] [data-tip]')), second.generations[heap].live_bytes);
  }
});

test('the class list filters, sorts and pages in its address, and hands over the same rows as CSV and by curl', async () => {
  await show(page, `${home}/classes`);
  await press(buttonOf(page, 'Next page'));
  await page.getByText(/Page 2 of/).waitFor();
  await page.getByLabel('Filter classes').pressSequentially('Ledger.*');
  await press(buttonOf(page, 'Count change'));
  await page.reload();
  await settled(page);
  const rows = await rowsOf(page, 'Classes');
  assert.deepEqual([rows[0].Class, rows[0].Count, rows[0]['Count change']], ['Ledger.Entry', '5,700', '+4,700']);
  assert.deepEqual([rows.at(-1).Class, rows.at(-1).Count, rows.at(-1)['Count change']], ['Ledger.Draft', '0', '−1']);

  const csv = String(await downloadOf(buttonOf(page, 'Save as CSV')))
    .trim()
    .split('\n');
  assert.equal(csv.length, rows.length + 1);
  assert.match(csv[1], /Ledger\.Entry.*5700/);
  const share = csv[1].split(',')[csv[0].split(',').indexOf('bytes_percent')];
  assert.ok(share < 99 && Math.abs(parseFloat(rows[0].Share) - share) <= 0.5, `${rows[0].Share}, ${share}`);

  await buttonOf(page, 'Copy as curl').click();
  const env = { PATH: process.env.PATH, HEAPWATCH_TOKEN: daemon.token('read') };
  const { items } = JSON.parse(execFileSync('sh', ['-c', `${await clipboardOf(page)} --silent`], { env }));
  assert.deepEqual(
    items.map(({ name }) => name),
    rows.map((row) => row.Class),
  );
});

test('Compare counts what was created and deleted, and opens a deleted object from the baseline', async () => {
  await show(page, `${home}/compare?filter=Ledger.Entry&sort=-change.count`);
  const [row] = await rowsOf(page, 'Comparison');
  assert.deepEqual(
    [row['Count Difference'], row.Created, row.Deleted, row[`Count #2 ${MARKUP}`]],
    ['+4,700', '5,000', '300', '5,700'],
  );
  await press(buttonOf(page, 'Expand').first());
  for (const [status, total] of [
    ['Created', '5,000'],
    ['Active', '700'],
    ['Deleted', '300'],
  ]) {
    await press(buttonOf(page.getByRole('group', { name: 'Status' }), status));
    await page.getByText(`${total} rows`, { exact: true }).waitFor();
    assert.deepEqual(new Set((await rowsOf(page, 'Instances')).map((one) => one.Status)), new Set([status]));
  }
  await press(tableOf(page, 'Instances').getByRole('link').first());
  const panel = page.getByRole('dialog', { name: 'Object' });
  assert.match(await panel.innerText(), /From the baseline.*static Ledger\.Program\.entries/s);
  await page.keyboard.press('Escape');
  await panel.waitFor({ state: 'detached' });
});

test('a class that is gone opens into the baseline’s instances', async () => {
  await show(page, `${home}/compare?filter=Ledger.Draft`);
  await press(buttonOf(page, 'Expand'));
  await press(tableOf(page, 'Instances').getByRole('link').first());
  assert.match(await page.getByRole('dialog', { name: 'Object' }).innerText(), /From the baseline.*Program\.draft/s);
});

test('the column picker is remembered, and cannot hide the name', async () => {
  await show(page, `${home}/compare?filter=Draft`);
  await buttonOf(page, 'Columns').first().click();
  assert.ok(await page.getByRole('checkbox', { name: 'Name', exact: true }).isDisabled());
  await page.getByRole('checkbox', { name: 'Assembly' }).check();
  await page.getByRole('checkbox', { name: 'Created' }).uncheck();
  await page.reload();
  await settled(page);
  const [row] = await rowsOf(page, 'Comparison');
  assert.deepEqual(['Assembly' in row, 'Created' in row], [true, false]);
});

test('names that are markup stay text', async () => {
  for (const [view, table, column] of [
    ['classes', 'Classes', 'Class'],
    ['assemblies', 'Assemblies', 'Name'],
    ['snapshots', 'Snapshots', 'Snapshot'],
  ]) {
    await show(page, `${home}/${view}?filter=onerror`);
    assert.ok((await rowsOf(page, table))[0][column].includes('<img src'), view);
    await tableOf(page, table).getByText('onerror').last().hover();
    assert.equal(await page.locator('img:not(.brand img)').count(), 0);
  }
});

test('the keyboard reaches a term and its tooltip, and a drag zooms the timeline', needsFocus, async () => {
  await show(page, `${home}/summary`);
  await buttonOf(page, 'Hide the timeline').focus();
  for (let stop = 0; stop < 2; stop++) await page.keyboard.press('Tab');
  await page.getByRole('tooltip').getByText('The earlier snapshot of a comparison').waitFor();

  const { x, y, width } = await page.locator('hw-timeline').boundingBox();
  await page.mouse.move(x + width * 0.3, y + 80);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.7, y + 80, { steps: 3 });
  await page.mouse.up();
  await buttonOf(page, 'Reset zoom').waitFor();
  assert.match(page.url(), /from=.*&to=/);
});

test('the keyboard zooms the timeline and moves along it', needsFocus, async () => {
  const { started_at } = await daemon.get(`/targets/${ledger.pid}`);
  const moment = (ms) => new Date(Date.parse(started_at) + ms).toISOString();
  const range = () => ['from', 'to'].map((name) => parseRoute(new URL(page.url()).hash).params[name]);
  await show(page, `${home}/summary?from=${moment(0)}&to=${moment(20_000)}`);
  await page.getByRole('group', { name: 'Time range' }).focus();
  await page.keyboard.press('+');
  assert.deepEqual(range(), [moment(5000), moment(15_000)]);
  await page.keyboard.press('ArrowLeft');
  assert.deepEqual(range(), [moment(2500), moment(12_500)]);
  await page.getByText('+ and − zoom').waitFor();
  for (let presses = 0; presses < 10 && range()[0]; presses++) await page.keyboard.press('-');
  assert.deepEqual(range(), [undefined, undefined]);
});

test('an exported snapshot imports with the same figures', async () => {
  await show(page, `${home}/summary`);
  await buttonOf(page, 'Export').click();
  const file = join(scratchDirectory(), 'ledger.heapwatch');
  writeFileSync(file, await downloadOf(page.getByRole('button', { name: /^Snapshot file/ })));
  await show(page, '#/');
  const [chooser] = await Promise.all([
    page.waitForEvent('filechooser'),
    buttonOf(page, 'Import a snapshot or dump…').click(),
  ]);
  await chooser.setFiles(file);
  assert.equal(await exactBytes(cardOf(page, 'Live objects').locator('.stat b [data-tip]')), second.live_bytes);
});

test('the picker marks a process that was not running at the chosen time', async (t) => {
  const later = startNative('striped_regions');
  t.after(() => later.stop());
  await later.readLine();
  const watched = await daemon.post('/targets', { pid: later.pid });
  await show(page, `${home}/summary?current=${first.id}`);
  const picker = page.getByLabel('Process', { exact: true });
  await picker
    .getByText(`pid ${later.pid} · not running at ${format.time(first.taken_at)}`)
    .waitFor({ state: 'attached' });
  await picker.selectOption(watched.id);
  await page.getByText('This process was not running at').waitFor();
});

test('a snapshot is renamed and deleted from its list', async () => {
  const { id } = await daemon.snapshot(ledger.pid, { name: 'spare' });
  await show(page, `${home}/snapshots?filter=spare&current=${id}`);
  await buttonOf(page, 'Rename').click();
  await page.getByLabel(/^Name \(/).fill('spare, renamed');
  await confirm('Save');
  await tableOf(page, 'Snapshots').getByText('spare, renamed').waitFor();
  await buttonOf(page, 'Delete').click();
  await confirm('Delete');
  await page.getByText('Nothing matches').waitFor();
  assert.equal((await daemon.request('GET', `/snapshots/${id}`)).status, 404);
  assert.ok(!page.url().includes(id));
});

test('an address that leads nowhere says why', async () => {
  await show(page, `${home}/classes/class?type=nothing`);
  assert.match(await page.getByRole('alert').innerText(), /nothing/);
  await show(page, '#/targets/nobody/summary');
  assert.match(await page.getByRole('alert').innerText(), /nobody/);
  for (const error of page.errors.splice(0)) assert.match(error, /status of 404/);
});

test('an ended process keeps its history, and a daemon that is gone is not mistaken for a quiet one', async () => {
  await show(page, `${home}/summary`);
  await ledger.stop();
  await page.getByText('This process ended').waitFor();
  await cardOf(page, 'Live objects').waitFor();
  assert.equal(await buttonOf(page, 'Force GC').getAttribute('aria-disabled'), 'true');
  await daemon.stop();
  await page.getByText('The figures below are no longer current').waitFor();
  await page.close();
  for (const error of page.errors.splice(0)) assert.match(error, /ERR_CONNECTION|ERR_EMPTY_RESPONSE|status of 503/);
});
