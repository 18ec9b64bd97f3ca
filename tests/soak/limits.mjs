// Targets near a real memory limit, with the default settings. SNAPSHOTS (50) and CAPTURES (500) scale it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { watchForFreezes } from '../bench/lib/freezes.mjs';
import { assertExact, descendantsOf, heapPart } from '../support/capture.mjs';
import { needsCgroup } from '../support/cgroup.mjs';
import { watchInContainer } from '../support/container.mjs';

const SNAPSHOTS = Number(process.env.SNAPSHOTS ?? 50);
const CAPTURES = Number(process.env.CAPTURES ?? 500);
const RECORD_BYTES = 208; // with its place in the array
// Other helpers live for a few milliseconds, and are struck only by luck.
const CAPTURE_PROCESSES = ['server', ...['ward', 'work', 'trace', 'walke', 'layou'].map((name) => `heapwatch-${name}`)];
const options = await needsCgroup();
const records = (bytes) => `records=${Math.round(bytes / RECORD_BYTES)}`;
// A runtime that starts in a container knows its limit. Here the limit comes later, so it is told.
const hardLimit = (bytes) => ({ DOTNET_GCHeapHardLimit: Math.round(bytes).toString(16) });
const pick = (list) => list[Math.floor(Math.random() * list.length)];
const tally = (list) => JSON.stringify(list.reduce((sums, key) => ({ ...sums, [key]: (sums[key] ?? 0) + 1 }), {}));

/** Takes default snapshots of a loaded target that fills three quarters of its limit. */
async function assertShortStalls(t, heapBytes, settings) {
  // Not a divisor of the large arrays' period, or all of those survive and outgrow the hard limit.
  const watched = await watchInContainer(t, [records(heapBytes), 'busy=1', 'survive_every=999'], {
    ...settings,
    env: hardLimit(heapBytes * 1.2),
  });
  const { target, daemon, container } = watched;
  await sleep(3000);
  container.fillTo(0.75);
  const [stalls, methods] = [[], []];
  const freezes = await watchForFreezes();
  t.after(() => freezes.stop());
  for (let i = 0; i < SNAPSHOTS; i++) {
    await target.figures();
    await target.ask('gaps');
    const snapshot = await daemon.defaultSnapshot(target.pid);
    const { stall_beyond_gcs_us: stall } = await target.figures();
    const ownMs = await freezes.ownStallMs(target);
    if (stall >= 90_000)
      t.diagnostic(
        `a stall of ${Math.round(stall / 1000)} ms: ${Math.round(ownMs)} ms beyond the machine's freezes, with a pause of ${Math.round(snapshot.capture.pause_ms)} ms`,
      );
    methods.push(snapshot.capture.method);
    if (snapshot.capture.complete) {
      await assertExact(daemon, snapshot, target);
      stalls.push(Math.round(stall / 1000));
    } else t.diagnostic(heapPart(snapshot).reason);
    await daemon.delete(`/snapshots/${snapshot.id}`);
  }
  stalls.sort((a, b) => a - b);
  t.diagnostic(
    `${tally(methods)}; stall beyond its own GCs: median ${stalls[stalls.length >> 1]} ms, worst ${stalls.at(-1)} ms`,
  );
  watched.assertNoOomKill();
  assert.ok(stalls.filter((ms) => ms < 100).length >= SNAPSHOTS * 0.98);
}

test('3 GB of heap at 75% of its limit, under load', options, (t) => assertShortStalls(t, 3e9));
test('the same from a sidecar with a quarter of that', options, (t) => assertShortStalls(t, 3e9, { ownLimit: 75e7 }));

/** Stops or kills one of our processes at a random moment of a capture. Gives what became of the capture. */
async function captureWithFault(watched, withinMs) {
  const { daemon, target } = watched;
  const answer = daemon.request('POST', `/targets/${target.pid}/snapshots`).catch(() => ({}));
  await sleep(Math.random() * withinMs);
  const signal = pick(['SIGKILL', 'SIGSTOP']);
  const { name, pid } = pick([
    { name: 'server', pid: daemon.pid },
    ...descendantsOf(daemon.pid).filter(({ state }) => state !== 'Z'),
  ]);
  watched.struck.push(name);
  const send = (what) => {
    try {
      process.kill(pid, what);
    } catch (error) {
      assert.equal(error.code, 'ESRCH');
    }
  };
  send(signal);
  if (signal === 'SIGSTOP') await sleep(600).then(() => send('SIGCONT'));
  const { status, body } = await answer;
  if (signal === 'SIGKILL' && /server|ward|resumer/.test(name)) await watched.restart();
  else if (status === 201) {
    if (body.capture.complete) await assertExact(daemon, body, target);
    await daemon.delete(`/snapshots/${body.id}`);
  }
  return status === 201 ? (body.capture.method ?? 'no heap') : 'failed';
}

for (const [where, settings] of [
  ['', {}],
  [', from a sidecar', { ownLimit: 25e7 }],
]) {
  test(`no OOM kill at 90%, with gen 2 GCs, busy cores and faults${where}`, options, async (t) => {
    const watched = await watchInContainer(t, [records(1e9), 'busy=2', 'full_gc_ms=2000'], {
      ...settings,
      env: hardLimit(1.12e9),
    });
    await sleep(5000);
    watched.container.fillTo(0.9);
    const outcomes = [];
    watched.struck = [];
    for (let i = 0; i < CAPTURES; i++) {
      outcomes.push(await captureWithFault(watched, 1200));
      watched.assertNoOomKill();
    }
    t.diagnostic(`${tally(outcomes)}; struck: ${tally(watched.struck)}`);
    const spared = CAPTURE_PROCESSES.filter((name) => !watched.struck.includes(name));
    assert.ok(CAPTURES < 100 || !spared.length, `never struck: ${spared}`);
    assert.equal((await watched.target.figures()).sigchld, 0);
  });
}

test('our own memory counts against a limit that we share', options, async (t) => {
  const watched = await watchInContainer(t, ['objects=2000000'], { shared: true });
  watched.container.fillTo(0.9);
  assert.match(heapPart(await watched.daemon.defaultSnapshot(watched.target.pid)).reason, /`copy` may need/);
  watched.assertNoOomKill();
});
