// Values and imported dumps in the dashboard, against what tests/targets/Valuables holds.
import assert from 'node:assert/strict';
import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { startDaemon } from '../support/daemon.mjs';
import { createDump, dacOptions } from '../support/dumps.mjs';
import { scratchDirectory } from '../support/process.mjs';
import { startValuables, valuesOf } from '../support/valuables.mjs';
import { during } from '../support/watched.mjs';
import {
  accessibilityViolations,
  buttonOf,
  cardOf,
  launchBrowser,
  press,
  rowsOf,
  settled,
  show,
  signedInPage,
  tableOf,
} from './support/browser.mjs';

/** The text of each `dd` in a list, by its `dt`. */
const pairsOf = (list) =>
  list.evaluate((dl) =>
    Object.fromEntries(
      [...dl.querySelectorAll(':scope > dt')].map((dt) => [
        dt.innerText.trim(),
        dt.nextElementSibling.innerText.trim(),
      ]),
    ),
  );

test('values', async (t) => {
  const program = await startValuables(t);
  const daemon = during(
    t,
    await startDaemon({ pids: [program.pid], args: ['--allow-values', '--max-values', '8MiB', ...dacOptions()] }),
  );
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const home = `#/targets/${(await daemon.target(program.pid)).id}`;
  const page = await signedInPage(browser, daemon, { role: 'values' });
  const card = cardOf(page, 'Values');
  let snapshot, values;
  const classPage = async (name) => `${home}/classes/class?current=${snapshot.id}&type=${(await values.type(name)).id}`;
  const objectPage = async (name) =>
    `${home}/classes/object?current=${snapshot.id}&object=${await values.instance(name)}`;

  await t.test('a snapshot keeps them only when asked', async () => {
    await daemon.snapshot(program.pid);
    await show(page, `${home}/waste`);
    await page.getByText('This snapshot kept no values').waitFor();
    await buttonOf(page, 'Snapshot with a name or options').click();
    await page.getByLabel('Keep values').check();
    await page.getByLabel('Longest pause').fill('10000');
    await buttonOf(page.getByRole('dialog'), 'Take snapshot').click();
    await tableOf(page, 'Waste').getByText('"The Netherlands"').waitFor();
    snapshot = await daemon.get(`/targets/${program.pid}/snapshots/latest`);
    values = valuesOf(daemon, snapshot);
    await show(page, `${home}/waste?filter=Entry.Country`);
    assert.equal(await page.getByLabel('Filter waste').inputValue(), 'Entry.Country');
  });

  await t.test('an object shows its fields, structs, cuts and pages of entries', async () => {
    await show(page, await objectPage('Valuables.Sample'));
    const fields = await pairsOf(card.locator('dl').first());
    assert.deepEqual([fields.Name, fields.Null, fields.Id], ['"a property"', 'null', program.expected.Id]);
    assert.match(fields.Long5000, /x…" Cut: 5,000 characters/);
    await card.getByText('Label = fragile').click();
    await card.getByText('"fragile"').waitFor();
    assert.deepEqual(await accessibilityViolations(page), []);
    await press(card.locator('dt:text-is("Prices") + dd a'));
    await press(buttonOf(card, 'Next page'));
    assert.equal((await pairsOf(card.locator('.entries')))[21], '5.25');
    await page.reload();
    await card.locator('.entries').waitFor();
    assert.equal((await pairsOf(card.locator('.entries')))[21], '5.25');
  });

  await t.test('a dictionary and a class show their commonest prefixes and values', async () => {
    await show(page, await objectPage('System.Collections.Generic.Dictionary<System.String, Valuables.Entry>'));
    assert.match(await tableOf(page, 'Prefixes').innerText(), /search:shoes:…\s+94.0%/);
    await show(page, await classPage('Valuables.Entry'));
    await card.getByLabel('Field', { exact: true }).selectOption('Country');
    await settled(page);
    const [first] = await rowsOf(page, 'Commonest values');
    assert.deepEqual([first.Value, first.Share], ['"The Netherlands"', '75.0%']);

    await show(page, await classPage('Valuables.Sample'));
    await card.getByLabel('Path of fields').fill('Parcel.Corner.Y');
    await page.keyboard.press('Enter');
    await tableOf(page, 'Commonest values').getByText('-4').waitFor();
    await card.getByLabel('Field', { exact: true }).selectOption('Shared');
    await card.getByLabel('Count its keys').check();
    await card.getByText('300 rows').waitFor();
    await page.reload();
    await card.getByText('300 rows').waitFor();
  });

  await t.test('neither a value nor a filter over values outlives its view', async () => {
    for (const [address, filter] of [
      [await classPage('System.String'), 'Filter values'],
      [`${home}/waste`, 'Filter waste'],
    ]) {
      await show(page, address);
      await page.getByLabel(filter).fill('Netherlands');
      await settled(page);
      const kept = await page.evaluate(() =>
        JSON.stringify([location.href, history.state, { ...localStorage }, { ...sessionStorage }]),
      );
      assert.doesNotMatch(kept, /Netherlands/);
      await show(page, `${home}/process`);
      await Promise.all([page.waitForRequest(/\/values\?|values=true/), show(page, address)]);
      assert.equal(await page.getByLabel(filter).inputValue(), '');
    }
  });

  await t.test('the admin token asks for none, and is told how to get them', async () => {
    const admin = await signedInPage(browser, daemon);
    const asked = [];
    admin.on('request', (request) => /\/api\/.*(values|keys)/.test(request.url()) && asked.push(request.url()));
    for (const address of [await classPage('Valuables.Entry'), await objectPage('Valuables.Sample'), `${home}/waste`]) {
      await show(admin, address);
      await admin.getByText('heapwatch link --values').waitFor();
    }
    assert.deepEqual([asked, admin.errors], [[], []]);
    await admin.close();
  });

  await t.test('deleting them takes them off the screen', async () => {
    await show(page, await objectPage('Valuables.Sample'));
    await buttonOf(card, 'Delete values').click();
    await card.getByText('have expired, or were deleted').waitFor();
    assert.doesNotMatch(await card.innerText(), /fragile/);
  });

  async function importFile(file, keepValues) {
    await show(page, '#/');
    const [chooser] = await Promise.all([
      page.waitForEvent('filechooser'),
      buttonOf(page, 'Import a snapshot or dump…').click(),
    ]);
    await chooser.setFiles(file);
    await page.getByLabel('Keep values').setChecked(keepValues);
    await buttonOf(page.getByRole('dialog'), 'Import').click();
    await page.waitForURL(/current=/);
    await settled(page);
  }

  async function checkTabs() {
    const tabs = await page.getByRole('navigation', { name: 'Views' }).getByRole('link').all();
    for (const tab of tabs) {
      await press(tab);
      const text = await page.locator('main').innerText();
      assert.doesNotMatch(text, /\b(null|undefined|NaN|pid 0)\b|paused –|Press Take snapshot/, await tab.innerText());
    }
  }

  await t.test('a core dump imports with its values', async () => {
    const core = await createDump(program.pid);
    // The upload may end between two looks at the page.
    await page.evaluate(() => {
      const note = () => (window.showedUpload ||= /Uploading/.test(document.body.textContent));
      new MutationObserver(note).observe(document.body, { subtree: true, childList: true, characterData: true });
    });
    await importFile(core, true);
    assert.ok(await page.evaluate(() => window.showedUpload));
    await checkTabs();
    await press(page.getByRole('link', { name: 'Waste', exact: true }));
    await tableOf(page, 'Waste').getByText('"The Netherlands"').waitFor();
  });

  await t.test('a compressed .gcdump imports once, at the time of its file', async () => {
    const file = join(scratchDirectory(), 'heap.gcdump.gz');
    writeFileSync(
      file,
      gzipSync((await daemon.request('GET', `/snapshots/${snapshot.id}/export?format=gcdump`)).bytes),
    );
    utimesSync(file, 1e9, 1e9);
    await Promise.all([page.waitForRequest(/taken_at=2001-09-09/), importFile(file, false)]);
    await checkTabs();
    await importFile(file, false);
    await page.getByText('It had been imported before').waitFor();

    const dump = page.url().match(/current=([\w-]+)/)[1];
    for (const [view, table] of [
      ['memory', 'Regions'],
      ['threads', 'Threads'],
    ]) {
      await show(page, `#/targets/${snapshot.target}/${view}?current=${snapshot.id}&baseline=${dump}`);
      await page.getByText('since the baseline is a .gcdump').waitFor();
      await tableOf(page, table).waitFor();
    }
  });

  await t.test('a sample says that it is one', async () => {
    await program.ask('grow 190000');
    await show(page, `${home}/waste`);
    await buttonOf(page, 'Take snapshot with values').click();
    await page.getByText('Sample', { exact: true }).waitFor();
  });

  for (const error of page.errors) assert.match(error, /status of 4(00|09|10)/);
});
