// What a heap capture costs, beside other tools on the same heap. The stall is the longest gap that a 1 ms heartbeat
// thread inside the target sees. Times are medians; memory comes from one more run, since sampling it disturbs them.
//
//   make bench ONLY=capture              10 million objects, idle, beside dotnet-gcdump
//   BENCH_CAPTURE=full make bench ...    every heap below, beside every peer
//   BENCH_HEAPS, BENCH_TOOLS (lists with commas) and BENCH_RUNS each narrow or widen that.
import { cpus, loadavg, totalmem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { startKnownHeap } from '../support/capture.mjs';
import { scratchDirectory } from '../support/process.mjs';
import { NEWEST_RUNTIME } from '../support/target.mjs';
import { METHODS, TOOLS, countKnown } from './lib/capture-tools.mjs';
import { watchForFreezes } from './lib/freezes.mjs';
import { measureMemory } from './lib/peak-memory.mjs';

// `gigabytes` is about the size of the process.
const HEAPS = {
  small: { args: ['objects=1000000'], gigabytes: 0.2 },
  idle: { args: ['objects=10000000'], gigabytes: 1.2 },
  allocating: { args: ['objects=10000000', 'busy=1'], gigabytes: 1.6 },
  service: {
    args: ['sessions=470000', 'threads=500', 'handles=200000', 'busy=1'],
    env: { DOTNET_gcServer: '1' },
    gigabytes: 1.5,
  },
  large: { args: ['objects=40000000'], gigabytes: 4.6 },
  huge: { args: ['records=40000000'], gigabytes: 8.4 },
};
const HOLDS_A_COPY = ['precopy', 'copy', 'dotnet-dump'];

const FULL = process.env.BENCH_CAPTURE === 'full';
const setting = (name, quick, full) => (process.env[name] ?? (FULL ? full : quick)).split(',');
const HEAP_NAMES = setting('BENCH_HEAPS', 'idle', Object.keys(HEAPS).join());
const QUICK_TOOLS = 'precopy,fork,copy,dotnet-gcdump';
const NAMES = setting('BENCH_TOOLS', QUICK_TOOLS, `${QUICK_TOOLS},dotnet-dump,clrmd`);
const RUNS = Number(setting('BENCH_RUNS', '3', '5'));
const BUILD_PATIENCE_MS = 900_000;

const freezes = await watchForFreezes();
const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
const timeGc = async (target) => (await target.figures('gc')).gc_us / 1000;

/** The longest stalls since the last call. */
async function takeStalls(target) {
  await sleep(20); // for the heartbeat to notice a stall that has only just ended
  const { stall_us } = await target.figures();
  return { stallMs: stall_us / 1000, beyondGcsMs: await freezes.ownStallMs(target) };
}

/** A full GC just before the capture, and one after it, show what it adds to the next. */
async function measureRun(tool, target) {
  const gcBeforeMs = await timeGc(target);
  await takeStalls(target);
  const start = performance.now();
  await tool.capture();
  const tableMs = performance.now() - start;
  const findingsMs = tool.analyse && (await tool.analyse(), performance.now() - start);
  const stalls = await takeStalls(target);
  const facts = await tool.inspect();
  return { ...stalls, tableMs, findingsMs, ...facts, gcBeforeMs, gcAfterMs: await timeGc(target) };
}

/** Each tool has a target of its own, since some leave it larger than they found it. */
async function measure(name, heap) {
  if (HOLDS_A_COPY.includes(name) && 2.2e9 * heap.gigabytes > totalmem() / 2)
    return { failure: "not run, since a second heap would take over half of the machine's memory" };
  const temporaryDirectory = scratchDirectory();
  // dotnet-gcdump does not finish while a finalizer is blocked.
  const options = { args: [...heap.args, 'free_finalizer=1'], env: { ...heap.env, TMPDIR: temporaryDirectory } };
  const target = await startKnownHeap(options, BUILD_PATIENCE_MS);
  let tool;
  try {
    tool = await TOOLS[name]({ pid: target.pid, temporaryDirectory });
    await timeGc(target);
    await takeStalls(target);
    await sleep(1000);
    const quietMs = (await takeStalls(target)).beyondGcsMs;
    const memory = await measureMemory(tool, target.pid);
    await tool.inspect();
    await timeGc(target);
    const runs = [];
    while (runs.length < RUNS) runs.push(await measureRun(tool, target));
    const medians = Object.keys(runs[0]).map((key) => [key, median(runs.map((each) => each[key]))]);
    const missed = Math.max(...runs.map(({ count }) => Math.abs(countKnown((type) => target.counts[type]) - count)));
    const worstStallMs = Math.max(...runs.map(({ beyondGcsMs }) => beyondGcsMs));
    return { ...Object.fromEntries(medians), ...memory, missed, worstStallMs, quietMs };
  } catch (error) {
    return { failure: `failed: ${error.message.split('\n')[0].slice(0, 300)}` };
  } finally {
    await tool?.close();
    await target.stop();
  }
}

const number = (value, digits = 0) =>
  Number.isFinite(value) ? value.toLocaleString('en-US', { maximumFractionDigits: digits }) : '-';
const megabytes = (bytes) => number(bytes / 1e6, 1);
const COLUMNS = {
  'Longest gap, ms': (r) => number(r.stallMs, 1),
  'Beyond GCs and freezes, ms (worst)': (r) => `${number(r.beyondGcsMs, 1)} (${number(r.worstStallMs, 1)})`,
  'With no capture, ms': (r) => number(r.quietMs, 1),
  'Reported pause, ms': (r) => number(r.pauseMs, 1),
  'Class table, ms': (r) => number(r.tableMs),
  'Findings, ms': (r) => number(r.findingsMs),
  'Added to the target, MB': (r) => megabytes(r.targetBytes),
  "Tool's peak, MB": (r) => megabytes(r.toolBytes),
  'File, MB': (r) => megabytes(r.fileBytes),
  'Full GC before, after, ms': (r) => `${number(r.gcBeforeMs)}, ${number(r.gcAfterMs)}`,
  Result: (r) => (r.missed === 0 ? 'exact' : `${number(r.missed)} objects missing`),
};
const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);

function printRatios(results) {
  const peer = results['dotnet-gcdump'];
  console.log();
  for (const [name, own] of Object.entries(results)) {
    if (!METHODS.includes(name) || own.failure) continue;
    const [inMemory, onDisk] = [own.toolBytes, own.fileBytes].map((bytes) => number(bytes / own.objects, 1));
    const [stall, table] = [peer?.stallMs / own.beyondGcsMs, peer?.tableMs / own.tableMs];
    console.log(
      `${name}: ${number(own.objects)} objects, at ${inMemory} bytes each in memory and ${onDisk} on disk. ` +
        `dotnet-gcdump stalls ${number(stall)} times as long, and its table takes ${number(table, 1)} times as long.`,
    );
  }
}

const machine = `${cpus().length} x ${cpus()[0].model}, ${number(totalmem() / 2 ** 30)} GiB`;
console.log(`${machine}, load ${number(loadavg()[0], 1)}; .NET ${NEWEST_RUNTIME}; medians of ${RUNS}`);
for (const heapName of HEAP_NAMES) {
  console.log(`\n${heapName}: ${HEAPS[heapName].args.join(' ')}\n`);
  printRow(['Tool', ...Object.keys(COLUMNS)]);
  printRow(['---', ...Object.keys(COLUMNS).map(() => '---')]);
  const results = {};
  for (const name of NAMES) {
    const result = (results[name] = await measure(name, HEAPS[heapName]));
    const cells = Object.values(COLUMNS).map((cell) => (result.failure ? '-' : cell(result)));
    printRow([name, ...(result.failure ? cells.with(-1, result.failure) : cells)]);
    if (METHODS.includes(name) && result.missed !== 0 && !result.failure?.startsWith('not run')) process.exitCode = 1;
  }
  printRatios(results);
}
await freezes.stop();
