// The short pause on the runtimes that the other tests leave out: Alpine's, the oldest and the newest.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { STOPPING_METHODS, assertExact, assertUnharmed, assertWhole, startKnownHeap } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { onMusl } from '../support/deployments.mjs';
import { during, watchOne } from '../support/watched.mjs';

const x64 = process.arch === 'x64' ? {} : { skip: 'these runtimes are installed for x86-64 only' };
const RUNTIMES = [
  ['.NET 8 on musl', '8', () => onMusl(8)],
  ['.NET 10 on musl', '10', () => onMusl(10)],
  ['.NET 6', '6', () => ({ runtime: 6 })],
  ['.NET 11', '11', () => ({ runtime: 11 })],
  ['.NET 11 with the server GC', '11', () => ({ runtime: 11, env: { DOTNET_gcServer: '1' } })],
];

for (const [name, major, options] of RUNTIMES) {
  test(`${name} gives an exact heap with no GC`, x64, async (t) => {
    const target = during(t, await startKnownHeap(options()));
    const daemon = during(t, await startDaemon({ pids: [target.pid] }));
    const { runtime } = await daemon.target(target.pid);
    assert.equal(runtime.version.split('.')[0], major);
    const { gcs } = await target.figures();
    for (const method of STOPPING_METHODS) {
      const snapshot = await daemon.snapshot(target.pid, { method });
      await assertExact(daemon, snapshot, target);
      assert.equal(snapshot.capture.method, method, snapshot.capture.method_reason);
      const [type] = (await daemon.get(`/snapshots/${snapshot.id}/types?filter=Known.InStatic`)).items;
      const [{ path }] = (await daemon.get(`/snapshots/${snapshot.id}/types/${type.id}/paths`)).items;
      assert.match(path, /^static Known.Contents.inStatic/);
    }
    assert.equal((await target.figures()).gcs, gcs);
    await assertUnharmed(target);
  });
}

test('.NET 11 gives the heap of a program whose async methods wait', x64, async (t) => {
  const { program, daemon, id } = await watchOne(t, {}, { runtime: 11 });
  await program.ask('await 40');
  const snapshot = await daemon.snapshot(id);
  assertWhole(snapshot);
  const { items } = await daemon.get(`/snapshots/${snapshot.id}/types?limit=10000`);
  assert.equal(items.find(({ name }) => name === 'System.IO.BufferedStream').count, 40);
  const waiting = items.filter(({ name }) => /\.Continuation_\d+$/.test(name));

  assert.ok(waiting.reduce((sum, { count }) => sum + count, 0) >= 40);
});
