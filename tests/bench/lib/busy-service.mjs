// The CPU time a request of a busy ASP.NET Core service, left alone and in other modes.
import { connect } from 'node:net';
import { scratchDirectory } from '../../support/process.mjs';
import { NEWEST_RUNTIME, startTarget } from '../../support/target.mjs';

const ROUNDS = Number(process.env.ROUNDS ?? 15);
export const REQUESTS = 20_000;
const SLICE = 250;
const CONNECTIONS = 8;

export const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
export const percent = (share) => `${share < 0 ? '' : '+'}${(share * 100).toFixed(1)}%`;

const cpuMicroseconds = (services) => Promise.all(services.map(async ({ child }) => Number(await child.ask('cpu'))));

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

async function startService() {
  const directory = scratchDirectory();
  const child = startTarget('BusyService', { env: { TMPDIR: directory } });
  return { child, pid: child.pid, directory, url: new URL(await child.readLine()) };
}

/** The services take turns in short slices, so that whatever else the machine does weighs on all alike. */
async function loadInTurns(services, count) {
  for (let sent = 0; sent < count; sent += SLICE) for (const { url } of services) await load(url, SLICE);
}

/** How much more `costs[name]` is than `costs[other]`, as a share of the plain cost, with two standard errors. */
export function excess(costs, name, other = 'plain') {
  const shares = costs[name].map((cost, round) => (cost - costs[other][round]) / mean(costs.plain));
  const share = mean(shares);
  const noise = 2 * Math.sqrt(mean(shares.map((value) => (value - share) ** 2)) / (shares.length - 1));
  return { share, noise, text: `${percent(share)}, give or take ${(noise * 100).toFixed(1)}%` };
}

/** Gives each service's microseconds a request, in the mode of the same index. */
async function measureOnce(services, modes) {
  const started = await Promise.all(modes.map((start, index) => start(services[index])));
  await loadInTurns(services, 8 * SLICE);
  const before = await cpuMicroseconds(services);
  for (const { during } of started) await during?.();
  await loadInTurns(services, REQUESTS);
  const after = await cpuMicroseconds(services);
  await Promise.all(started.map(({ stop }) => stop?.()));
  return after.map((time, index) => (time - before[index]) / REQUESTS);
}

/** Processes differ by more than the modes do, so a round gives each process each mode once. */
async function measureRound(services, modes) {
  const turns = [];
  while (turns.length < services.length) {
    services.push(services.shift());
    turns.push(await measureOnce(services, modes));
  }
  return modes.map((_, index) => mean(turns.map((turn) => turn[index])));
}

/**
 * Prints and gives each mode's microseconds a request, by round. A mode takes `{ pid, directory }`, and gives
 * `{ stop }`, with `during` for what it does once before each REQUESTS requests.
 */
export async function measureModes(otherModes) {
  const modes = { plain: () => ({}), ...otherModes };
  const names = Object.keys(modes);
  const services = await Promise.all(names.map(startService));
  await loadInTurns(services, 3 * REQUESTS);
  const allocated = await services[0].child.ask('');
  await load(services[0].url, SLICE);
  const bytesEach = ((await services[0].child.ask('')) - allocated) / SLICE;

  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await measureRound(services, Object.values(modes)));
  const costs = Object.fromEntries(names.map((name, index) => [name, rounds.map((round) => round[index])]));
  await Promise.all(services.map(({ child }) => child.stop()));

  console.log(`BusyService on .NET ${NEWEST_RUNTIME}, allocating ${bytesEach.toFixed(0)} bytes a request.`);
  console.log(`Its CPU time a request: means of ${ROUNDS} rounds, with two standard errors.`);
  for (const [name, values] of Object.entries(costs))
    console.log(
      `  ${name.padEnd(24)} ${mean(values).toFixed(1)} µs  ${name === 'plain' ? '' : excess(costs, name).text}`,
    );
  return costs;
}
