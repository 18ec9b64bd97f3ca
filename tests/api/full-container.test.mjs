// A target near a real memory limit, with the default settings. tests/soak/limits.mjs does the same at full size.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { FIRST_METHOD, assertExact, assertUnharmed, childrenOf, descendantsOf, heapPart } from '../support/capture.mjs';
import { needsCgroup } from '../support/cgroup.mjs';
import { watchInContainer } from '../support/container.mjs';
import { eventually, run } from '../support/process.mjs';

const options = process.arch === 'x64' ? await needsCgroup() : { skip: '`fork` needs x86-64' };
const MIB = 2 ** 20;
const HEAP = ['records=3000000'];
const liveImage = (target) => childrenOf(target.pid).find(({ state }) => state !== 'Z');

/** Starts a snapshot, and holds its walker while the image lives. */
async function holdImage({ daemon, target }) {
  const snapshot = daemon.defaultSnapshot(target.pid);
  await eventually(() => liveImage(target), { interval: 1 });
  const find = (name) => descendantsOf(daemon.pid).find((each) => each.name === `heapwatch-${name}`).pid;
  const [walker, tracer] = [find('walke'), find('trace')];
  // The pause has ended once the walker has the image's memory.
  const image = `/proc/${liveImage(target).pid}/`;
  await eventually(async () => (await run(['ls', '-l', `/proc/${walker}/fd`])).stdout.includes(image), { interval: 1 });
  process.kill(walker, 'SIGSTOP');
  return { snapshot, tracer, release: () => process.kill(walker, 'SIGCONT') };
}

test('a container with no room for a second heap', options, async (t) => {
  const watched = await watchInContainer(t, HEAP);
  const { daemon, target, container } = watched;

  await t.test('is forked, with no GC', async () => {
    container.fillTo(0.75);
    const { gcs } = await target.figures();
    const snapshot = await daemon.defaultSnapshot(target.pid);
    assert.equal(snapshot.capture.method, 'fork', snapshot.capture.method_reason);
    await assertExact(daemon, snapshot, target);
    assert.equal((await target.figures()).gcs, gcs);
  });

  await t.test('loses its image when the room goes, and the user still gets one snapshot', async () => {
    const { snapshot, release } = await holdImage(watched);
    container.setLimit(container.used() + 12 * MIB);
    await eventually(() => !liveImage(target), { interval: 1 });
    release();
    const taken = await snapshot;
    assert.equal(taken.capture.method, 'copy');
    assert.match(taken.capture.method_reason, /`fork` may need .* the process's cgroup has/);
    await assertExact(daemon, taken, target);
  });

  await t.test('loses its image when the guard is stopped, and is tried again', async () => {
    container.fillTo(0.75);
    const { snapshot, tracer, release } = await holdImage(watched);
    process.kill(tracer, 'SIGSTOP');
    await eventually(() => !liveImage(target), { interval: 1 });
    release();
    await assertExact(daemon, await snapshot, target);
  });

  await assertExact(daemon, await daemon.defaultSnapshot(target.pid), target);
  await assertUnharmed(target);
  watched.assertNoOomKill();
});

const precopies = FIRST_METHOD === 'precopy' ? options : { skip: '`precopy` needs Linux 6.7 on x86-64' };
test('a precopy needs no room in the container, and gives way to fork when ours is short', precopies, async (t) => {
  const watched = await watchInContainer(t, ['records=1000000'], { unfiltered: true });
  const { daemon, target, container, own } = watched;
  const assertTakenBy = async (method) => {
    const snapshot = await daemon.defaultSnapshot(target.pid);
    assert.equal(snapshot.capture.method, method, snapshot.capture.method_reason);
    await assertExact(daemon, snapshot, target);
  };
  container.setLimit(container.used() + 12 * MIB);
  await assertTakenBy('precopy');
  container.fillTo(0.6);
  own.setLimit(250 * MIB);
  await assertTakenBy('fork');
  watched.assertNoOomKill();
});

test('a copy gives way to a target that grows under a limit that they share', precopies, async (t) => {
  const watched = await watchInContainer(t, ['records=1500000'], { unfiltered: true, shared: true });
  const { daemon, target, container } = watched;
  container.setLimit(1300 * MIB);
  const before = container.used();
  const snapshot = daemon.defaultSnapshot(target.pid);
  await eventually(() => container.used() > before + 150 * MIB, { interval: 1 });
  // The walker is held, so that the copy would still be there.
  const walker = descendantsOf(daemon.pid).find(({ name }) => name === 'heapwatch-walke').pid;
  process.kill(walker, 'SIGSTOP');
  const grown = target.ask('fill 700');
  await Promise.race([grown, sleep(1500)]);
  process.kill(walker, 'SIGCONT');
  assert.equal(await grown, 'ok');
  const taken = await snapshot;
  watched.assertNoOomKill();
  await assertExact(daemon, taken, target);
  assert.match(taken.capture.method_reason, /`precopy` cannot be used on this process: its copy was dropped/);
});

test('a walk that would not fit our own limit is given up with the cause', options, async (t) => {
  const watched = await watchInContainer(t, ['objects=1000'], { ownLimit: 160 * MIB });
  await watched.target.ask('add 8000000');
  const snapshot = await watched.daemon.defaultSnapshot(watched.target.pid);
  assert.match(heapPart(snapshot).reason, /would take .* Raise heapwatch's memory limit/);
  watched.assertNoOomKill();
});
