// Makes docs/screenshot.png from the demo: `make screenshot`.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT } from '../support/process.mjs';
import { launchBrowser, show, signedInPage } from './support/browser.mjs';
import { startDemo } from './support/demo.mjs';

const SNAPSHOTS = 9;
const INTERVAL_MS = 7000;

const browser = await launchBrowser();
const { daemon, shop } = await startDemo();
const snapshots = [];
while (snapshots.length < SNAPSHOTS) {
  await sleep(INTERVAL_MS);
  snapshots.push(await daemon.snapshot(shop.id, { name: snapshots.length === 1 ? 'after warm-up' : null }));
}

const page = await signedInPage(browser, daemon, { viewport: { width: 1360, height: 1100 }, deviceScaleFactor: 1.25 });
await show(page, `#/targets/${shop.id}/summary?baseline=${snapshots[1].id}`);
const { y, height } = await page.getByRole('region', { name: 'Largest classes' }).boundingBox();
await page.screenshot({
  path: join(ROOT, 'docs/screenshot.png'),
  fullPage: true,
  clip: { x: 0, y: 0, width: 1360, height: y + height + 10 },
});
await Promise.all([browser.close(), daemon.stop()]);
