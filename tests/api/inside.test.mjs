// The Async, Threads, Waste and GC views, against a program that knows their answers.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { eventually } from '../support/process.mjs';
import { RUNTIMES, startTarget } from '../support/target.mjs';
import { during } from '../support/watched.mjs';
import { assertProblem, parseMetrics, sum } from './helpers.mjs';

async function watchInside(t, options) {
  const program = during(t, startTarget('Inside', options));
  await program.readLine();
  const daemon = during(t, await startDaemon({ pids: [program.pid] }));
  await daemon.target(program.pid);
  const tell = async (command) =>
    Object.fromEntries(
      (await program.ask(command))
        .split(' ')
        .map((pair) => pair.split('=').map((part, i) => (i ? Number(part) : part))),
    );
  const list = async ({ id }, resource) => (await daemon.get(`/snapshots/${id}/${resource}`)).items;
  return { daemon, tell, list, snapshot: (options) => daemon.snapshot(program.pid, options) };
}

async function checkAsync({ list }, first, second) {
  const rows = await list(first, 'async?filter=Inside.');
  const gate = 'the semaphore Inside.TokenProvider.gate';
  assert.deepEqual(
    rows.map(({ count, method, waits_on }) => [count, method, waits_on]),
    [
      [300, 'Inside.TokenProvider.GetAsync', gate],
      [40, 'Inside.TokenProvider.GetAsync', gate],
      [9, 'Inside.Api.Drain', 'the TaskCompletionSource static Inside.Api.closing'],
      [7, 'Inside.Api.ReadOrder', 'the channel static Inside.Api.orders'],
      [3, 'Inside.Api.Nap', 'a delay'],
    ],
  );
  assert.deepEqual(rows[0].frames, [
    { method: 'Inside.TokenProvider.GetAsync', await: 2 },
    { method: 'Inside.Api.Handle', await: 1 },
  ]);
  assert.deepEqual(
    rows.slice(3).map(({ frames }) => frames.at(-1).method),
    ['Inside.Api.Consume', 'Inside.Api.FanOut'],
  );
  assert.ok(
    rows[0].retained_bytes > 300 * 10_000 && rows[0].retained_bytes < 300 * 11_000,
    `${rows[0].retained_bytes}`,
  );
  assert.equal(first.resources.waiting_async_count, 300 * 2 + 40 * 3 + 9 + 7 * 2 + 4);
  assert.equal((await list(second, `async?baseline=${first.id}`))[0].change.count, 100);
  assert.deepEqual(
    (await list(first, 'types?filter=Inside.Api.Handle (async)')).map(({ count }) => count),
    [340],
  );
}

async function checkThreads({ list }, first, second) {
  const rows = await list(first, 'threads');
  const [workers] = rows;
  assert.deepEqual([workers.count, workers.name, workers.method], [20, 'worker #', 'Inside.Program.Block']);
  assert.match(workers.stack, /ManualResetEventSlim.Wait < Inside.Program.Block < Inside.Program.Work/);
  assert.ok(workers.held_bytes >= 20 * 50_000 && workers.held_bytes < 20 * 51_000, `${workers.held_bytes}`);
  assert.equal(
    sum(rows, ({ held_bytes }) => held_bytes),
    first.stack_only_bytes,
  );
  assert.equal((await list(second, `threads?baseline=${first.id}`))[0].change.count, 5);
}

async function checkWaste({ daemon, list }, snapshot) {
  const rows = await list(snapshot, 'waste?filter=Inside.Basket.&sort=owner');
  const capacity = rows.find(({ owner }) => /Shrunk/.test(owner)).capacity;
  assert.deepEqual(
    rows.map(({ kind, owner, count, used, capacity }) => [kind, owner.split('.').at(-1), count, used, capacity]),
    [
      ['duplicate_strings', 'Country', 500, null, null],
      ['sparse', 'Flags', 500, 500 * 3, 500 * 101],
      ['empty', 'None', 500, 0, 0],
      ['sparse', 'Shrunk', 500, 500 * 5, capacity],
      ['sparse', 'Slots', 500, 500 * 2, 500 * 200],
      ['empty', 'Unused', 500, 0, 500 * 100],
    ],
  );
  assert.deepEqual(
    [rows[0], rows[4], rows[5]].map((row) => row.wasted_bytes),
    [499 * 104, 500 * 198 * 8, 500 * (32 + 824)],
  );
  assert.equal((await list(snapshot, 'waste?kind=garbage&filter=Inside.Litter'))[0].count, 700);

  for (const [name, count] of [
    ['Table', 1234],
    ['Line', 1200],
  ]) {
    const [type] = await list(snapshot, `types?filter=Inside.${name}`);
    const [{ id }] = await list(snapshot, `types/${type.id}/instances`);
    assert.equal((await daemon.get(`/snapshots/${snapshot.id}/objects/${id}`)).count, count);
  }
}

for (const runtime of RUNTIMES) {
  test(`async calls, threads, waste and handles on .NET ${runtime}`, async (t) => {
    const inside = await watchInside(t, { runtime });
    await inside.tell('litter');
    const first = await inside.snapshot();
    await inside.tell('more');
    const second = await inside.snapshot({ method: 'copy' });
    await checkAsync(inside, first, second);
    await checkThreads(inside, first, second);
    await checkWaste(inside, first);

    await inside.tell('handles');
    await inside.tell('spin');
    const third = await inside.snapshot();
    assert.equal((await inside.list(third, 'threads?filter=spinner'))[0].method, 'Inside.Program.Spin');
    const { change } = await inside.daemon.get(`/snapshots/${third.id}?baseline=${second.id}`);
    const expected = { weak: 1000, strong: 2000, pinned: 1500, dependent: 0, empty: 1500 };
    // The new thread has handles, and the runtime keeps some to hand out.
    for (const { name, count } of change.resources.handles)
      assert.ok(Math.abs(count - expected[name]) <= (name === 'empty' ? 300 : 5), `${name}: ${count}`);
    const metrics = parseMetrics(await inside.daemon.get('/metrics'));
    assert.equal(metrics.find(({ name }) => name === 'heapwatch_threads').value, third.resources.thread_count);
  });
}

test('the GC view agrees with the runtime, and a snapshot that cannot tell says so', async (t) => {
  const { daemon, tell, list, snapshot } = await watchInside(t, { env: { DOTNET_GCgen0size: '1000000' } });
  const first = await eventually(async () => [await snapshot()].find(({ gc_activity }) => gc_activity));
  const [before, began] = [await tell('count'), performance.now()];
  const [after, seconds] = [await tell('churn'), (performance.now() - began) / 1000 - 0.3];
  const collections = after.gcs - before.gcs;
  const last = await eventually(async () =>
    [await snapshot()].find(({ gc_activity }) => gc_activity.count - first.gc_activity.count >= collections),
  );
  const rows = await list(last, `gc?baseline=${first.id}`);
  assert.equal(
    sum(rows, ({ change }) => change.count),
    collections,
  );
  assert.equal(rows.find(({ generation, reason }) => generation === 2 && reason === 'induced').count, 4);
  assert.equal(
    sum(last.gc_activity.pauses, ({ count }) => count),
    last.gc_activity.count,
  );
  const ratio = (last.gc_activity.allocated_bytes_per_second * seconds) / (after.allocated - before.allocated);
  assert.ok(ratio > 0.6 && ratio < 1.4, `${ratio}`);

  const byEvents = await snapshot({ method: 'events' });
  for (const view of ['async', 'threads', 'waste'])
    assertProblem(await daemon.request('GET', `/snapshots/${byEvents.id}/${view}`), 409, 'conflict', /fork or copy/);
});

for (const runtime of RUNTIMES) {
  test(`the GC's hard limit follows GC.RefreshMemoryLimit on .NET ${runtime}`, async (t) => {
    const { tell, snapshot } = await watchInside(t, { runtime, env: { DOTNET_GCHeapHardLimit: '20000000' } });
    assert.equal((await snapshot()).gc.hard_limit_bytes, (await tell('count')).limit);
    assert.equal((await tell('refresh')).limit, 300 << 20);
    assert.equal((await snapshot()).gc.hard_limit_bytes, 300 << 20);
  });
}
