// The class table of one core of OBJECTS objects (default ten million), beside dotnet-dump's. The file is in the page cache.
import assert from 'node:assert/strict';
import { rmSync, statSync } from 'node:fs';
import { startKnownHeap } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { createDump, dacOptions } from '../support/dumps.mjs';
import { PEER_ENVIRONMENT, PEER_PATIENCE_MS, installTool } from '../support/peers.mjs';
import { BINARY, Child, eventually, run } from '../support/process.mjs';
import { measureMemory } from './lib/peak-memory.mjs';

const OBJECTS = Number(process.env.OBJECTS ?? 10_000_000);
const RUNS = 3;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const mib = (bytes) => `${(bytes / 2 ** 20).toFixed(0)} MiB`;

const target = await startKnownHeap({ args: [`objects=${OBJECTS}`] });
const core = await createDump(target.pid, { timeout: PEER_PATIENCE_MS });
const tools = {
  'heapwatch report': [[BINARY, 'report', core, ...dacOptions()], /([\d,]+) +Known\.Order$/m],
  'dotnet-dump analyze': [
    [await installTool('dotnet-dump'), 'analyze', core, '-c', 'dumpheap -stat', '-c', 'exit'],
    /([\d,]+)\s+[\d,]+\s+Known\.Order\s/,
  ],
};
console.log(`A core of ${mib(statSync(core).size)}, with ${OBJECTS} objects`);
for (const [name, [command, pattern]] of Object.entries(tools)) {
  const [times, peaks] = [[], []];
  let output;
  for (let i = 0; i < RUNS; i++) {
    const start = performance.now();
    const child = new Child(command, { env: PEER_ENVIRONMENT });
    child.process.stdin.end();
    const capture = async () => (output = await child.finished(PEER_PATIENCE_MS));
    peaks.push((await measureMemory({ pids: () => [child.pid], capture }, target.pid)).toolBytes);
    times.push(performance.now() - start);
    assert.equal(output.code, 0, output.stderr);
  }
  console.log(
    `${name}: ${median(times).toFixed(0)} ms, ${mib(median(peaks))}, ${output.stdout.match(pattern)[1]} orders`,
  );
}
// `report` waits for the findings. A daemon answers once it has the class table.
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
console.log(
  `an import: ${median(uploads).toFixed(0)} ms to upload, then ${median(reads).toFixed(0)} ms to the class table`,
);
await Promise.all([daemon.stop(), target.stop()]);
rmSync(core);
