// For tests of capturing: a heap with known contents, and what a capture must leave as it was.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { release } from 'node:os';
import { startTarget } from './target.mjs';

const HAS_WRITE_WATCH = release().localeCompare('6.7', 'en', { numeric: true }) >= 0;
/** The methods that stop the target and work on this machine, in the order that `auto` tries them. */
export const STOPPING_METHODS = ['precopy', 'fork', 'copy'].slice(process.arch !== 'x64' ? 2 : HAS_WRITE_WATCH ? 0 : 1);
export const [FIRST_METHOD] = STOPPING_METHODS;

/** "a=1 b=2" as `{ a: 1, b: 2 }`. */
const parseFigures = (line) =>
  Object.fromEntries(line.split(' ').map((pair) => [pair.split('=')[0], Number(pair.split('=')[1])]));

export async function startKnownHeap(options = {}, timeout = undefined) {
  const target = startTarget('KnownHeap', options);
  assert.equal(await target.readLine(timeout), 'ready');
  target.counts = parseFigures(await target.ask('counts'));
  target.figures = async (command = 'status') => {
    let line = await target.ask(command);
    // A runtime that is asked for a dump writes lines of its own.
    while (!/^\w+=/.test(line)) line = await target.readLine();
    return parseFigures(line);
  };
  return target;
}

export const heapPart = (snapshot) => snapshot.capture.parts.find(({ name }) => name === 'heap');

export function assertWhole(snapshot) {
  const lacking = snapshot.capture.parts.filter(({ state }) => state !== 'complete');
  assert.ok(snapshot.capture.complete, lacking.map(({ name, reason }) => `${name}: ${reason}`).join(' '));
}

/** Each type that the target keeps alive has its exact count. */
export async function assertExact(daemon, snapshot, target) {
  assertWhole(snapshot);
  const { items } = await daemon.get(`/snapshots/${snapshot.id}/types?filter=Known.*&limit=1000`);
  const expected = Object.entries(target.counts).filter(([name, count]) => name.startsWith('Known.') && count);
  const found = expected.map(([name]) => [name, items.find((type) => type.name === name)?.count]);
  assert.deepEqual(Object.fromEntries(found), Object.fromEntries(expected));
}

/** `{ pid, name, state, parent }` from a stat file, or nothing once the task has gone. */
function readStat(path) {
  try {
    const [, pid, name, state, parent] = readFileSync(path, 'utf8').match(/^(\d+) \((.*)\) (\S) (\d+)/s);
    return [{ pid: Number(pid), name, state, parent: Number(parent) }];
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return [];
    throw error;
  }
}

const listTasks = (folder) =>
  readdirSync(folder)
    .filter((name) => /^\d+$/.test(name))
    .flatMap((name) => readStat(`${folder}/${name}/stat`));

export const threadsOf = (pid) => listTasks(`/proc/${pid}/task`);
export const listProcesses = () => listTasks('/proc');
export const childrenOf = (pid, all = listProcesses()) => all.filter(({ parent }) => parent === pid);
export const descendantsOf = (pid, all = listProcesses()) =>
  childrenOf(pid, all).flatMap((child) => [child, ...descendantsOf(child.pid, all)]);

/** It runs, has no child alive or dead, and never heard of one. */
export async function assertUnharmed(target, pid = target.pid) {
  assert.equal((await target.figures()).sigchld, 0);
  assert.deepEqual(childrenOf(pid), []);
  assert.deepEqual(
    threadsOf(pid).filter(({ state }) => /t/i.test(state)),
    [],
  );
}
