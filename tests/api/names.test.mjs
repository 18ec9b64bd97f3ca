// A name that a process or a user chose stays text, wherever it is written.
import assert from 'node:assert/strict';
import { copyFileSync, symlinkSync } from 'node:fs';
import { test } from 'node:test';
import { Child, scratchDirectory } from '../support/process.mjs';
import { assertPromtoolAccepts, endLater, parseCsv, parseMetrics, watch } from './helpers.mjs';

const TEXT = '=1+1,"a"\\<b>\r\nX-Forged: 1\x1b[31m%s é';
const SHOWN = `${TEXT}\ufffd`;

const directory = scratchDirectory();
const path = Buffer.concat([Buffer.from(`${directory}/${TEXT}`), Buffer.from([0xff])]);
copyFileSync('/bin/sleep', path);
symlinkSync(path, `${directory}/sleep`);
const program = endLater(new Child([`${directory}/sleep`, '3600']));
const daemon = await watch([program]);
const target = `/targets/${program.pid}`;
const snapshot = await daemon.snapshot(program.pid, { name: TEXT });

test('in JSON, and as a way to name the target', async () => {
  assert.equal(snapshot.name, TEXT);
  assert.equal((await daemon.get(`/targets/${encodeURIComponent(SHOWN)}`)).name, SHOWN);
});

test('in CSV, with no formula', async () => {
  assert.equal(parseCsv(await daemon.get('/targets?format=csv'))[0].name, `'${SHOWN}`);
  for (const name of ['+1', '-1', '@SUM(A1)', '\t=1', '\r=1', ' =1', TEXT]) {
    await daemon.patch(`/snapshots/${snapshot.id}`, { name });
    assert.equal(parseCsv(await daemon.get(`${target}/snapshots?format=csv`))[0].name, `'${name}`);
  }
});

test('in the labels of metrics', async () => {
  const metrics = await daemon.get('/metrics');
  await assertPromtoolAccepts(metrics);
  assert.equal(parseMetrics(metrics).find(({ name }) => name === 'heapwatch_target_info').labels.service_name, SHOWN);
});

test('in headers', async () => {
  const { headers } = await daemon.request('GET', `/snapshots/${snapshot.id}/export`);
  assert.match(headers.get('content-disposition'), /^attachment; filename="[\w.-]+-1\.heapwatch"$/);
  assert.equal(headers.get('x-forged'), null);
});

test('in the report and in the log', async () => {
  await daemon.request('DELETE', `/snapshots/${encodeURIComponent(TEXT)}`);
  await daemon.waitFor(/DELETE .*: 404/);
  for (const text of [await daemon.get(`/snapshots/${snapshot.id}?format=text`), daemon.stderr]) {
    assert.match(text, /\\x1b\[31m%s/);
    assert.doesNotMatch(text.replaceAll('\n', ''), /\p{Cc}/u);
    assert.doesNotMatch(text, /^X-Forged/m);
  }
});
