// Scrolls the Memory view of a process with 50,000 regions, and times its frames beside those of the idle page.
import { launchBrowser, show, signedInPage } from '../browser/support/browser.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { startNative } from '../support/target.mjs';

const REGIONS = 50_000;
const FRAMES = 120;

/** Runs in the page. */
async function scroll({ pixels, frames }) {
  const rows = document.querySelector('.rows');
  rows.scrollIntoView();
  const nextFrame = () => new Promise(requestAnimationFrame);
  const result = { gaps: [], waiting: 0, drawn: 0 };
  for (let last = await nextFrame(); result.gaps.length < frames;) {
    rows.scrollTop += pixels;
    const now = await nextFrame();
    result.gaps.push(now - last);
    result.waiting += Number(Boolean(rows.querySelector('tr.muted')));
    result.drawn = Math.max(result.drawn, rows.querySelectorAll('tbody tr').length);
    last = now;
  }
  return result;
}

const target = startNative('striped_regions', { args: [REGIONS] });
await target.readLine();
const daemon = await startDaemon({ pids: [target.pid] });
await daemon.target(target.pid);
await daemon.snapshot(target.pid);
const browser = await launchBrowser();
const page = await signedInPage(browser, daemon);
const opened = performance.now();
await show(page, `#/targets/${target.pid}/memory`);
console.log(
  `${await page.locator('hw-table footer span').first().innerText()}, first drawn in ${Math.round(performance.now() - opened)} ms`,
);

const inspector = await page.context().newCDPSession(page);
await inspector.send('Performance.enable', { timeDomain: 'threadTicks' });
const cpuMs = async () =>
  (await inspector.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value * 1000;

const report = {};
for (const [name, pixels] of [
  ['at rest', 0],
  ['wheel, 60 px a frame', 60],
  ['fling, 600 px a frame', 600],
]) {
  const cpuBefore = await cpuMs();
  const { gaps, waiting, drawn } = await page.evaluate(scroll, { pixels, frames: FRAMES });
  const quantile = (share) => Number(gaps.toSorted((a, b) => a - b)[Math.floor(share * FRAMES)].toFixed(1));
  report[name] = {
    'median frame ms': quantile(0.5),
    '95th percentile ms': quantile(0.95),
    'page CPU ms a frame': Number((((await cpuMs()) - cpuBefore) / FRAMES).toFixed(1)),
    'frames waiting for rows': waiting,
    'rows in the page': drawn,
  };
}
console.table(report);
await Promise.all([browser.close(), daemon.stop(), target.stop()]);
