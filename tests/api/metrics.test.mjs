// /metrics says what the API says, and nothing that is unknown.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, eventually } from '../support/process.mjs';
import { assertPromtoolAccepts, parseMetrics, startKnownHeap, startSleeper, sum, watch } from './helpers.mjs';

const program = await startKnownHeap({ env: { DOTNET_GCHeapHardLimit: '0x20000000' } });
const [sleeper, twin] = [startSleeper(), startSleeper()];
const daemon = await watch([program, sleeper, twin], { args: ['--external-url', 'https://ops.example/heap'] });
const target = await daemon.get(`/targets/${program.pid}`);

const scrape = async () => parseMetrics(await daemon.get('/metrics'));
const select = (samples, name, labels = {}) =>
  samples.filter((s) => s.name === name && Object.entries(labels).every(([key, value]) => s.labels[key] === value));

test('a scrape takes no snapshot, and what only a snapshot knows is absent', async () => {
  const samples = await eventually(async () => {
    const found = await scrape();
    return select(found, 'dotnet_process_memory_working_set_bytes').length === 3 && found;
  });
  assert.deepEqual(
    select(samples, 'heapwatch_snapshots_total').map(({ value }) => value),
    [0, 0, 0],
  );
  assert.deepEqual(select(samples, 'heapwatch_live_bytes'), []);
  assert.deepEqual(select(samples, 'dotnet_gc_collections_total', { service_name: 'sleep' }), []);
  assert.deepEqual(
    select(samples, 'heapwatch_target_info', { service_name: 'sleep' })
      .map((s) => s.labels.replica)
      .sort(),
    ['0', '1'],
  );
  const [{ labels }] = select(samples, 'heapwatch_target_info', { service_name: 'KnownHeap' });
  assert.equal(labels.url, `https://ops.example/heap/#/targets/${target.id}`);
});

test('the figures equal the API, promtool accepts them, and each is documented', async () => {
  await daemon.put(`/targets/${target.id}/recordings/unmanaged`);
  const gc = await daemon.post(`/targets/${target.id}/gc`);
  const summary = await daemon.snapshot(target.id);
  const findings = await daemon.get(`/snapshots/${summary.id}/findings`);
  const samples = await eventually(async () => {
    const found = await scrape();
    return select(found, 'dotnet_gc_last_collection_heap_size_bytes').length && found;
  });
  const own = (name, labels) => select(samples, name, { service_name: 'KnownHeap', ...labels });
  const total = (name, labels) => (own(name, labels).length ? sum(own(name, labels), ({ value }) => value) : null);

  for (const [name, expected, labels] of [
    ['heapwatch_live_bytes', summary.live_bytes],
    ['heapwatch_generation_live_bytes', summary.live_bytes],
    ['heapwatch_memory_resident_bytes', summary.memory.resident_bytes],
    ['heapwatch_loh_fragment_bytes', summary.loh.fragment_bytes],
    ['heapwatch_dynamic_assemblies', summary.assemblies.dynamic_count],
    ['heapwatch_malloc_in_use_bytes', summary.malloc.in_use_bytes],
    ['heapwatch_gc_hard_limit_bytes', 0x20000000],
    ['heapwatch_type_live_objects', 100_000, { type: 'Known.Token', module: 'KnownHeap' }],
    ['heapwatch_findings', findings.total],
    ['heapwatch_finding', findings.total || null],
    ['heapwatch_snapshots_total', 1],
    ['heapwatch_snapshot_complete', 1],
    ['dotnet_gc_collections_total', gc.collections, { gc_heap_generation: 'gen2' }],
  ]) {
    assert.equal(total(name, labels), expected, name);
  }
  assert.ok(Math.abs(total('heapwatch_snapshot_pause_seconds') * 1000 - summary.capture.pause_ms) < 0.001);
  assert.ok(total('heapwatch_unmanaged_bytes', { module: 'before_profiling' }) > 0);
  assert.equal(own('heapwatch_type_live_bytes').length, 20);
  assert.ok(samples.filter(({ labels }) => labels.service_name === 'KnownHeap').length < 200);

  const keys = samples.map(({ name, labels }) => JSON.stringify([name, labels]));
  assert.equal(new Set(keys).size, keys.length);
  await assertPromtoolAccepts(await daemon.get('/metrics'));
  const manual = readFileSync(join(ROOT, 'docs/monitoring.md'), 'utf8');
  for (const { name } of samples) assert.ok(manual.includes(`\`${name}\``), `${name} is not documented`);
});

test('series end with their target, its exit is counted, and its successor gets its labels', async () => {
  const replicaOf = async ({ pid }) =>
    select(await scrape(), 'heapwatch_target_info', { pid: String(pid) })[0]?.labels.replica;
  const replica = await replicaOf(sleeper);
  await sleeper.stop();
  const [exits] = await eventually(async () => {
    const found = select(await scrape(), 'heapwatch_target_exits_total', { service_name: 'sleep' });
    return found.length && found;
  });
  assert.equal(exits.value, 1);
  assert.deepEqual(
    (await scrape()).filter(({ labels }) => labels.service_name === 'sleep' && labels.replica === replica),
    [],
  );

  const successor = startSleeper();
  await daemon.post('/targets', { pid: successor.pid });
  assert.equal(await replicaOf(successor), replica);
});
