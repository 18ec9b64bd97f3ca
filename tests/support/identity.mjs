// Checks the identity recording against the Identity program, which knows each of its objects.
import assert from 'node:assert/strict';
import { startDaemon } from './daemon.mjs';
import { startTarget } from './target.mjs';

export async function startIdentity({ runtime, ballast = 400_000, env, args }) {
  const program = startTarget('Identity', { runtime, args: [ballast], env });
  await program.readLine();
  const daemon = await startDaemon({ pids: [program.pid], args });
  const { id } = await daemon.target(program.pid);
  const ask = async (line) => JSON.parse(await program.ask(line));

  /** A snapshot, with `known`: the program's own id for each address at that moment. */
  async function snapshot(method) {
    for (;;) {
      const before = await ask('count');
      const taken = await daemon.snapshot(id, { method });
      const { gcs, objects } = await ask('objects');
      assert.equal(taken.capture.method, method);
      if (gcs === before.gcs) return { ...taken, known: new Map(objects) };
    }
  }

  const stop = () => daemon.stop().then(() => program.stop());
  return { daemon, id, ask, snapshot, stop };
}

/** Every live object of the program's types, as `{ key, type, row }`, where `key` is the program's id for it. */
async function objectsOf(daemon, snapshot, query) {
  const objects = [];
  for (const type of (await daemon.get(`/snapshots/${snapshot.id}/types?filter=Identity.*`)).items) {
    if (type.name.includes('Ballast') || !/Small|Large|Pinned/.test(type.name)) continue;
    const { items } = await daemon.get(`/snapshots/${snapshot.id}/types/${type.id}/instances?limit=10000${query}`);
    const live = items.filter((row) => row.status !== 'deleted');
    objects.push(...live.map((row) => ({ key: snapshot.known.get(Number(row.address)), type: type.name, row })));
  }
  assert.deepEqual(objects.map(({ key }) => key).sort(), [...snapshot.known.values()].sort());
  return objects;
}

/**
 * Asserts each object's status and identity, and each type's totals. A new object may be called Active only if it is marked
 * uncertain. Gives how many were active, created, uncertain, and so mistaken.
 */
export async function assertExact(daemon, baseline, current) {
  const before = new Map((await objectsOf(daemon, baseline, '')).map((object) => [object.key, object]));
  const now = await objectsOf(daemon, current, `&baseline=${baseline.id}`);
  const wrong = now.filter(({ key, row }) =>
    before.has(key)
      ? row.status !== 'active' || row.identity !== before.get(key).row.identity
      : row.status !== 'created' && !row.uncertain,
  );
  assert.deepEqual(wrong.slice(0, 3), [], `${wrong.length} objects are wrong`);
  assert.equal(new Set(now.map(({ row }) => row.identity)).size, now.length);

  const { items } = await daemon.get(`/snapshots/${current.id}/types?filter=Identity.*&baseline=${baseline.id}`);
  for (const name of new Set(now.map(({ type }) => type))) {
    const { change } = items.find((type) => type.name === name);
    const created = now.filter(({ key, type }) => type === name && !before.has(key));
    const alive = new Set(current.known.values());
    const deleted = [...before.values()].filter(({ key, type }) => type === name && !alive.has(key));
    const mistaken = created.filter(({ row }) => row.uncertain).length;
    assert.deepEqual([change.created + mistaken, change.deleted + mistaken], [created.length, deleted.length], name);
    assert.equal(change.uncertain, now.filter(({ type, row }) => type === name && row.uncertain).length, name);
  }
  const ballast = items.find((type) => type.name === 'Identity.Ballast');
  assert.deepEqual([ballast.change.created, ballast.change.deleted], [0, 0]);
  const active = now.filter(({ key }) => before.has(key)).length;
  const uncertain = now.filter(({ row }) => row.uncertain);
  const mistaken = uncertain.filter(({ key }) => !before.has(key)).length;
  return { active, created: now.length - active, uncertain: uncertain.length, mistaken };
}
