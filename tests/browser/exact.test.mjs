// Exact mode in the dashboard, against what tests/targets/Allocator knows that it allocated.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { targetCommand } from '../support/target.mjs';
import { buttonOf, launchBrowser, press, rowsOf, show, signedInPage } from './support/browser.mjs';

test('an exact profile is marked so, and has counts with no samples, and total memory by method', async (t) => {
  const daemon = await startDaemon({ program: targetCommand('Allocator'), args: ['--exact-allocations'] });
  const browser = await launchBrowser();
  t.after(() => Promise.all([browser.close(), daemon.stop()]));
  await daemon.waitFor(/^ready /m);
  await daemon.readLine();
  const { id } = await daemon.target('Allocator');
  await daemon.snapshot(id);
  await daemon.ask('leak 2000');
  await daemon.snapshot(id);
  const page = await signedInPage(browser, daemon);

  await show(page, `#/targets/${id}/allocations?level=function&of_type=Allocator.Leaked`);
  await page.getByText('Exact', { exact: true }).waitFor();
  const row = (await rowsOf(page, 'Allocations')).find(({ Name }) => Name.endsWith('Sites.Keep'));
  assert.deepEqual(
    [row['Exclusive Allocations'], row['Exclusive Bytes %'], row.Samples],
    ['2,000', '50.0%', undefined],
  );

  await show(page, `#/targets/${id}/compare`);
  await press(buttonOf(page, 'By allocating method'));
  const keep = (await rowsOf(page, 'Comparison')).find(({ Name }) => Name === 'Allocator.Sites.Keep');
  assert.deepEqual([keep['Count Difference'], keep['Total Memory Difference']], ['+2,000', '+203.1 KiB']);
  assert.deepEqual(page.errors, []);
});
