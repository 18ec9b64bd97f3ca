// The class table of one core of OBJECTS objects (default ten million), beside dotnet-dump's. The file is in the page cache.
import assert from 'node:assert/strict';
import { rmSync, statSync } from 'node:fs';
import { startKnownHeap } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { createDump, dacOptions, openFiles } from '../support/dumps.mjs';
import { PEER_ENVIRONMENT, PEER_PATIENCE_MS, installTool } from '../support/peers.mjs';
import { BINARY, Child, eventually, run } from '../support/process.mjs';
import { measureMemory } from './lib/peak-memory.mjs';

const OBJECTS = Number(process.env.OBJECTS ?? 10_000_000);
const RUNS = 5;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const spread = (values) =>
  `${median(values).toFixed(0)} ms (${Math.min(...values).toFixed(0)} to ${Math.max(...values).toFixed(0)})`;
const mib = (bytes) => `${(bytes / 2 ** 20).toFixed(0)} MiB`;

const target = await startKnownHeap({ args: [`objects=${OBJECTS}`] });
const core = await createDump(target.pid, { timeout: PEER_PATIENCE_MS });
const report = (...flags) => [[BINARY, 'report', core, ...flags, ...dacOptions()], /([\d,]+) +Known\.Order$/m];
const [OURS, PEER] = ['heapwatch report --classes', 'dotnet-dump analyze'];
const tools = {
  [OURS]: report('--classes'),
  'heapwatch report': report(),
  [PEER]: [
    [await installTool('dotnet-dump'), 'analyze', core, '-c', 'dumpheap -stat', '-c', 'exit'],
    /([\d,]+)\s+[\d,]+\s+Known\.Order\s/,
  ],
};

/** Gives the count of orders that the tool printed. */
async function finish(child, pattern) {
  child.process.stdin.end();
  const { code, stdout, stderr } = await child.finished(PEER_PATIENCE_MS);
  assert.equal(code, 0, stderr);
  return stdout.match(pattern)[1];
}

console.log(`A core of ${mib(statSync(core).size)}, with ${OBJECTS} objects`);
await run(['sync', core], { timeout: PEER_PATIENCE_MS });
// The tools take turns, so that they share any slow spell of the machine.
const times = Object.fromEntries(Object.keys(tools).map((name) => [name, []]));
for (let i = 0; i < RUNS; i++) {
  for (const [name, [command, pattern]] of Object.entries(tools)) {
    const start = performance.now();
    await finish(new Child(command, { env: PEER_ENVIRONMENT }), pattern);
    times[name].push(performance.now() - start);
  }
}
// Sampling takes a good part of a processor, so memory has a run of its own.
for (const [name, [command, pattern]] of Object.entries(tools)) {
  const child = new Child(command, { env: PEER_ENVIRONMENT });
  let orders;
  const capture = async () => (orders = await finish(child, pattern));
  const { toolBytes } = await measureMemory({ pids: () => [child.pid], capture }, target.pid);
  console.log(`${name}: ${spread(times[name])}, ${mib(toolBytes)}, ${orders} orders`);
}
const sooner = (ours) => `${(median(times[PEER]) / median(ours)).toFixed(1)} times sooner`;
console.log(`the class table: ${sooner(times[OURS])}`);

const opened = [];
for (let i = 0; i < RUNS; i++) {
  const start = performance.now();
  const viewer = await openFiles(core, ...dacOptions());
  const { id } = await viewer.latest();
  await viewer.get(`/snapshots/${id}/types`);
  opened.push(performance.now() - start);
  await viewer.get(`/snapshots/${id}/findings`);
  await viewer.stop();
}
console.log(`heapwatch open: ${spread(opened)} to the class table, ${sooner(opened)}`);

// A daemon answers once it has the class table.
const daemon = await startDaemon({ pids: [target.pid], args: dacOptions() });
const [uploads, reads] = [[], []];
for (let i = 0; i < RUNS; i++) {
  const start = performance.now();
  const headers = [`Authorization: Bearer ${daemon.token()}`, 'Prefer: respond-async'].flatMap((header) => [
    '-H',
    header,
  ]);
  const { id } = JSON.parse(
    (
      await run([
        'curl',
        '-sS',
        '--noproxy',
        '*',
        ...headers,
        '-X',
        'POST',
        '-T',
        core,
        `${daemon.url}/api/v1/snapshots`,
      ])
    ).stdout,
  );
  uploads.push(performance.now() - start);
  const snapshot = await eventually(async () => (await daemon.get(`/jobs/${id}`)).result, { interval: 10 });
  await daemon.get(`/snapshots/${snapshot.id}/types`);
  reads.push(performance.now() - start - uploads.at(-1));
  await daemon.get(`/snapshots/${snapshot.id}/findings`);
  await daemon.delete(`/snapshots/${snapshot.id}`);
}
console.log(`an import: ${spread(uploads)} to upload, then ${spread(reads)} to the class table, ${sooner(reads)}`);
await Promise.all([daemon.stop(), target.stop()]);
rmSync(core);
