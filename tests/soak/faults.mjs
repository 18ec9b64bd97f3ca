// SIGKILL and SIGSTOP of each heapwatch process at random moments of a capture, FAULTS times (500).
// The target runs on, loses no signal, sees no child, keeps no zombie and can exit; no acknowledged snapshot is lost.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  STOPPING_METHODS,
  assertExact,
  assertUnharmed,
  descendantsOf,
  startKnownHeap,
  threadsOf,
} from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { eventually, scratchDirectory } from '../support/process.mjs';
import { nativePath } from '../support/target.mjs';

const FAULTS = Number(process.env.FAULTS ?? 500);
const FAULTS_PER_TARGET = 25; // at the last of which it is told to exit
const COUNTED_SIGNAL = 50;
const VICTIMS = ['server', 'ward', 'work', 'trace', 'walke', 'layou'];
const stateDir = scratchDirectory();
const acknowledged = [];

async function startCountingTarget() {
  const file = join(scratchDirectory(), 'count');
  writeFileSync(file, Buffer.alloc(8));
  const env = { LD_PRELOAD: nativePath('libsignal_counter.so'), SIGNAL_COUNT_FILE: file };
  const target = await startKnownHeap({ env, args: ['objects=200000', 'threads=30'] });
  let sent = 0;
  const rain = setInterval(() => (sent += process.kill(target.pid, COUNTED_SIGNAL)), 1);
  target.assertEverySignalArrived = async () => {
    clearInterval(rain);
    const counted = () => Number(readFileSync(file).readBigUInt64LE());
    await eventually(() => counted() >= sent, { what: `all ${sent} signals`, timeout: 20_000 });
    assert.equal(counted(), sent);
    return sent;
  };
  return target;
}

async function watch(target) {
  const daemon = await startDaemon({ pids: [target.pid], stateDir });
  await daemon.target(target.pid);
  return daemon;
}

/** False if the process has gone. */
function signal(pid, name) {
  try {
    return process.kill(pid, name);
  } catch (error) {
    if (error.code === 'ESRCH') return false;
    throw error;
  }
}

/** Starts a capture, and signals the victim at some moment of it. Gives its pid if that hit. */
async function strike(daemon, target, victim, name, withinMs) {
  const body = {
    method: STOPPING_METHODS[Math.floor(Math.random() * 5) % STOPPING_METHODS.length],
    max_pause_ms: 1000,
    name: `kept ${acknowledged.length}`,
  };
  let over = false;
  const answered = daemon
    .request('POST', `/targets/${target.pid}/snapshots`, { body })
    .then(({ status, body: snapshot }) => status === 201 && acknowledged.push(snapshot.id))
    .catch((error) => assert.ok(error instanceof TypeError, error)) // the connection broke
    .finally(() => (over = true));
  const find = () =>
    victim === 'server'
      ? daemon.pid
      : descendantsOf(daemon.pid).find((each) => each.name === `heapwatch-${victim}`)?.pid;
  // Half of the blows aim at the pause, which is short.
  const paused = () => threadsOf(target.pid).some(({ state }) => state === 't');
  const atPause = Math.random() < 0.5;
  await eventually(() => over || find(), { interval: 1 });
  const pid = find();
  if (atPause) await eventually(() => over || paused(), { interval: 0 });
  else await sleep(Math.random() * withinMs);
  return { answered, pid: pid && pid === find() && signal(pid, name) ? pid : null };
}

async function captureCleanly(daemon, target) {
  // A tracer that has lost its supervisor may still be removing its image.
  await eventually(() => !descendantsOf(target.pid).some(({ state }) => state !== 'Z'), { interval: 10 });
  const start = performance.now();
  const snapshot = await eventually(async () => {
    const taken = await daemon.snapshot(target.pid);
    return taken.capture.complete && taken;
  });
  const durationMs = performance.now() - start;
  await assertExact(daemon, snapshot, target);
  await assertUnharmed(target);
  return durationMs;
}

let [faults, signals] = [0, 0];
const plannedFault = () => [
  VICTIMS[faults % VICTIMS.length],
  Math.floor(faults / VICTIMS.length) % 2 ? 'SIGSTOP' : 'SIGKILL',
];

while (faults < FAULTS) {
  const target = await startCountingTarget();
  let daemon = await watch(target);
  while (!target.status) {
    const durationMs = await captureCleanly(daemon, target);
    const [victim, name] = plannedFault();
    const { answered, pid } = await strike(daemon, target, victim, name, durationMs);
    faults += pid ? 1 : 0;

    // With the victim still stopped or dead:
    assert.equal((await target.figures()).sigchld, 0, `after ${name} to ${victim}`);
    if (pid && (faults % FAULTS_PER_TARGET === 0 || faults === FAULTS)) {
      signals += await target.assertEverySignalArrived();
      target.process.stdin.write('exit\n');
      assert.equal((await target.finished()).code, 0);
    }
    if (pid && name === 'SIGSTOP') signal(pid, 'SIGCONT');
    await answered;
    if (pid && name === 'SIGKILL' && ['server', 'ward'].includes(victim) && !target.status) {
      await daemon.stop('SIGKILL');
      daemon = await watch(target);
    }
  }
  await daemon.stop('SIGKILL');
  console.log(`${faults} faults, ${signals} signals counted, ${acknowledged.length} snapshots acknowledged`);
}

const bystander = await startKnownHeap();
const daemon = await watch(bystander);
for (const id of acknowledged) await daemon.get(`/snapshots/${id}`);
await Promise.all([daemon.stop(), bystander.stop()]);
console.log('The targets were unharmed, and every acknowledged snapshot is there.');
