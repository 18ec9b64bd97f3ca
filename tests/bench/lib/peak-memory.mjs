// Peak memory of a tool and of its target, sampled from /proc while the tool works.
import { readFileSync, readdirSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { childrenOf, descendantsOf, listProcesses } from '../../support/capture.mjs';

const SAMPLE_MS = 20;

/** What `read` gives, or 0 if the process has gone. */
function unlessGone(read) {
  try {
    return read();
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return 0;
    throw error;
  }
}

const sizeOfCopy = (pid) =>
  unlessGone(() => {
    const paths = readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`);
    const copy = paths.find((path) => readlinkSync(path).includes('heapwatch-copy'));
    return copy ? 512 * statSync(copy).blocks : 0;
  });

/** A figure in kB from a file of /proc/PID, as bytes. */
const figure = (pid, file, name) =>
  unlessGone(
    () => 1024 * (readFileSync(`/proc/${pid}/${file}`, 'utf8').match(new RegExp(`^${name}:\\s+(\\d+)`, 'm'))?.[1] ?? 0),
  );

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/**
 * `toolBytes` is the largest sum of the peak RSS of the processes that were alive together, through the findings.
 * Of a walker, only what is its own counts, beside the copy that it shares with a tracer and may outlive it with.
 * `targetBytes` is the rise in the target's peak RSS, with whatever its children held alone: an image's
 * duplicated pages, or createdump.
 */
export async function measureMemory(tool, targetPid) {
  writeFileSync(`/proc/${targetPid}/clear_refs`, '5');
  const before = figure(targetPid, 'status', 'VmRSS');
  let [toolBytes, childBytes] = [0, 0];
  const timer = setInterval(() => {
    const all = listProcesses();
    const own = tool.pids().flatMap((pid) => [{ pid, name: '' }, ...descendantsOf(pid, all)]);
    const sharing = own.filter(({ name }) => ['heapwatch-trace', 'heapwatch-walke'].includes(name));
    const copyBytes = Math.max(0, ...sharing.map(({ pid }) => sizeOfCopy(pid)));
    const peak = (each) =>
      copyBytes && sharing.includes(each) ? figure(each.pid, 'status', 'RssAnon') : figure(each.pid, 'status', 'VmHWM');
    toolBytes = Math.max(toolBytes, sum(own.map(peak)) + copyBytes);
    const held = childrenOf(targetPid, all).map(({ pid }) => figure(pid, 'smaps_rollup', 'Private_Dirty'));
    childBytes = Math.max(childBytes, sum(held));
  }, SAMPLE_MS);
  try {
    await tool.capture();
    await tool.analyse?.();
  } finally {
    clearInterval(timer);
  }
  return { toolBytes, targetBytes: Math.max(0, figure(targetPid, 'status', 'VmHWM') - before) + childBytes };
}
