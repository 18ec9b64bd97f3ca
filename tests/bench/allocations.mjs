// What the sampled allocations recording costs a busy ASP.NET Core service, beside dotnet-trace with the same
// events; and the daemon's memory after as many samples as an hour of that service gives.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../support/daemon.mjs';
import { Child, ROOT, run, scratchDirectory } from '../support/process.mjs';
import { NEWEST_RUNTIME, dotnetRoot, startTarget } from '../support/target.mjs';

const ROUNDS = Number(process.env.ROUNDS ?? 7);
const REQUESTS = 20_000;
const CONNECTIONS = 8;
const MAX_OVERHEAD = 0.05;
const MAX_RECORDING_BYTES = 300 * 2 ** 20;
// GC, loader, JIT, IL maps and movement, and on .NET 10 allocation sampling.
const KEYWORDS = NEWEST_RUNTIME >= 10 ? '0x80000420019' : '0x420019';

const PEERS = join(ROOT, '.tools/peers');
const TRACE = join(PEERS, 'dotnet-trace');
const TOOL_ENVIRONMENT = { DOTNET_ROOT: dotnetRoot(), DOTNET_ROLL_FORWARD: 'Major', DOTNET_CLI_TELEMETRY_OPTOUT: '1' };

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const percent = (share) => `${share < 0 ? '' : '+'}${(share * 100).toFixed(1)}%`;
const megabytes = (bytes) => `${(bytes / 2 ** 20).toFixed(0)} MiB`;

function cpuMicroseconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10_000;
}

const statusBytes = (pid, field) =>
  1024 * Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);

/** Sends requests over plain sockets, which leaves the service more of the machine than an HTTP client would. */
function load(url, count) {
  let sent = 0;
  const work = (done, fail) => {
    const socket = connect(url.port, url.hostname).on('error', fail);
    const next = () =>
      sent < count ? socket.write(`GET /orders/${sent++} HTTP/1.1\r\nHost: localhost\r\n\r\n`) : done(socket.destroy());
    let tail = '';
    socket.on('connect', next).on('data', (data) => {
      tail = (tail + data.subarray(-5).toString('latin1')).slice(-5);
      if (tail === '0\r\n\r\n') next();
    });
  };
  return Promise.all(Array.from({ length: CONNECTIONS }, () => new Promise(work)));
}

async function startTrace(pid, directory) {
  const output = join(scratchDirectory(), 'trace.nettrace');
  const providers = `Microsoft-Windows-DotNETRuntime:${KEYWORDS}:5`;
  const command = [TRACE, 'collect', '-p', pid, '--providers', providers, '-o', output];
  const trace = new Child(command, { env: { ...TOOL_ENVIRONMENT, TMPDIR: directory } });
  await trace.waitFor(/Output File/, 60_000);
  return () => trace.stop('SIGINT');
}

async function measureOverhead() {
  const directory = scratchDirectory();
  const service = startTarget('BusyService', { env: { TMPDIR: directory } });
  const url = new URL(await service.readLine());
  const daemon = await startDaemon({ pids: [service.pid] });
  await daemon.target(service.pid);
  const recording = `/targets/${service.pid}/recordings/allocations`;
  const modes = {
    plain: async () => async () => {},
    heapwatch: () => daemon.put(recording).then(() => () => daemon.delete(recording)),
    'dotnet-trace': () => startTrace(service.pid, directory),
  };
  await load(url, 4 * REQUESTS);
  const names = Object.keys(modes);
  const costs = Object.fromEntries(names.map((name) => [name, []]));
  const rates = [];
  for (let round = 0; round < ROUNDS; round++) {
    for (const name of [...names.slice(round % 3), ...names.slice(0, round % 3)]) {
      const stop = await modes[name]();
      await load(url, REQUESTS / 10);
      const [allocated, began, cpu] = [await service.ask(''), performance.now(), cpuMicroseconds(service.pid)];
      await load(url, REQUESTS);
      costs[name].push((cpuMicroseconds(service.pid) - cpu) / REQUESTS);
      rates.push((((await service.ask('')) - allocated) / (performance.now() - began)) * 1000);
      await stop();
    }
  }
  await Promise.all([daemon.stop(), service.stop()]);
  return { costs, bytesPerSecond: median(rates) };
}

async function measureMemory(bytes) {
  const target = startTarget('Allocator');
  await target.readLine();
  const daemon = await startDaemon({ pids: [target.pid] });
  await daemon.target(target.pid);
  await daemon.snapshot(target.pid);
  const before = statusBytes(daemon.pid, 'VmRSS');
  await daemon.put(`/targets/${target.pid}/recordings/allocations`);
  const began = performance.now();
  await target.ask(`wander ${Math.ceil(bytes / 1e6)}`, 600_000);
  await sleep(500);
  const grown = statusBytes(daemon.pid, 'VmHWM') - before;
  const seconds = (performance.now() - began) / 1000;
  const snapshot = await daemon.snapshot(target.pid);
  const { totals, lost_events: lost } = await daemon.get(`/snapshots/${snapshot.id}/allocations`);
  await Promise.all([daemon.stop(), target.stop()]);
  return { grown, seconds, totals, lost };
}

if (!existsSync(TRACE)) {
  const install = [join(dotnetRoot(), 'dotnet'), 'tool', 'install', '--tool-path', PEERS, 'dotnet-trace'];
  const { code, stdout, stderr } = await run(install, { env: TOOL_ENVIRONMENT, timeout: 600_000 });
  assert.equal(code, 0, stdout + stderr);
}
const { costs, bytesPerSecond } = await measureOverhead();
console.log(`BusyService on .NET ${NEWEST_RUNTIME}, allocating ${megabytes(bytesPerSecond)} a second.`);
console.log(`Its CPU time a request: medians of ${ROUNDS} interleaved rounds of ${REQUESTS} requests.`);
const overheads = {};
for (const [name, values] of Object.entries(costs)) {
  const shares = values.map((value, round) => value / costs.plain[round] - 1);
  overheads[name] = median(shares);
  const range = `${percent(Math.min(...shares))} to ${percent(Math.max(...shares))}`;
  const change = name === 'plain' ? '' : `  ${percent(overheads[name])} (${range})`;
  console.log(`  ${name.padEnd(13)} ${median(values).toFixed(1)} µs${change}`);
}

const { grown, seconds, totals, lost } = await measureMemory(bytesPerSecond * 3600);
console.log(
  `An hour's allocations (${(totals.bytes / 2 ** 30).toFixed(0)} GiB, ${totals.samples} samples, ${lost} lost) in ` +
    `${seconds.toFixed(0)} s, with ever new stacks: the daemon grew by at most ${megabytes(grown)}.`,
);

const goals = {
  [`at most ${percent(MAX_OVERHEAD)}`]: overheads.heapwatch <= MAX_OVERHEAD,
  'no more than dotnet-trace': overheads.heapwatch <= overheads['dotnet-trace'],
  [`within ${megabytes(MAX_RECORDING_BYTES)}`]: grown <= MAX_RECORDING_BYTES,
};
for (const [goal, met] of Object.entries(goals)) console.log(`${met ? 'met   ' : 'MISSED'} ${goal}`);
process.exitCode = Object.values(goals).every(Boolean) ? 0 : 1;
