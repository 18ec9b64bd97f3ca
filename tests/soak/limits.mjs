// Targets near a real memory limit, in cgroups of the test's own. SNAPSHOTS (50) and BIG_OBJECTS (4 GB worth) scale it.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  assertExact,
  assertUnharmed,
  childrenOf,
  descendantsOf,
  heapPart,
  startKnownHeap,
} from '../support/capture.mjs';
import { createCgroup, needsCgroup } from '../support/cgroup.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { eventually } from '../support/process.mjs';

const SNAPSHOTS = Number(process.env.SNAPSHOTS ?? 50);
const BIG_OBJECTS = Number(process.env.BIG_OBJECTS ?? 37_000_000);
const options = await needsCgroup();

/** Starts a target with room to build its heap. `fillTo(share)` then lowers the limit until it uses that share. */
async function watchInCgroup(t, args, { shared = false } = {}) {
  const cgroup = createCgroup(64 * 2 ** 30);
  const env = { DOTNET_GCgen0size: '400000' };
  const target = await startKnownHeap({ wrapper: cgroup.wrapper, args, env }, 900_000);
  const daemon = await startDaemon({ pids: [target.pid], wrapper: shared ? cgroup.wrapper : [] });
  t.after(async () => {
    await Promise.all([daemon.stop(), target.stop()]);
    await cgroup.remove();
  });
  await daemon.target(target.pid);
  const version1 = existsSync(join(cgroup.path, 'memory.limit_in_bytes'));
  const read = (name) => readFileSync(join(cgroup.path, name), 'utf8');
  const used = () => Number(read(version1 ? 'memory.usage_in_bytes' : 'memory.current'));
  const limitTo = (bytes) =>
    writeFileSync(join(cgroup.path, version1 ? 'memory.limit_in_bytes' : 'memory.max'), String(Math.ceil(bytes)));
  const assertAlive = async () => {
    await assertUnharmed(target);
    assert.match(read(version1 ? 'memory.oom_control' : 'memory.events'), /^oom_kill 0$/m);
  };
  for (let i = 0; i < 2; i++) await target.ask('gc');
  return { target, daemon, used, limitTo, fillTo: (share) => limitTo(used() / share), assertAlive };
}

test('a target at 90% of its limit, doing gen 2 GCs, lives through its snapshots', options, async (t) => {
  const { target, daemon, fillTo, assertAlive } = await watchInCgroup(t, ['objects=2000000', 'full_gc_ms=300']);
  fillTo(0.9);
  const before = (await target.figures()).gen2_gcs;
  for (let i = 0; i < SNAPSHOTS; i++) {
    const snapshot = await daemon.snapshot(target.pid);
    await assertExact(daemon, snapshot, target);
    assert.equal(snapshot.capture.method, 'copy');
    assert.match(snapshot.capture.method_reason, /the process's cgroup has .* to spare/);
  }
  assert.ok((await target.figures()).gen2_gcs > before);
  await assertAlive();
});

test('our own memory counts against a limit that we share', options, async (t) => {
  const { target, daemon, fillTo, assertAlive } = await watchInCgroup(t, ['objects=2000000'], { shared: true });
  fillTo(0.8);
  assert.match(heapPart(await daemon.snapshot(target.pid)).reason, /`copy` may need/);
  await assertAlive();
});

test('an image is dropped when the room that it had goes away', options, async (t) => {
  const { target, daemon, used, limitTo, assertAlive } = await watchInCgroup(t, ['objects=5000000']);
  const answer = daemon.request('POST', `/targets/${target.pid}/snapshots`, { body: { max_pause_ms: 10_000 } });
  await eventually(() => childrenOf(target.pid).length, { interval: 1 });
  // The walker is held, so that the capture cannot end first.
  process.kill(descendantsOf(daemon.pid).find(({ name }) => name === 'heapwatch-walke').pid, 'SIGSTOP');
  limitTo(used() + 6 * 2 ** 20);
  assert.match((await answer).body.detail, /abandoned because the process's cgroup had only/);
  await assertAlive();
});

test('a 4 GB heap at 90% of its limit still yields its graph', options, async (t) => {
  const { target, daemon, fillTo, assertAlive } = await watchInCgroup(t, [`objects=${BIG_OBJECTS}`, 'full_gc_ms=5000']);
  fillTo(0.9);
  const snapshot = await daemon.snapshot(target.pid, { max_pause_ms: 3000 });
  await assertExact(daemon, snapshot, target);
  assert.ok((await daemon.get(`/snapshots/${snapshot.id}/dominators`)).items.length > 0);
  t.diagnostic(
    `${snapshot.live_bytes} live bytes by ${snapshot.capture.method}, paused ${snapshot.capture.pause_ms} ms`,
  );
  await assertAlive();
});
