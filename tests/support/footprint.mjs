// What a daemon's long-lived processes use, from /proc.
import { readFileSync, readdirSync } from 'node:fs';

const read = (pid, name) => readFileSync(`/proc/${pid}/${name}`, 'utf8');

function family(pid) {
  const children = read(pid, `task/${pid}/children`).split(' ').filter(Boolean);
  return [pid, ...children];
}

const kilobytes = (pid, name) => Number(read(pid, 'smaps_rollup').match(new RegExp(`^${name}: +(\\d+)`, 'm'))[1]);

/** User and system time, with that of the children it has waited for. The kernel counts it in hundredths. */
function cpuSeconds(pid) {
  const fields = read(pid, 'stat').split(') ').at(-1).split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / 100;
}

/** Sums over the server and the warden. `resident` counts pages that they share twice, and `anonymous` leaves out files. */
export function footprint(daemon) {
  const sum = (measure) => family(daemon.pid).reduce((total, pid) => total + measure(pid), 0);
  return {
    residentBytes: sum((pid) => kilobytes(pid, 'Rss')) * 1024,
    anonymousBytes: sum((pid) => kilobytes(pid, 'Anonymous')) * 1024,
    descriptors: sum((pid) => readdirSync(`/proc/${pid}/fd`).length),
    threads: sum((pid) => readdirSync(`/proc/${pid}/task`).length),
    cpuSeconds: sum(cpuSeconds),
  };
}

export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
