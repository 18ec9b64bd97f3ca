// What a heap capture costs, beside other tools on the same heap. The stall is the longest gap that a 1 ms heartbeat
// thread inside the target sees. Times are medians; memory comes from one more run, since sampling it disturbs them.
//
//   make bench ONLY=capture              10 million objects, idle, beside dotnet-gcdump
//   BENCH_CAPTURE=full make bench ...    1, 10 and 50 million, idle and allocating, beside every peer
//   BENCH_OBJECTS, BENCH_LOADS, BENCH_TOOLS (lists with commas) and BENCH_RUNS each narrow or widen that.
import { cpus, loadavg, totalmem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { startKnownHeap } from '../support/capture.mjs';
import { scratchDirectory } from '../support/process.mjs';
import { NEWEST_RUNTIME } from '../support/target.mjs';
import { TOOLS } from './lib/capture-tools.mjs';
import { measureMemory } from './lib/peak-memory.mjs';

const FULL = process.env.BENCH_CAPTURE === 'full';
const setting = (name, quick, full) => (process.env[name] ?? (FULL ? full : quick)).split(',');
const SIZES = setting('BENCH_OBJECTS', '10000000', '1000000,10000000,50000000').map(Number);
const LOADS = setting('BENCH_LOADS', 'idle', 'idle,allocating');
const NAMES = setting('BENCH_TOOLS', 'fork,copy,dotnet-gcdump', 'fork,copy,dotnet-gcdump,dotnet-dump,clrmd');
const RUNS = Number(setting('BENCH_RUNS', '3', '5'));
const BUILD_PATIENCE_MS = 900_000;

const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
const timeGc = async (target) => (await target.figures('gc')).gc_us / 1000;

/** The longest stall since the last call. */
async function takeStall(target) {
  await sleep(20); // for the heartbeat to notice a stall that has only just ended
  return (await target.figures()).stall_us / 1000;
}

async function longestStall(target, action) {
  await takeStall(target);
  await action();
  return takeStall(target);
}

async function measureRun(tool, target) {
  let tableMs;
  const stallMs = await longestStall(target, async () => {
    const start = performance.now();
    await tool.capture();
    tableMs = performance.now() - start;
  });
  const { retainedMs, ...rest } = await tool.inspect();
  return { stallMs, tableMs, retainedMs: tableMs + retainedMs, ...rest };
}

/** Each tool has a target of its own, since some leave it larger than they found it. */
async function measure(name, objects, load) {
  const temporaryDirectory = scratchDirectory();
  // dotnet-gcdump does not finish while a finalizer is blocked.
  const args = [`objects=${objects}`, 'free_finalizer=1', `busy=${load === 'idle' ? 0 : 1}`];
  const target = await startKnownHeap({ args, env: { TMPDIR: temporaryDirectory } }, BUILD_PATIENCE_MS);
  let tool;
  try {
    tool = await TOOLS[name]({ pid: target.pid, temporaryDirectory });
    const gcBeforeMs = Math.min(await timeGc(target), await timeGc(target));
    const quietMs = await longestStall(target, () => sleep(1000));
    const memory = await measureMemory(tool, target.pid);
    await tool.inspect();
    const runs = [];
    while (runs.length < RUNS) runs.push(await measureRun(tool, target));
    const medians = Object.keys(runs[0]).map((key) => [key, median(runs.map((each) => each[key]))]);
    const missed = target.counts['Known.Order'] - Math.min(...runs.map(({ orders }) => orders));
    const worstStallMs = Math.max(...runs.map(({ stallMs }) => stallMs));
    const gcAfterMs = await timeGc(target);
    return { ...Object.fromEntries(medians), ...memory, missed, worstStallMs, quietMs, gcBeforeMs, gcAfterMs };
  } catch (error) {
    return { failure: error.message.split('\n')[0].slice(0, 300) };
  } finally {
    await tool?.close();
    await target.stop();
  }
}

const number = (value, digits = 0) =>
  Number.isFinite(value) ? value.toLocaleString('en-US', { maximumFractionDigits: digits }) : '-';
const megabytes = (bytes) => number(bytes / 1e6, 1);

const COLUMNS = {
  'Stall, ms (worst)': (r) => `${number(r.stallMs, 1)} (${number(r.worstStallMs, 1)})`,
  'Stall with no capture, ms': (r) => number(r.quietMs, 1),
  'Type table, ms': (r) => number(r.tableMs),
  'Retained sizes, ms': (r) => number(r.retainedMs),
  'Added to the target, MB': (r) => megabytes(r.targetBytes),
  "Tool's peak, MB": (r) => megabytes(r.toolBytes),
  'File, MB': (r) => megabytes(r.fileBytes),
  'Full GC before, after, ms': (r) => `${number(r.gcBeforeMs)}, ${number(r.gcAfterMs)}`,
  Result: (r) => (r.missed === 0 ? 'exact' : `truncated: ${number(r.missed)} orders missing`),
};

const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);

function printRatios({ fork, ...others }, objects) {
  if (!fork || fork.failure) return;
  const [inMemory, onDisk] = [fork.toolBytes, fork.fileBytes].map((bytes) => number(bytes / objects, 1));
  console.log(`\nfork: ${inMemory} bytes an object in memory, and ${onDisk} on disk.`);
  for (const [name, { failure, stallMs, tableMs }] of Object.entries(others)) {
    if (failure) continue;
    const [stall, table] = [stallMs / fork.stallMs, tableMs / fork.tableMs].map((ratio) => number(ratio, 1));
    console.log(`${name}: ${stall} times its stall, and ${table} times its time to the type table.`);
  }
}

const machine = `${cpus().length} x ${cpus()[0].model}, ${number(totalmem() / 2 ** 30)} GiB`;
console.log(`${machine}, load ${number(loadavg()[0], 1)}; .NET ${NEWEST_RUNTIME}; medians of ${RUNS}`);
for (const objects of SIZES) {
  for (const load of LOADS) {
    console.log(`\n${number(objects)} objects, ${load}\n`);
    printRow(['Tool', ...Object.keys(COLUMNS)]);
    printRow(['---', ...Object.keys(COLUMNS).map(() => '---')]);
    const results = {};
    for (const name of NAMES) {
      const result = (results[name] = await measure(name, objects, load));
      const cells = Object.values(COLUMNS).map((cell) => (result.failure ? '-' : cell(result)));
      printRow([name, ...(result.failure ? cells.with(-1, `failed: ${result.failure}`) : cells)]);
      if (['fork', 'copy', 'events'].includes(name) && result.missed !== 0) process.exitCode = 1;
    }
    printRatios(results, objects);
  }
}
