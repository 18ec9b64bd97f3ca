// What the tracker adds to each malloc and free, beside heaptrack, in the same native loop.
import { join } from 'node:path';
import { Child, ROOT, scratchDirectory } from '../support/process.mjs';
import { nativePath } from '../support/target.mjs';

const HOST = nativePath('native_host');

async function start(command, env) {
  const host = new Child(command, { env });
  while ((await host.readLine()) !== 'ready');
  return host;
}

/** The median nanoseconds of a pair in each host, run in turn: the elapsed time, over the pairs of all threads. */
async function measure(loop, threads, pairs, rounds) {
  const hosts = [
    await start([HOST]),
    await start([HOST], { LD_PRELOAD: join(ROOT, 'build/libheapwatch-tracker.so') }),
    // With --raw, heaptrack leaves its symbol lookups for later, which is its cheapest mode.
    await start(['heaptrack', '--raw', '--output', join(scratchDirectory(), 'trace'), HOST]),
  ];
  const times = hosts.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, host] of hosts.entries()) {
      const line = `call ${nativePath('libtidy.so')} ${loop} ${threads} ${pairs / threads}`;
      times[index].push(Number(await host.ask(line)) / pairs);
    }
  }
  await Promise.all(hosts.map((host) => host.stop()));
  const [plain, ours, theirs] = times.map((list) => list.sort((a, b) => a - b)[rounds >> 1]);
  const ratio = (ours - plain) / (theirs - plain);
  const text =
    `a malloc and its free take ${plain.toFixed(0)} ns. The tracker adds ${(ours - plain).toFixed(0)} ns and ` +
    `heaptrack ${(theirs - plain).toFixed(0)} ns: ${(100 * ratio).toFixed(1)}%`;
  return { ratio, text };
}

for (const threads of [1, 4]) {
  const { ratio, text } = await measure('tidy', threads, 800_000, 15);
  console.log(`${threads} thread(s), short-lived blocks: ${text}; goal 10%. ${ratio <= 0.1 ? 'Met' : 'MISSED'}`);
  if (ratio > 0.1) process.exitCode = 1;
}

// Here the tracker's tables no longer fit the processor's caches.
console.log(`1 thread, a million live blocks: ${(await measure('tidy_wide', 1, 2_000_000, 3)).text}`);
