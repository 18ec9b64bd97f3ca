// Identity through many GCs of each kind, on every runtime, with heaps large enough for background GCs to overlap others.
import { assertExact, startIdentity } from '../support/identity.mjs';
import { RUNTIMES } from '../support/target.mjs';

const COLLECTORS = {
  workstation: {},
  server: { DOTNET_gcServer: '1' },
  segments: { DOTNET_GCName: 'libclrgc.so' },
};

for (const runtime of RUNTIMES) {
  for (const [collector, env] of Object.entries(COLLECTORS)) {
    const { daemon, id, ask, snapshot, stop } = await startIdentity({ runtime, env, ballast: 1_000_000 });
    await daemon.put(`/targets/${id}/recordings/identity`);
    const first = await snapshot('fork');
    let previous = first;
    let compared = 0;
    for (const [index, kind] of ['none', 'background', 'young', 'sweep', 'compact', 'background', 'mixed'].entries()) {
      await ask(`mutate ${kind} 6`);
      const current = await snapshot(index % 2 ? 'fork' : 'copy');
      await assertExact(daemon, previous, current);
      compared += current.known.size;
      previous = current;
    }
    await assertExact(daemon, first, previous);
    console.log(`.NET ${runtime}, ${collector}: ${compared} objects exact through ${(await ask('count')).gcs} GCs`);
    await stop();
  }
}
