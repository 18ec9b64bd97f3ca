// What the sampled allocations recording costs a busy ASP.NET Core service, beside dotnet-trace with the same
// events; and the daemon's memory once a recording has reached its limits, beyond which time adds nothing.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../support/daemon.mjs';
import { PEER_ENVIRONMENT, installTool } from '../support/peers.mjs';
import { Child, scratchDirectory } from '../support/process.mjs';
import { NEWEST_RUNTIME, startTarget } from '../support/target.mjs';
import { excess, measureModes, percent } from './lib/busy-service.mjs';

const WANDER_MEGABYTES = 8000;
const MAX_OVERHEAD = 0.05;
const MAX_RECORDING_BYTES = 300 * 2 ** 20;
// GC, loader, JIT, IL maps and movement, and on .NET 10 allocation sampling.
const KEYWORDS = NEWEST_RUNTIME >= 10 ? '0x80000420019' : '0x420019';

const TRACE = await installTool('dotnet-trace');

const megabytes = (bytes) => `${(bytes / 2 ** 20).toFixed(0)} MiB`;

const statusBytes = (pid, field) =>
  1024 * Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);

async function startRecording({ pid }) {
  const daemon = await startDaemon({ pids: [pid] });
  await daemon.target(pid);
  await daemon.put(`/targets/${pid}/recordings/allocations`);
  return { stop: () => daemon.stop() };
}

async function startTrace({ pid, directory }) {
  const output = join(scratchDirectory(), 'trace.nettrace');
  const providers = `Microsoft-Windows-DotNETRuntime:${KEYWORDS}:5`;
  const command = [TRACE, 'collect', '-p', pid, '--providers', providers, '-o', output];
  const trace = new Child(command, { env: { ...PEER_ENVIRONMENT, TMPDIR: directory } });
  await trace.waitFor(/Output File/, 60_000);
  return { stop: () => trace.stop('SIGINT') };
}

/** The daemon's growth after each of two equal runs of allocations with ever new stacks. */
async function measureMemory() {
  const target = startTarget('Allocator');
  await target.readLine();
  const daemon = await startDaemon({ pids: [target.pid] });
  await daemon.target(target.pid);
  const before = statusBytes(daemon.pid, 'VmRSS');
  await daemon.put(`/targets/${target.pid}/recordings/allocations`);
  const grown = [];
  for (let half = 0; half < 2; half++) {
    await target.ask(`wander ${WANDER_MEGABYTES}`, 600_000);
    await sleep(500);
    grown.push(statusBytes(daemon.pid, 'VmHWM') - before);
  }
  const snapshot = await daemon.snapshot(target.pid);
  const profile = await daemon.get(`/snapshots/${snapshot.id}/allocations`);
  assert.match(profile.notes.join(), /reached its limit/);
  await Promise.all([daemon.stop(), target.stop()]);
  return { grown, profile };
}

const costs = await measureModes({ heapwatch: startRecording, 'dotnet-trace': startTrace });
// Both tools ask the runtime for the same work, so their difference is judged against the rounds' own scatter.
const difference = excess(costs, 'heapwatch', 'dotnet-trace');
console.log(`heapwatch less dotnet-trace: ${difference.text}.`);

const { grown, profile } = await measureMemory();
console.log(
  `With ever new stacks, the daemon's peak grew by ${megabytes(grown[0])} after ${WANDER_MEGABYTES} MB of allocations, ` +
    `and by ${megabytes(grown[1])} after twice that (${profile.totals.samples} samples, ${profile.lost_events} lost).`,
);

const goals = {
  [`at most ${percent(MAX_OVERHEAD)}`]: excess(costs, 'heapwatch').share <= MAX_OVERHEAD,
  'no more than dotnet-trace, within two standard errors': difference.share <= difference.noise,
  [`within ${megabytes(MAX_RECORDING_BYTES)}`]: grown[1] <= MAX_RECORDING_BYTES,
};
for (const [goal, met] of Object.entries(goals)) console.log(`${met ? 'met   ' : 'MISSED'} ${goal}`);
process.exitCode = Object.values(goals).every(Boolean) ? 0 : 1;
