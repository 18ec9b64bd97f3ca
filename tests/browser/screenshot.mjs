// Makes docs/screenshot.png from the demo: `make screenshot`.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT } from '../support/process.mjs';
import { launchBrowser, show, signedInPage } from './support/browser.mjs';
import { startDemo } from './support/demo.mjs';

const WARM_UP_MS = 15_000;
const LEAK_MS = 60_000;

const { daemon, shop } = await startDemo({ interval: '10s' });
await sleep(WARM_UP_MS);
const baseline = await daemon.snapshot(shop.id, { name: 'after warm-up' });
await sleep(LEAK_MS);
const current = await daemon.snapshot(shop.id);

const browser = await launchBrowser();
const page = await signedInPage(browser, daemon, { viewport: { width: 1360, height: 1100 }, deviceScaleFactor: 1.5 });
await show(page, `#/targets/${shop.id}/summary?current=${current.id}&baseline=${baseline.id}`);
const { y, height } = await page.getByRole('region', { name: 'Largest classes' }).boundingBox();
await page.screenshot({
  path: join(ROOT, 'docs/screenshot.png'),
  fullPage: true,
  clip: { x: 0, y: 0, width: 1360, height: y + height + 10 },
});
await Promise.all([browser.close(), daemon.stop()]);
