// Identity through many GCs of each kind, on every runtime, with heaps large enough for background GCs to overlap others.
// Then through an overflow of the runtime's event buffer, after which the program stays idle and so never shows the loss.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { STOPPING_METHODS } from '../support/capture.mjs';
import { assertExact, startIdentity } from '../support/identity.mjs';
import { RUNTIMES } from '../support/target.mjs';

const COLLECTORS = {
  workstation: {},
  server: { DOTNET_gcServer: '1' },
  segments: { DOTNET_GCName: 'libclrgc.so' },
};

async function followThroughGcs({ ask, snapshot, daemon, id }, first) {
  const totals = { objects: 0, uncertain: 0, mistaken: 0 };
  let previous = first;
  for (const [index, kind] of ['none', 'background', 'young', 'sweep', 'compact', 'background', 'mixed'].entries()) {
    await ask(`mutate ${kind} 6`);
    const current = await snapshot(STOPPING_METHODS[index % STOPPING_METHODS.length]);
    const { uncertain, mistaken } = await assertExact(daemon, previous, current);
    totals.objects += current.known.size;
    totals.uncertain += uncertain;
    totals.mistaken += mistaken;
    previous = current;
  }
  // Each snapshot hands the recording over to a new event session, here while GCs go on.
  let busy = true;
  const mutating = (async () => {
    while (busy) await ask('stir').then(() => sleep(20));
  })();
  for (let i = 0; i < 4; i++) await daemon.snapshot(id);
  busy = false;
  await mutating;
  assert.ok((await assertExact(daemon, previous, await snapshot('fork'))).active > 0);
  await assertExact(daemon, first, previous);
  return totals;
}

async function loseEvents({ ask, snapshot, daemon }) {
  const before = await snapshot('fork');
  process.kill(daemon.pid, 'SIGSTOP');
  await ask('storm 45');
  process.kill(daemon.pid, 'SIGCONT');
  const after = await snapshot('fork');
  const { items, notes } = await daemon.get(`/snapshots/${after.id}/types?filter=Identity.Small&baseline=${before.id}`);
  assert.deepEqual([items[0].change.created, items[0].change.deleted], [null, null]);
  assert.match(notes.join(), /lost track.*dropped some of its GC events/);
  await ask('mutate compact 1');
  await assertExact(daemon, after, await snapshot('fork'));
}

for (const runtime of RUNTIMES) {
  for (const [collector, env] of Object.entries(COLLECTORS)) {
    const subject = await startIdentity({ runtime, env, ballast: 1_000_000 });
    await subject.daemon.put(`/targets/${subject.id}/recordings/identity`);
    const { objects, uncertain, mistaken } = await followThroughGcs(subject, await subject.snapshot('fork'));
    const { gcs } = await subject.ask('count');
    console.log(
      `.NET ${runtime}, ${collector}: ${objects} objects through ${gcs} GCs; ${uncertain} uncertain, ${mistaken} of them new`,
    );
    if (collector !== 'segments') await loseEvents(subject);
    await subject.stop();
  }
}
