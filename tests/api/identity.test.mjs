// Created, Active and Deleted, object by object. tests/soak/identity.mjs runs much more of the same.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { FIRST_METHOD } from '../support/capture.mjs';
import { assertExact, startIdentity } from '../support/identity.mjs';
import { eventually } from '../support/process.mjs';
import { RUNTIMES } from '../support/target.mjs';
import { snapshotsOf } from '../support/watched.mjs';

async function start(t, options = {}) {
  const subject = await startIdentity(options);
  t.after(subject.stop);
  return subject;
}

async function smallType(daemon, baseline, current) {
  const list = await daemon.get(`/snapshots/${current.id}/types?filter=Identity.Small&baseline=${baseline.id}`);
  return { change: list.items[0].change, whole: JSON.stringify(list) };
}

describe('identity', { concurrency: 2 }, () => {
  for (const runtime of RUNTIMES) {
    for (const server of [0, 1]) {
      test(`is exact through every kind of GC on .NET ${runtime}, ${server ? 'server' : 'workstation'}`, async (t) => {
        const { daemon, id, ask, snapshot } = await start(t, { runtime, env: { DOTNET_gcServer: String(server) } });
        await daemon.put(`/targets/${id}/recordings/identity`);
        const first = await snapshot('fork');
        for (const kind of ['young', 'sweep', 'compact']) await ask(`mutate ${kind} 2`);
        const middle = await snapshot('copy');
        assert.ok((await ask('mutate background 2')).background > 0);
        await ask('mutate mixed 4');
        const last = await snapshot(FIRST_METHOD);
        await assertExact(daemon, first, middle);
        await daemon.delete(`/snapshots/${middle.id}`);
        const { active, created } = await assertExact(daemon, first, last);
        assert.ok(active > 1000 && created > 1000);
        await ask('rest');
        assert.equal((await assertExact(daemon, last, await snapshot('fork'))).uncertain, 0);
      });
    }
  }

  test('holds for garbage that is not collected, and for an object that comes back', async (t) => {
    const { daemon, id, ask, snapshot } = await start(t, { args: ['--record', 'identity'] });
    await eventually(async () => (await daemon.get(`/targets/${id}/recordings/identity`)).state === 'running');
    const first = await snapshot('fork');
    await ask('hide');
    const hidden = await snapshot('fork');
    await ask('reveal');
    await ask('mutate compact 1');
    const last = await snapshot('copy');
    assert.equal((await assertExact(daemon, first, hidden)).created, 0);
    await assertExact(daemon, hidden, last);
    await assertExact(daemon, first, last);
  });

  test('marks as uncertain each object that a background GC may have replaced unseen', async (t) => {
    const { daemon, id, ask, snapshot } = await start(t);
    await daemon.put(`/targets/${id}/recordings/identity`);
    await ask('mutate young 1');
    await ask('mutate none 10');
    const baseline = await snapshot('fork');

    // Every object is new, so none may be called Active for certain, even after it has moved.
    await ask('refill 40');
    await snapshot('fork');
    await ask('mutate compact 1');
    const { active, uncertain, mistaken } = await assertExact(daemon, baseline, await snapshot('fork'));
    t.diagnostic(`${mistaken} objects took the place of a dead one`);
    assert.deepEqual([active, uncertain], [0, mistaken]);
  });

  test('is unknown, with the reason, outside one recording; a leak hunt ends with a snapshot', async (t) => {
    const { daemon, id } = await start(t, { args: ['--max-pause', '10s'] });
    const unrecorded = await daemon.snapshot(id);
    await daemon.post(`/targets/${id}/leak-hunt`, { duration_seconds: 1 });
    await eventually(async () => (await daemon.get(`/targets/${id}/recordings/identity`)).state === 'off');
    await eventually(async () => (await daemon.get(`/targets/${id}/recordings/allocations`)).state === 'off');
    const [, baseline, closing, ...rest] = await snapshotsOf(daemon, id);
    assert.deepEqual([baseline.cause, closing.cause, rest], ['leak_hunt', 'recording_end', []]);
    assert.equal((await smallType(daemon, baseline, closing)).change.created, 0);

    await daemon.put(`/targets/${id}/recordings/identity`);
    const other = await daemon.snapshot(id);
    for (const [from, reason] of [
      [unrecorded, /not running at the baseline/],
      [closing, /different identity/],
    ]) {
      const { change, whole } = await smallType(daemon, from, other);
      assert.deepEqual([change.count, change.created, change.deleted], [0, null, null]);
      assert.match(whole, reason);
    }
  });
});
