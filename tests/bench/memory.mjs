// The region pass beside `pmap -X`, a page map of a large process, and the pages of a long list of regions.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { startDaemon } from '../support/daemon.mjs';
import { ROOT } from '../support/process.mjs';
import { startNative, startTarget } from '../support/target.mjs';

const GIB = 2 ** 30;
const PASS = 'build/bench/region_pass';
const quietly = (command, ...args) =>
  execFileSync(command, args.map(String), { cwd: ROOT, stdio: ['ignore', 'ignore', 'inherit'] });

/** The median milliseconds of each action, run in turn. */
async function medians(rounds, ...actions) {
  const times = actions.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, action] of actions.entries()) {
      const start = performance.now();
      await action(round);
      times[index].push(performance.now() - start);
    }
  }
  return times.map((list) => list.sort((a, b) => a - b)[rounds >> 1]);
}

function report(what, ms, limit, limitName) {
  const met = ms <= limit;
  console.log(`${what}: ${ms.toFixed(1)} ms; ${limitName}: ${limit.toFixed(1)} ms. ${met ? 'Met' : 'MISSED'}`);
  if (!met) process.exitCode = 1;
}

async function besidePmap(what, pid) {
  const [ours, pmap] = await medians(
    9,
    () => quietly(join(ROOT, PASS), pid),
    () => quietly('pmap', '-X', pid),
  );
  report(`Region pass, ${what}`, ours, pmap, 'pmap -X');
}

async function shapes(...commands) {
  const target = startNative('memory_shapes');
  await target.readLine();
  for (const command of commands) await target.ask(command);
  return { target, daemon: await startDaemon({ pids: [target.pid] }) };
}

quietly('make', '-s', PASS);

const service = startTarget('WebService');
await service.readLine();
await besidePmap('ASP.NET Core service', service.pid);
await service.stop();

{
  const { target, daemon } = await shapes(`reserve ${256 * GIB}`, `resident ${2 * GIB}`);
  await besidePmap('2 GiB resident beside a 256 GiB reservation', target.pid);
  const [ms] = await medians(5, async () => {
    const { id } = await daemon.post('/page-maps', { pids: [target.pid] });
    await daemon.get(`/page-maps/${id}?format=text`);
  });
  report('Page map of the same, taken and read as text', ms, 1000, 'goal');
  await Promise.all([target.stop(), daemon.stop()]);
}

{
  const { target, daemon } = await shapes('regions 50000');
  await besidePmap('50,000 regions', target.pid);
  const { id } = await daemon.snapshot(target.pid);
  const page = (query) => (round) => daemon.get(`/snapshots/${id}/regions?limit=200&offset=${round * 2000}${query}`);
  const [inOrder, sorted] = await medians(21, page(''), page('&sort=-resident_bytes'));
  report('A page of 200 of them, by address', inOrder, 50, 'goal');
  report('A page of 200 of them, by resident size', sorted, 50, 'goal');
  await Promise.all([target.stop(), daemon.stop()]);
}
