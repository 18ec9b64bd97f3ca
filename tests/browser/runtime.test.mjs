// The Async, Threads, Waste and GC tabs, against what tests/targets/Inside knows.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { eventually } from '../support/process.mjs';
import { startTarget } from '../support/target.mjs';
import { during } from '../support/watched.mjs';
import { buttonOf, launchBrowser, press, rowsOf, show, signedInPage } from './support/browser.mjs';

test('the runtime tabs show the calls, threads, waste and collections that the program made', async (t) => {
  const program = during(t, startTarget('Inside', { env: { DOTNET_GCgen0size: '1000000' } }));
  const [browser] = await Promise.all([launchBrowser(), program.readLine()]);
  t.after(() => browser.close());
  const daemon = during(t, await startDaemon({ pids: [program.pid] }));
  const { id } = await daemon.target(program.pid);
  const snapshotWhen = (check) => eventually(async () => [await daemon.snapshot(id)].find(check));
  const first = await snapshotWhen(({ gc_activity }) => gc_activity);
  await program.ask('more');
  await program.ask('churn');
  await snapshotWhen(({ gc_activity }) => gc_activity.full_count >= 4);
  const page = await signedInPage(browser, daemon);
  const rows = async (view, name, ...columns) => {
    await show(page, `#/targets/${id}/${view}&baseline=${first.id}`);
    return (await rowsOf(page, name)).map((row) => columns.map((column) => row[column]));
  };

  const [calls] = await rows('async?filter=Inside.', 'Async calls', 'Waits in', 'On', 'Calls', 'Calls Change');
  assert.deepEqual(calls, ['TokenProvider.GetAsync', 'the semaphore Inside.TokenProvider.gate', '400', '+100']);
  await press(buttonOf(page, 'Expand').first());
  assert.match(await page.locator('.expansion').innerText(), /GetAsync.*await 2.*Handle.*await 1/s);

  const [threads] = await rows('threads?', 'Threads', 'Runs in', 'Thread name', 'Threads', 'Threads Change');
  assert.deepEqual(threads, ['Program.Block', 'worker #', '25', '+5']);

  const waste = await rows('waste?filter=Inside.Basket.Slots', 'Waste', 'Kind', 'Places used', 'Objects');
  assert.deepEqual(waste, [['Sparse', '1,000 of 100,000', '500']]);

  const collections = await rows('gc?', 'Collections', 'Generation', 'Reason', 'Collections');
  assert.ok(collections.map(String).includes('Gen 2,Induced,4'), String(collections));
  assert.deepEqual(page.errors, []);
});
