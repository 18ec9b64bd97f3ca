// What the sampled allocations recording costs a busy ASP.NET Core service, beside dotnet-trace with the same
// events; and the daemon's memory once a recording has reached its limits, beyond which time adds nothing.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../support/daemon.mjs';
import { Child, ROOT, run, scratchDirectory } from '../support/process.mjs';
import { NEWEST_RUNTIME, dotnetRoot, startTarget } from '../support/target.mjs';

const ROUNDS = Number(process.env.ROUNDS ?? 6); // a multiple of three gives each process each mode equally often
const REQUESTS = 20_000;
const SLICE = 1000;
const WANDER_MEGABYTES = 8000;
const CONNECTIONS = 8;
const MAX_OVERHEAD = 0.05;
const MAX_RECORDING_BYTES = 300 * 2 ** 20;
// GC, loader, JIT, IL maps and movement, and on .NET 10 allocation sampling.
const KEYWORDS = NEWEST_RUNTIME >= 10 ? '0x80000420019' : '0x420019';

const PEERS = join(ROOT, '.tools/peers');
const TRACE = join(PEERS, 'dotnet-trace');
const TOOL_ENVIRONMENT = { DOTNET_ROOT: dotnetRoot(), DOTNET_ROLL_FORWARD: 'Major', DOTNET_CLI_TELEMETRY_OPTOUT: '1' };

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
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

async function startService() {
  const directory = scratchDirectory();
  const child = startTarget('BusyService', { env: { TMPDIR: directory } });
  return { child, pid: child.pid, directory, url: new URL(await child.readLine()) };
}

/** The services take turns in short slices, so that whatever else the machine does weighs on all alike. */
async function loadInTurns(services, count) {
  for (let sent = 0; sent < count; sent += SLICE) for (const { url } of services) await load(url, SLICE);
}

async function measureOverhead() {
  const services = await Promise.all([startService(), startService(), startService()]);
  const daemon = await startDaemon({ pids: services.map(({ pid }) => pid) });
  const modes = {
    plain: async () => async () => {},
    async heapwatch({ pid }) {
      await daemon.put(`/targets/${pid}/recordings/allocations`);
      return () => daemon.delete(`/targets/${pid}/recordings/allocations`);
    },
    'dotnet-trace': ({ pid, directory }) => startTrace(pid, directory),
  };
  await loadInTurns(services, 2 * REQUESTS);
  const allocated = await services[0].child.ask('');
  await load(services[0].url, SLICE);
  const bytesEach = ((await services[0].child.ask('')) - allocated) / SLICE;
  const names = Object.keys(modes);
  const costs = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    services.push(services.shift());
    const stops = await Promise.all(names.map((name, index) => modes[name](services[index])));
    await loadInTurns(services, 2 * SLICE);
    const before = services.map(({ pid }) => cpuMicroseconds(pid));
    await loadInTurns(services, REQUESTS);
    names.forEach((name, index) => costs[name].push((cpuMicroseconds(services[index].pid) - before[index]) / REQUESTS));
    await Promise.all(stops.map((stop) => stop()));
  }
  await Promise.all([daemon.stop(), ...services.map(({ child }) => child.stop())]);
  return { costs, bytesEach };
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

if (!existsSync(TRACE)) {
  const install = [join(dotnetRoot(), 'dotnet'), 'tool', 'install', '--tool-path', PEERS, 'dotnet-trace'];
  const { code, stdout, stderr } = await run(install, { env: TOOL_ENVIRONMENT, timeout: 600_000 });
  assert.equal(code, 0, stdout + stderr);
}
const { costs, bytesEach } = await measureOverhead();
console.log(`BusyService on .NET ${NEWEST_RUNTIME}, allocating ${bytesEach.toFixed(0)} bytes a request.`);
console.log(`Its CPU time a request: means (and ranges) of ${ROUNDS} rounds of ${REQUESTS} requests.`);
const overheads = {};
for (const [name, values] of Object.entries(costs)) {
  const shares = values.map((value, round) => value / costs.plain[round] - 1);
  overheads[name] = mean(values) / mean(costs.plain) - 1;
  const range = `${percent(Math.min(...shares))} to ${percent(Math.max(...shares))}`;
  const change = name === 'plain' ? '' : `  ${percent(overheads[name])} (${range})`;
  console.log(`  ${name.padEnd(13)} ${mean(values).toFixed(1)} µs${change}`);
}

const { grown, profile } = await measureMemory();
console.log(
  `With ever new stacks, the daemon's peak grew by ${megabytes(grown[0])} after ${WANDER_MEGABYTES} MB of allocations, ` +
    `and by ${megabytes(grown[1])} after twice that (${profile.totals.samples} samples, ${profile.lost_events} lost).`,
);

// Both tools ask the runtime for the same work, so their difference is judged against the rounds' own scatter.
const differences = costs.heapwatch.map((cost, round) => (cost - costs['dotnet-trace'][round]) / costs.plain[round]);
const difference = mean(differences);
const noise = 2 * Math.sqrt(mean(differences.map((value) => (value - difference) ** 2)) / (ROUNDS - 1));
console.log(`heapwatch less dotnet-trace: ${percent(difference)}, give or take ${(noise * 100).toFixed(1)}%.`);

const goals = {
  [`at most ${percent(MAX_OVERHEAD)}`]: overheads.heapwatch <= MAX_OVERHEAD,
  'no more than dotnet-trace, within two standard errors': difference <= noise,
  [`within ${megabytes(MAX_RECORDING_BYTES)}`]: grown[1] <= MAX_RECORDING_BYTES,
};
for (const [goal, met] of Object.entries(goals)) console.log(`${met ? 'met   ' : 'MISSED'} ${goal}`);
process.exitCode = Object.values(goals).every(Boolean) ? 0 : 1;
