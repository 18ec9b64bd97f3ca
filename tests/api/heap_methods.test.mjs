// Each way of deploying a program gets the method that suits it, and exact counts.
import assert from 'node:assert/strict';
import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { FIRST_METHOD, STOPPING_METHODS, assertExact, heapPart, startKnownHeap } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { scratchDirectory } from '../support/process.mjs';
import { RUNTIMES, dotnetRoot, startTarget } from '../support/target.mjs';

async function watch(t, target) {
  const daemon = await startDaemon({ pids: [target.pid] });
  t.after(() => Promise.all([daemon.stop(), target.stop()]));
  await daemon.target(target.pid);
  return daemon;
}

test('the events method counts exactly, and names nested types in full', async (t) => {
  const target = await startKnownHeap();
  const daemon = await watch(t, target);
  const snapshot = await daemon.snapshot(target.pid, { method: 'events' });
  assert.equal(snapshot.capture.method, 'events');
  assert.equal(snapshot.gc.committed_bytes, null);
  await assertExact(daemon, snapshot, target);
  const { items } = await daemon.get(`/snapshots/${snapshot.id}/types?filter=*.Inner*`);
  assert.deepEqual(
    items.map(({ name }) => name),
    ['Known.Outer<System.Int32>.Inner<System.String[]>'],
  );
});

test('a runtime of an unknown version is tried and verified, and still is once an upgrade deletes it', async (t) => {
  const root = scratchDirectory();
  const frameworks = 'shared/Microsoft.NETCore.App';
  const runtime = join(root, frameworks, '99.0.0');
  const copy = (from, to) => cpSync(join(dotnetRoot(), from), to, { recursive: true, dereference: true });
  for (const part of ['dotnet', 'host']) copy(part, join(root, part));
  copy(join(frameworks, readdirSync(join(dotnetRoot(), frameworks)).at(-1)), runtime);
  // The wrapper runs the copy in place of the usual `dotnet`.
  const wrapper = ['sh', '-c', 'shift; exec "$0" "$@"', join(root, 'dotnet')];
  const target = await startKnownHeap({ wrapper, env: { DOTNET_ROLL_FORWARD: 'Major' } });
  const daemon = await watch(t, target);
  assert.equal((await daemon.target(target.pid)).runtime.version, '99.0.0');
  const first = await daemon.snapshot(target.pid);
  assert.equal(first.capture.method, FIRST_METHOD);
  await assertExact(daemon, first, target);

  rmSync(runtime, { recursive: true });
  const snapshot = await daemon.snapshot(target.pid);
  assert.equal(snapshot.capture.method, FIRST_METHOD);
  await assertExact(daemon, snapshot, target);
});

test('a plugin keeps its names, though another takes its place during the walk', async (t) => {
  const target = startTarget('Reloader', { runtime: RUNTIMES[0] });
  await target.readLine();
  const daemon = await watch(t, target);
  for (const method of STOPPING_METHODS) {
    for (let seen = 0, tries = 0; seen < 4; tries++) {
      assert.ok(tries < 40, `${method} seldom finds a plugin`);
      const { id, capture } = await daemon.snapshot(target.pid, { method });
      if (!capture.complete) continue;
      const live = async (filter) =>
        (await daemon.get(`/snapshots/${id}/types?filter=${filter}`)).items.filter(({ count }) => count);
      const whole = (await live('Filled')).length ? await live('Plug*') : [];
      for (const { name, count } of whole) assert.equal(name, `Plug${count}`, method);
      seen += whole.length;
    }
  }
});

test('with too many plugins to name in a pause, fork is chosen, and a copy admits its doubt', async (t) => {
  const target = startTarget('Reloader', { args: ['220'] });
  await target.readLine();
  const daemon = await watch(t, target);
  const copied = heapPart(await daemon.snapshot(target.pid, { method: 'copy' }));
  assert.equal(copied.state, 'partial');
  assert.match(copied.reason, /for certain the types of its older collectible assemblies/);
  const { capture } = await daemon.snapshot(target.pid);
  const forks = STOPPING_METHODS.includes('fork');
  assert.deepEqual([capture.method, capture.complete], forks ? ['fork', true] : ['copy', false]);
});
