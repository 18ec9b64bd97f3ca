// A program with so many handles that they are read straight from the runtime's tables.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertWhole } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { RUNTIMES, startTarget } from '../support/target.mjs';

const COUNT = Number(process.env.HANDLES ?? 30_000);

for (const runtime of RUNTIMES) {
  for (const [gc, env] of Object.entries({ workstation: {}, server: { DOTNET_gcServer: '1' } })) {
    test(`each type of handle keeps what it should on .NET ${runtime}, ${gc} GC`, async (t) => {
      const target = startTarget('ManyHandles', { runtime, env, args: [COUNT] });
      await target.readLine();
      const daemon = await startDaemon({ pids: [target.pid] });
      t.after(() => Promise.all([daemon.stop(), target.stop()]));
      await daemon.target(target.pid);
      const snapshot = await daemon.snapshot(target.pid);
      assertWhole(snapshot);
      t.diagnostic(`the capture took ${snapshot.capture.duration_ms.toFixed(0)} ms`);

      const { items } = await daemon.get(`/snapshots/${snapshot.id}/types?filter=ManyHandles.*`);
      const type = (name) => items.find((row) => row.name === `ManyHandles.${name}`);
      const counts = ['Strong', 'Pinned', 'Attached', 'Weak', 'Orphan'].map((name) => type(name)?.count ?? 0);
      assert.deepEqual(counts, [0.9 * COUNT, COUNT, COUNT, 0, 0]);
      const [{ root, count }] = (await daemon.get(`/snapshots/${snapshot.id}/types/${type('Pinned').id}/paths`)).items;
      assert.deepEqual([root.kind, count], ['pinned_handle', COUNT]);
    });
  }
}
