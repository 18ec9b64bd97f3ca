// Retained sizes, paths, objects and the dominator tree of a program that knows its own.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { createCgroup, needsCgroup } from '../support/cgroup.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { RUNTIMES, startTarget } from '../support/target.mjs';
import { during } from '../support/watched.mjs';

for (const runtime of RUNTIMES) {
  describe(`retention on .NET ${runtime}`, () => {
    let target, daemon, sizes, baseline, current;
    const get = (path) => daemon.get(`/snapshots/${current.id}/${path}`);
    const type = async (name) =>
      (await get(`types?retained=true&filter=${name}`)).items.find((row) => row.name === name);
    const paths = async (name) => (await get(`types/${(await type(name)).id}/paths`)).items;
    const words = ({ steps }) => steps.map((step) => [step.field, step.type]);

    before(async () => {
      target = startTarget('Holders', { runtime });
      sizes = JSON.parse(await target.readLine());
      daemon = await startDaemon({ pids: [target.pid] });
      await daemon.target(target.pid);
      baseline = await daemon.snapshot(target.pid);
      await target.ask('grow');
      current = await daemon.snapshot(target.pid);
    });
    after(() => Promise.all([daemon?.stop(), target?.stop()]));

    test('a total counts nothing twice, and a shared buffer belongs to neither owner', async () => {
      assert.equal((await type('Holders.Parcel')).retained_bytes, 1503 * sizes.parcel);
      assert.equal((await type('Holders.Link')).retained_bytes, 100_000 * sizes.link);
      assert.equal((await type('Holders.Owner')).retained_bytes, 2 * sizes.owner);
    });

    test('instances group by path, largest first, from a static rather than a stack', async () => {
      const [shelf, returns, ...others] = await paths('Holders.Parcel');
      assert.deepEqual([shelf.count, returns.count, others], [1500, 3, []]);
      assert.deepEqual([shelf.root.label, shelf.uncertain], ['static Holders.Program.depot', false]);
      assert.deepEqual(words(shelf), [
        [null, 'Holders.Depot'],
        ['Shelf', 'System.Collections.Generic.List<Holders.Parcel>'],
        ['_items', 'Holders.Parcel[]'],
        [null, 'Holders.Parcel'],
      ]);
      assert.equal(returns.path, 'static Holders.Program.returns > Holders.Parcel[] > Holders.Parcel');
      const compared = await get(`types/${(await type('Holders.Parcel')).id}/paths?baseline=${baseline.id}`);
      assert.deepEqual(
        compared.items.map((row) => row.change.count),
        [500, 0],
      );
    });

    test('a linked list is one step, and other roots are named', async () => {
      const [list, ...others] = await paths('Holders.Link');
      assert.deepEqual([list.count, list.steps.length, list.steps[0].link, others], [100_000, 1, 'Next', []]);
      const [local] = await paths('Holders.Local');
      assert.deepEqual([local.root.kind, local.uncertain], ['stack', true]);
      assert.equal((await paths('Holders.Handled'))[0].root.kind, 'strong_handle');
      const [{ root }] = await paths('Holders.Scratch');
      assert.deepEqual([root.kind, root.name], ['thread_static', 'Holders.PerThread<Holders.Scratch>.Value']);
    });

    test('an object gives its references both ways, and its own path', async () => {
      const owners = await get(`types/${(await type('Holders.Owner')).id}/instances`);
      const owner = await get(`objects/${owners.items[0].id}`);
      assert.deepEqual([owner.retained_bytes, owner.generation !== null, owner.dominator], [sizes.owner, true, null]);
      assert.deepEqual(
        owner.references.map((reference) => reference.field),
        ['Shared', 'Own'],
      );
      const shared = await get(`objects/${owner.references[0].id}`);
      assert.deepEqual(shared.referrers.map((row) => row.id).sort(), owners.items.map((row) => row.id).sort());

      const links = await get(
        `types/${(await type('Holders.Link')).id}/instances?sort=retained_bytes&offset=9&limit=1`,
      );
      assert.deepEqual([links.total, links.items[0].retained_bytes], [100_000, 10 * sizes.link]);
      const link = await get(`objects/${links.items[0].id}`);
      assert.deepEqual([link.path.root.name, link.path.steps[0].repeats], ['Holders.Program.chain', 99_991]);
      assert.equal(link.dominator.retained_bytes, 11 * sizes.link);
    });

    test('each level of the dominator tree adds up, and shows growth', async () => {
      let level = await get(`dominators?baseline=${baseline.id}&sort=-change.retained_bytes`);
      assert.equal(level.totals.retained_bytes, current.live_bytes);
      const names = [];
      for (let node = level.items[0]; node.has_children; node = level.items[0]) {
        names.push(node.name);
        assert.equal(node.change.retained_bytes, 500 * sizes.parcel);
        level = await get(`dominators?baseline=${baseline.id}&parent=${node.id}`);
        assert.equal(level.totals.retained_bytes, node.retained_bytes - node.bytes);
      }
      assert.deepEqual([names[0], names.at(-1)], ['static Holders.Program.depot', 'Holders.Parcel']);
    });

    test('without the identity recording there is no status, and the answer says why', async () => {
      const instances = `/snapshots/${current.id}/types/${(await type('Holders.Parcel')).id}/instances`;
      const list = await daemon.get(`${instances}?baseline=${baseline.id}`);
      assert.deepEqual([list.total, list.items[0].status, list.items[0].identity], [1503, null, null]);
      assert.match(list.notes[0], /identity/);
      const refused = await daemon.request('GET', `${instances}?baseline=${baseline.id}&status=created`);
      assert.equal(refused.status, 409);
      assert.equal((await daemon.request('GET', `${instances}?status=created`)).status, 400);
    });

    test('with it, each instance has its status and keeps its identity', async () => {
      await daemon.put(`/targets/${target.pid}/recordings/identity`);
      const earlier = await daemon.snapshot(target.pid);
      await target.ask('grow');
      const later = await daemon.snapshot(target.pid, { force_gc: true });
      const list = async (snapshot, query) => {
        const [parcel] = (await daemon.get(`/snapshots/${snapshot.id}/types?filter=Holders.Parce?`)).items;
        return daemon.get(`/snapshots/${snapshot.id}/types/${parcel.id}/instances?limit=10000&${query}`);
      };
      const active = await list(later, `baseline=${earlier.id}&status=active`);
      const identities = ({ items }) => items.map((row) => row.identity).sort();
      assert.deepEqual(identities(active), identities(await list(earlier, '')));
      assert.equal((await list(later, `baseline=${earlier.id}&status=created`)).total, 500);
      assert.equal((await list(later, `baseline=${earlier.id}&status=deleted`)).total, 0);
    });

    test('a list long enough for two threads loses and repeats nothing', async () => {
      const earlier = await daemon.snapshot(target.pid);
      const later = await daemon.snapshot(target.pid);
      const [link] = (await daemon.get(`/snapshots/${later.id}/types?filter=Holders.Lin?`)).items;
      const list = (query) => daemon.get(`/snapshots/${later.id}/types/${link.id}/instances?${query}`);
      for (const narrowing of ['filter=0x*', `baseline=${earlier.id}`, `baseline=${earlier.id}&status=active`]) {
        const { total, totals, items } = await list(`${narrowing}&sort=retained_bytes&offset=49998&limit=4`);
        assert.deepEqual([total, totals.bytes], [100_000, 100_000 * sizes.link]);
        assert.deepEqual(
          items.map((row) => row.retained_bytes / sizes.link),
          [49_999, 50_000, 50_001, 50_002],
        );
        const object = await daemon.get(`/snapshots/${later.id}/objects/${items[0].id}`);
        for (const field of ['address', 'generation', 'identity']) assert.equal(items[0][field], object[field]);
      }
    });

    test('an unknown type, object or node gets a clear error', async () => {
      for (const path of [
        'types/t999999/paths',
        'types/x/instances',
        'objects/o99999999',
        'dominators?parent=d9999999',
      ]) {
        const { status, body } = await daemon.request('GET', `/snapshots/${current.id}/${path}`);
        assert.ok(status === 404 || status === 400, `${path}: ${status}`);
        assert.ok(body.detail.includes(path.match(/[tod]9+|x/)[0]), body.detail);
      }
    });
  });
}

test('an analysis that would crowd the daemon’s own cgroup is refused', await needsCgroup(), async (t) => {
  const target = during(t, startTarget('Ledger'));
  await target.readLine();
  await target.ask('add 1500000');
  const roomy = during(t, await startDaemon({ pids: [target.pid] }));
  const { id } = await roomy.snapshot((await roomy.target(target.pid)).id);
  const [entries] = (await roomy.get(`/snapshots/${id}/types?sort=-count`)).items;
  const paths = `/snapshots/${id}/types/${entries.id}/paths`;
  assert.equal((await roomy.get(paths)).items[0].count, 1_500_000);
  await roomy.stop();

  const cgroup = createCgroup(96 << 20);
  const cramped = during(
    t,
    await startDaemon({ pids: [target.pid], stateDir: roomy.stateDir, wrapper: cgroup.wrapper }),
  );
  t.after(cgroup.remove);
  const { status, body } = await cramped.request('GET', paths);
  assert.equal(status, 503);
  assert.match(body.detail, /at most half of the [\d.]+ MiB that is free/);
  assert.equal((await cramped.get(`/snapshots/${id}/types?sort=-count`)).items[0].count, 1_500_000);
});
