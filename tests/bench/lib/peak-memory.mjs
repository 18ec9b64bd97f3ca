// Peak memory of a tool and of its target, sampled from /proc while the tool works.
import { readFileSync, writeFileSync } from 'node:fs';
import { childrenOf, descendantsOf, listProcesses } from '../../support/capture.mjs';

const SAMPLE_MS = 20;

/** A figure in kB from a file of /proc/PID, as bytes; 0 once the process has gone. */
function figure(pid, file, name) {
  try {
    return (
      1024 * (readFileSync(`/proc/${pid}/${file}`, 'utf8').match(new RegExp(`^${name}:\\s+(\\d+)`, 'm'))?.[1] ?? 0)
    );
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return 0;
    throw error;
  }
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/**
 * `toolBytes` is the largest sum of the peak RSS of the processes that were alive together. A tracer counts for
 * as long as its walker lives, since a copy outlives it. `targetBytes` is the rise in the target's peak RSS, with
 * whatever its children held alone: an image's duplicated pages, or createdump.
 */
export async function measureMemory(tool, targetPid) {
  writeFileSync(`/proc/${targetPid}/clear_refs`, '5');
  const before = figure(targetPid, 'status', 'VmRSS');
  let [toolBytes, childBytes, tracerBytes] = [0, 0, 0];
  const timer = setInterval(() => {
    const all = listProcesses();
    const own = tool.pids().flatMap((pid) => [{ pid, name: '' }, ...descendantsOf(pid, all)]);
    const peaks = (test) => sum(own.filter(({ name }) => test(name)).map(({ pid }) => figure(pid, 'status', 'VmHWM')));
    const isTracer = (name) => name === 'heapwatch-trace';
    tracerBytes = peaks((name) => name === 'heapwatch-walke') ? Math.max(tracerBytes, peaks(isTracer)) : 0;
    toolBytes = Math.max(toolBytes, peaks((name) => !isTracer(name)) + tracerBytes);
    const held = childrenOf(targetPid, all).map(({ pid }) => figure(pid, 'smaps_rollup', 'Private_Dirty'));
    childBytes = Math.max(childBytes, sum(held));
  }, SAMPLE_MS);
  await tool.capture().finally(() => clearInterval(timer));
  return { toolBytes, targetBytes: Math.max(0, figure(targetPid, 'status', 'VmHWM') - before) + childBytes };
}
