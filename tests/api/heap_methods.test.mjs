// Each way of deploying a program gets the method that suits it, and exact counts.
import assert from 'node:assert/strict';
import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertExact, startKnownHeap } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { scratchDirectory } from '../support/process.mjs';
import { dotnetRoot } from '../support/target.mjs';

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

test('a program whose runtime an upgrade has deleted is read by events', async (t) => {
  const root = scratchDirectory();
  const version = readdirSync(join(dotnetRoot(), 'shared/Microsoft.NETCore.App')).at(-1);
  const runtime = join('shared/Microsoft.NETCore.App', version);
  for (const part of ['dotnet', 'host', runtime])
    cpSync(join(dotnetRoot(), part), join(root, part), { recursive: true, dereference: true });
  // The wrapper runs the copy in place of the usual `dotnet`.
  const target = await startKnownHeap({ wrapper: ['sh', '-c', 'shift; exec "$0" "$@"', join(root, 'dotnet')] });
  const daemon = await watch(t, target);
  assert.equal((await daemon.snapshot(target.pid)).capture.method, 'fork');

  rmSync(join(root, runtime), { recursive: true });
  const snapshot = await daemon.snapshot(target.pid);
  assert.equal(snapshot.capture.method, 'events');
  await assertExact(daemon, snapshot, target);
});
