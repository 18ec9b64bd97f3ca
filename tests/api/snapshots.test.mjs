// The main job over HTTP, against a program that knows its own heap.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventually } from '../support/process.mjs';
import { assertProblem, parseCsv, startKnownHeap, sum, watch } from './helpers.mjs';

const ADDED_BYTES = 24;
const program = await startKnownHeap();
const daemon = await watch([program]);
const target = `/targets/${program.pid}`;

await program.ask('add 300');
const first = await daemon.snapshot(program.pid, { name: 'before' });
await program.ask('add 200');
const second = await daemon.snapshot(program.pid);
await program.ask('drop');
const third = await daemon.snapshot(program.pid);

const types = (snapshot, query = '') => daemon.get(`/snapshots/${snapshot.id}/types?${query}`);
const added = async (snapshot, query = '') => (await types(snapshot, `filter=Known.Adde?&${query}`)).items[0];

test('the class list has the counts that the program built, and adds up to the summary', async () => {
  const { items, total, totals } = await types(third, 'limit=10000');
  for (const [name, count] of (await program.ask('counts')).split(' ').map((pair) => pair.split('='))) {
    assert.equal(items.find((row) => row.name === name)?.count ?? 0, Number(count), name);
  }
  assert.equal(items.length, total);
  assert.deepEqual(totals, { count: third.live_objects, bytes: third.live_bytes });
  assert.equal(
    sum(items, (row) => row.bytes),
    third.live_bytes,
  );
  assert.ok(items.every((row, i) => row.count > 0 && (i === 0 || items[i - 1].bytes >= row.bytes)));
});

test('the pie sums to its total, and each heap slice equals its classes', async () => {
  const { total_bytes, slices, basis } = third.breakdown;
  assert.equal(
    sum(slices, (slice) => slice.bytes),
    total_bytes,
  );
  assert.equal(total_bytes === third.memory.resident_bytes, /^The process's resident/.test(basis));
  assert.ok(total_bytes >= third.memory.resident_bytes);
  for (const { name, bytes } of slices.slice(0, 6)) {
    assert.equal((await types(third, `generation=${name}&limit=0`)).totals.bytes, bytes, name);
    const { size_bytes, live_bytes, garbage_bytes, free_bytes } = third.generations[name];
    assert.deepEqual([live_bytes, live_bytes + garbage_bytes + free_bytes], [bytes, size_bytes]);
  }
});

test('a baseline gives each class its change, and lists those that are gone', async () => {
  const grown = await added(second, `baseline=${first.id}`);
  assert.deepEqual([grown.baseline.count, grown.count, grown.change.count], [300, 500, 200]);
  assert.equal(grown.change.bytes, 200 * ADDED_BYTES);
  assert.deepEqual(
    await daemon.get(`/snapshots/${second.id}/types/${grown.id}?baseline=${first.id}`).then((row) => row.change.count),
    200,
  );

  const gone = await added(third, 'baseline=previous');
  assert.deepEqual([gone.id, gone.count, gone.baseline.id, gone.change.count], [null, 0, grown.id, -500]);

  const list = await types(third, 'baseline=first&sort=change.count&limit=1');
  assert.equal(list.items[0].name, 'Known.Added');
  assert.equal(list.totals.change.bytes, third.live_bytes - first.live_bytes);
  assert.equal(list.items[0].change.created, null);
  assert.match(list.notes.join(), /identity/);
});

test('retained sizes come when asked for', async () => {
  const list = await types(third, 'filter=Known.Order&sort=-retained_bytes&baseline=first');
  const orders = list.items.find(({ name }) => name === 'Known.Order');
  assert.ok(orders.retained_bytes > orders.bytes + 232 * orders.count, String(list.notes));
  assert.equal(orders.change.retained_bytes, 0);
  assert.equal((await added(second, 'retained=true')).retained_bytes, 500 * ADDED_BYTES);
});

test('the summary compares too', async () => {
  const summary = await daemon.get(`/snapshots/${second.id}?baseline=previous`);
  assert.deepEqual(summary.baseline, { ...first, file_bytes: summary.baseline.file_bytes });
  assert.equal(summary.change.live_objects, second.live_objects - first.live_objects);
  assert.equal(summary.change.memory.categories[0].category, 'managed_heap');
  assert.equal(summary.change.loh.fragment_bytes, 0);
});

test('fixed URLs name the latest, the previous and the first', async () => {
  for (const [position, { id }] of Object.entries({ latest: third, previous: second, first })) {
    assert.equal((await daemon.get(`${target}/snapshots/${position}`)).id, id);
  }
  const { items } = await daemon.get(
    '/targets/KnownHeap/snapshots/previous/types?baseline=previous&filter=Known.Adde?',
  );
  assert.equal(items[0].change.count, 200);
  assertProblem(await daemon.request('GET', `${target}/snapshots/latest/types/t9999999`), 404, 'not-found', /no type/);
});

test('pages join up, and CSV is the same table', async () => {
  const query = 'filter=system.*&sort=-name&baseline=first';
  const { items } = await types(third, `${query}&limit=10000`);
  const pages = [await types(third, `${query}&limit=7`), await types(third, `${query}&limit=7&offset=7`)];
  const names = (rows) => rows.map((row) => row.name);
  assert.deepEqual(names(pages.flatMap((page) => page.items)), names(items.slice(0, 14)));
  assert.deepEqual((await types(third, 'offset=1000000')).items, []);

  const csv = await daemon.request('GET', `/snapshots/${third.id}/types?${query}&format=csv`);
  assert.equal(csv.headers.get('content-disposition'), 'attachment; filename="KnownHeap-3-types.csv"');
  assert.ok(items.length > 100);
  assert.deepEqual(
    parseCsv(csv.body).map((row) => [row.name, Number(row['change.bytes'])]),
    items.map((row) => [row.name, row.change.bytes]),
  );
});

test('the LOH fragments add up to the summary', async () => {
  const { items, total, totals } = await daemon.get(`/snapshots/${third.id}/loh-fragments`);
  assert.ok(total >= 5);
  assert.deepEqual(
    [total, totals.size_bytes, items[0].size_bytes],
    [third.loh.fragment_count, third.loh.fragment_bytes, third.loh.largest_fragment_bytes],
  );
  assert.match(third.loh.verdict_reason, /is free.*at least/);
});

test('assemblies of one name are grouped', async () => {
  const { items, totals } = await daemon.get(`/snapshots/${third.id}/assemblies?baseline=first`);
  assert.equal(totals.count, third.assemblies.count);
  assert.deepEqual([items[0].name, items[0].count, items[0].dynamic, items[0].change.count], ['Emitted', 3, true, 0]);
  assert.match(items.find(({ name }) => name === 'KnownHeap').path, /KnownHeap\.dll$/);
});

test('the report reads in a terminal', async () => {
  const alone = await daemon.get(`/snapshots/${first.id}?format=text`);
  assert.match(alone, /^Snapshot +KnownHeap, pid \d+, \.NET .*#1 "before"/);
  assert.match(alone, /Findings[^]*Largest classes[^]* 100,000 {2}Known\.Token\n/);
  assert.match(await daemon.get(`/snapshots/${third.id}?format=text&baseline=previous`), / -500 .* Known\.Added\n/);
});

test('a job ends with what the waiting request would have got', async () => {
  const accepted = await daemon.request('POST', `${target}/snapshots`, {
    body: { name: 'later', max_pause_ms: 10_000 },
    headers: { prefer: 'respond-async' },
  });
  assert.equal(accepted.status, 202);
  const { pathname } = new URL(accepted.headers.get('location'), `${daemon.url}/api/v1${target}/snapshots`);
  const job = await eventually(() => daemon.get(pathname).then((found) => found.finished_at && found));
  assert.equal(job.state, 'done');
  assert.deepEqual(job.result.generations, (await daemon.get(`${target}/snapshots/latest`)).generations);
  assert.equal(job.result.name, 'later');
});

test('Force GC collects, as the program and the timeline agree', async () => {
  const collections = async () => Number((await program.ask('status')).match(/ gcs=(\d+)/)[1]);
  const before = await collections();
  const outcome = await daemon.post(`${target}/gc`);
  assert.equal(outcome.collections, (await collections()) - before);
  assert.ok(outcome.collections >= 1 && outcome.after_bytes > 0 && outcome.pause_ms > 0);

  const timeline = await eventually(() =>
    daemon
      .get(`${target}/timeline?from=-10m`)
      .then((found) => found.samples.at(-1).gen2_bytes && found.gcs[0] && found),
  );
  assert.deepEqual([timeline.gcs.at(-1).generation, timeline.gcs.at(-1).induced], [2, true]);
  assert.deepEqual((await daemon.get(`${target}/timeline?to=2001-01-01T00:00:00Z`)).samples, []);
});

test('a snapshot is renamed and deleted', async () => {
  assert.equal((await daemon.patch(`/snapshots/${second.id}`, { name: 'déjà vu' })).name, 'déjà vu');
  assert.equal((await daemon.get(`${target}/snapshots?filter=DÉJÀ+VU`)).items[0]?.id, second.id);
  assert.equal((await daemon.patch(`/snapshots/${second.id}`, { name: null })).name, null);
  await daemon.delete(`/snapshots/${second.id}`);
  assert.equal((await daemon.request('GET', `/snapshots/${second.id}`)).status, 404);
  assert.equal((await daemon.get(`/snapshots/${third.id}?baseline=previous`)).baseline.id, first.id);
});

test('a leak hunt tells created objects from deleted ones', async () => {
  await program.ask('add 70');
  const { baseline, recordings } = await daemon.post(`${target}/leak-hunt`, { duration_seconds: 600 });
  assert.deepEqual(
    recordings.map(({ kind, state }) => `${kind} ${state}`),
    ['identity running', 'allocations running'],
  );
  assert.ok(recordings[0].seconds_left > 0 && recordings[0].seconds_left <= 600);
  for (const command of ['drop', 'gc', 'add 45', 'gc']) await program.ask(command);

  const { change } = await added(await daemon.snapshot(program.pid), `baseline=${baseline.id}`);
  assert.deepEqual([change.count, change.created, change.deleted], [-25, 45, 70]);

  assert.equal((await daemon.delete(`${target}/recordings/allocations`)).state, 'off');
  const { items } = await daemon.get(`${target}/recordings`);
  assert.deepEqual(
    items.filter(({ state }) => state === 'running').map(({ kind }) => kind),
    ['identity'],
  );
});
