// Chromium or Firefox, and pages that remember what went wrong in them.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { chromium, firefox } from 'playwright-core';
import { PATIENCE_MS } from '../../support/process.mjs';

const inFirefox = () => process.env.HEAPWATCH_TEST_BROWSER === 'firefox';
/** Options for a test of what the keyboard's focus shows. */
export const needsFocus = { skip: inFirefox() && 'a page of headless Firefox never has the focus' };

function findBrowser(variable, names) {
  const candidates = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const found = process.env[variable] ?? candidates.find((path) => existsSync(path));
  assert.ok(found, `${names[0]} is not on PATH: install it, or set ${variable} to its path`);
  return found;
}

// From playwright-core 1.65 on, this channel sends a command that Firefox ESR does not know.
export const launchBrowser = () =>
  inFirefox()
    ? firefox.launch({
        channel: 'moz-firefox',
        executablePath: findBrowser('FIREFOX', ['firefox-esr', 'firefox']),
        timeout: PATIENCE_MS,
        firefoxUserPrefs: { 'dom.events.testing.asyncClipboard': true },
      })
    : chromium.launch({
        executablePath: findBrowser('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']),
        timeout: PATIENCE_MS,
      });

/** A page of a laptop's width with storage of its own. `page.errors` gathers console errors and uncaught exceptions. */
export async function newPage(browser, options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    permissions: inFirefox() ? [] : ['clipboard-read', 'clipboard-write'],
    ...options,
  });
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS / 2);
  page.errors = [];
  page.on('pageerror', (error) => page.errors.push(error.stack));
  page.on(
    'console',
    (message) => message.type() === 'error' && page.errors.push(`${message.text()} ${message.location().url}`),
  );
  return page;
}

/** Waits until the page has drawn its address and nothing in it is loading. */
export async function settled(page) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  await page.waitForFunction(
    () => document.querySelector('main') && !document.querySelector('main :is([aria-busy="true"], .spinner)'),
  );
}

/** Opens an address of the dashboard, such as `#/api`, without loading the page again. */
export async function show(page, hash) {
  await page.evaluate((target) => void (location.hash = target), hash);
  await settled(page);
}

/** The serious and critical violations that axe finds. */
export async function accessibilityViolations(page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'], preload: false }));
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
}

/** Opens the daemon's sign-in link in a new page. */
export async function signedInPage(browser, daemon, { role, url = daemon.url, ...options } = {}) {
  const page = await newPage(browser, options);
  await page.goto(`${url}/#token=${daemon.token(role)}`);
  await settled(page);
  return page;
}

export const cardOf = (page, name) => page.getByRole('region', { name, exact: true });
export const tableOf = (page, name) => page.getByRole('table', { name, exact: true });
export const buttonOf = (within, name) => within.getByRole('button', { name, exact: true });
export const linkOf = (within, name) => within.getByRole('link', { name, exact: true });

/** Clicks, and waits for what that loads. */
export async function press(locator) {
  await locator.click();
  await settled(locator.page());
}

/** A table's own rows, each as an object of its cells' text by their headers. */
export function rowsOf(page, name) {
  return tableOf(page, name).evaluate((table) => {
    const text = (cell) => cell.innerText.replace(/\s+/g, ' ').trim();
    const headers = [...table.tHead.rows[0].cells].map(text);
    return [...table.tBodies[0].rows]
      .filter((row) => row.cells.length === headers.length)
      .map((row) => Object.fromEntries([...row.cells].map((cell, i) => [headers[i], text(cell)])));
  });
}

/** The exact number behind a size, from its tooltip. */
export const exactBytes = async (locator) => Number((await locator.getAttribute('data-tip')).replace(/\D/g, ''));

/** Firefox does not report a download to its driver, so this takes what the page hands over. */
async function blobOf(locator) {
  const page = locator.page();
  await page.evaluate(() => {
    const create = URL.createObjectURL;
    window.saved = new Promise((resolve) => (URL.createObjectURL = (blob) => (resolve(blob), create(blob))));
  });
  await locator.click();
  return Buffer.from(await page.evaluate(async () => (await (await window.saved).bytes()).toBase64()), 'base64');
}

/** The contents of the file that a click saves. */
export async function downloadOf(locator) {
  if (inFirefox()) return blobOf(locator);
  const [download] = await Promise.all([locator.page().waitForEvent('download'), locator.click()]);
  return readFile(await download.path());
}

export const clipboardOf = (page) => page.evaluate(() => navigator.clipboard.readText());
