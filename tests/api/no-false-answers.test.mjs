// What must not read as an all-clear or as a change, under the default settings.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertExact, descendantsOf, startKnownHeap, threadsOf } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { singleFile } from '../support/deployments.mjs';
import { eventually } from '../support/process.mjs';
import { dotnetRoot, startTarget } from '../support/target.mjs';
import { during, targetWhen, watchOne } from '../support/watched.mjs';
import { readGcdump } from './gcdump.mjs';

const ofProgram = ({ kind }) => kind !== 'page_cache' && kind !== 'near_limit';
const warningsOf = async (daemon, { id }) =>
  (await daemon.get(`/snapshots/${id}/findings`)).items.filter((item) => item.severity !== 'info' && ofProgram(item));
const kinds = (findings) => findings.map(({ kind }) => kind);

/** A program that has leaked for three rounds of work, and the warning that it got. */
async function leak(t) {
  const watched = await watchOne(t);
  const { program, daemon, id } = watched;
  const look = async (options) => warningsOf(daemon, await daemon.snapshot(id, options));
  const round = async () => {
    await program.ask('grow 12');
    await program.ask('work 400');
    return look();
  };
  for (let i = 0; i < 2; i++) await round();
  const [finding] = await round();
  assert.match(finding.title, /Watched.Program.hoard/);
  return { ...watched, look, round, finding };
}

test('a snapshot with no heap keeps the last findings, with their age, and is itself a warning', async (t) => {
  const { daemon, id, look, round, finding } = await leak(t);
  for (let i = 0; i < 10; i++) {
    const [unreadable, kept, ...others] = (await look({ max_pause_ms: 1 })).sort((a, b) =>
      b.kind.localeCompare(a.kind),
    );
    assert.deepEqual(
      [unreadable.kind, kept.id, kept.since, others],
      ['heap_unreadable', finding.id, finding.since, []],
    );
    assert.equal(kept.title, `${finding.title} (as of snapshot #3)`);
    assert.ok(kept.last_seen_at);
    assert.equal(kept.evidence.filter(({ label }) => label === 'Age').length, 1);
    assert.match(unreadable.remedy, /max_pause_ms/);
  }
  await targetWhen(daemon, id, (target) => target.worst_finding?.kind === 'growing_type');
  assert.match((await daemon.request('GET', '/metrics')).body, /^heapwatch_findings\{.*severity="warning".*\} [2-9]/m);

  const [again, ...others] = await round();
  assert.deepEqual([again.id, again.since, again.last_seen_at, others], [finding.id, finding.since, null, []]);
  const [bytes] = (await daemon.get(`/targets/${id}/snapshots/latest/types?baseline=previous`)).items;
  assert.deepEqual([bytes.name, bytes.change.count], ['System.Byte[]', 12]);
});

test('a lull ends no warning, and flat memory while the process works does', async (t) => {
  const { program, look, round, finding } = await leak(t);
  for (let i = 0; i < 12; i++) {
    await new Promise((done) => setTimeout(done, 250));
    assert.deepEqual(
      (await look()).map(({ id }) => id),
      [finding.id],
      `idle snapshot ${i}`,
    );
  }
  for (let i = 0; i < 3; i++)
    assert.deepEqual(
      (await round()).map(({ id }) => id),
      [finding.id],
      `round ${i}`,
    );
  for (let i = 0; i < 2; i++) {
    await program.ask('work 1000');
    await look();
  }
  assert.deepEqual(kinds(await look()), []);
});

test('an object shows each of its roots, and a path its folded links', async (t) => {
  const { daemon, id } = await watchOne(t);
  const base = `/snapshots/${(await daemon.snapshot(id)).id}`;
  const pathsOf = async (name) => {
    const [type] = (await daemon.get(`${base}/types?filter=${name}`)).items;
    return (await daemon.get(`${base}/types/${type.id}/paths`)).items;
  };
  const shared = await daemon.get(`${base}/objects/${(await pathsOf('Watched.Shared'))[0].example}`);
  const statics = shared.roots.filter(({ kind }) => kind === 'static').map(({ label }) => label);
  assert.deepEqual(statics.sort(), ['static Watched.Program.A', 'static Watched.Program.B']);
  assert.equal(shared.root_count, shared.roots.length);
  assert.equal(
    (await pathsOf('Watched.Leaf'))[0].path,
    'static Watched.Program.chain > Watched.Link > (.Next Watched.Link)* > .Leaf Watched.Leaf',
  );
});

test('a snapshot by events has the same assemblies as one by fork, and no warning of its own making', async (t) => {
  const program = during(t, startTarget('HealthyWeb'));
  await program.readLine();
  await program.ask('round');
  const daemon = during(t, await startDaemon({ pids: [program.pid] }));
  await daemon.target(program.pid);
  // The first event session loads assemblies of its own.
  await daemon.snapshot(program.pid, { method: 'events' });
  const byEvents = await daemon.snapshot(program.pid, { method: 'events' });
  const byFork = await daemon.snapshot(program.pid);
  const list = async (snapshot, what) => (await daemon.get(`/snapshots/${snapshot.id}/${what}limit=10000`)).items;
  const compared = await list(byFork, `assemblies?baseline=${byEvents.id}&`);
  assert.deepEqual(
    compared.filter(({ count, baseline }) => count !== baseline?.count),
    [],
  );
  assert.deepEqual(await warningsOf(daemon, byEvents), []);
});

test('nested types that events cannot name in full are no change', async (t) => {
  const program = during(t, await startKnownHeap(singleFile()));
  const daemon = during(t, await startDaemon({ pids: [program.pid], env: { DOTNET_ROOT: dotnetRoot() } }));
  await daemon.target(program.pid);
  const byEvents = await daemon.snapshot(program.pid, { method: 'events' });
  const byFork = await daemon.snapshot(program.pid);
  for (const [now, then] of [
    [byFork, byEvents],
    [byEvents, byFork],
  ]) {
    const { items } = await daemon.get(`/snapshots/${now.id}/types?baseline=${then.id}&filter=*Known.*&limit=1000`);
    assert.ok(items.some(({ name }) => name === 'Known.Outer<Known.Token>.Plain'));
    assert.deepEqual(
      items.filter(({ change }) => change.count).map(({ name }) => name),
      [],
    );
  }
});

test('a cheap leak stays reported in a lull too', async (t) => {
  const { program, daemon, id } = await watchOne(t);
  for (let i = 0; i < 6; i++) {
    if (i < 4) await program.ask('seep 2');
    const found = kinds(await warningsOf(daemon, await daemon.snapshot(id)));
    if (i >= 2) assert.deepEqual(found, ['growing_type'], `snapshot ${i + 1}`);
  }
});

test('a change of method ends no warning', async (t) => {
  const { program, look, round } = await leak(t);
  for (let i = 0; i < 4; i++) {
    await program.ask('grow 12');
    assert.deepEqual(kinds(await look({ method: 'events' })), ['growing_type'], `events ${i}`);
    if (i % 3 === 0) assert.deepEqual(kinds(await round()), ['growing_type'], `fork ${i}`);
  }
});

async function countOf(daemon, snapshot, name) {
  return (await daemon.get(`/snapshots/${snapshot.id}/types?filter=${name}`)).items[0]?.count;
}

test('a thread on its alternate signal stack keeps its roots', async (t) => {
  const { program, daemon, id } = await watchOne(t);
  await program.ask('signal');
  const waitsIn = ({ pid }) => readFileSync(`/proc/${program.pid}/task/${pid}/wchan`, 'utf8');
  await eventually(() =>
    threadsOf(program.pid).some((thread) => thread.name === 'parked' && /pause|sigsuspend|poll/.test(waitsIn(thread))),
  );
  assert.equal(await countOf(daemon, await daemon.snapshot(id), 'Watched.OnStack'), 77);
});

test("a server GC's handles are all found by a daemon that has one processor", async (t) => {
  const env = { DOTNET_gcServer: '1', DOTNET_GCDynamicAdaptationMode: '1' };
  const program = during(t, await startKnownHeap({ env, args: ['handles=1000'] }));
  const [first] = readFileSync('/proc/self/status', 'utf8').match(/(?<=Cpus_allowed_list:\s+)\d+/);
  const daemon = during(t, await startDaemon({ pids: [program.pid], wrapper: ['taskset', '-c', first] }));
  await daemon.target(program.pid);
  await assertExact(daemon, await daemon.snapshot(program.pid), program);
});

test('the total of pauses counts the stops of every method', async (t) => {
  const program = during(t, await startKnownHeap({ args: ['objects=1000'] }));
  const daemon = during(t, await startDaemon({ pids: [program.pid] }));
  await daemon.target(program.pid);
  let longest = 0;
  for (const method of ['auto', 'copy', 'events'])
    longest += (await daemon.snapshot(program.pid, { method })).capture.pause_ms;
  const [, seconds] = (await daemon.request('GET', '/metrics')).body.match(
    /^heapwatch_capture_pause_seconds_total\S* (\S+)/m,
  );
  assert.ok(seconds * 1000 >= longest - 0.01, `${seconds} s against ${longest} ms`);
});

test('the total of pauses counts the stop of a capture that failed', async (t) => {
  const program = during(t, await startKnownHeap({ args: ['objects=3000000'] }));
  const daemon = during(t, await startDaemon({ pids: [program.pid] }));
  await daemon.target(program.pid);
  const total = async () =>
    Number((await daemon.request('GET', '/metrics')).body.match(/^heapwatch_capture_pause_seconds_total\S* (\S+)/m)[1]);
  const added = await eventually(async () => {
    const before = await total();
    const headers = { prefer: 'respond-async' };
    const { body } = await daemon.request('POST', `/targets/${program.pid}/snapshots`, {
      body: { max_pause_ms: 10_000 },
      headers,
    });
    const job = () => daemon.get(`/jobs/${body.id}`);
    await eventually(async () => [await job()].find(({ phase, finished_at }) => phase === 'walking' || finished_at), {
      interval: 1,
    });
    const walker = descendantsOf(daemon.pid).find(({ name }) => name.endsWith('walke'));
    if (walker) process.kill(walker.pid, 'SIGKILL');
    const { state, result } = await eventually(async () => [await job()].find(({ finished_at }) => finished_at));
    return (state === 'failed' || !result.has_heap) && [(await total()) - before];
  });
  assert.ok(added[0] > 0, `${added}`);
});

test('a gcdump keeps the whole size of a 4.8 GB array', async (t) => {
  const { program, daemon, id } = await watchOne(t);
  await program.ask('huge');
  const snapshot = await daemon.snapshot(id);
  const response = await daemon.request('GET', `/snapshots/${snapshot.id}/export?format=gcdump`);
  const { nodes } = readGcdump(response.bytes);
  assert.ok(snapshot.live_bytes > 4.8e9);
  assert.equal(
    nodes.reduce((sum, { size }) => sum + size, 0),
    snapshot.live_bytes,
  );
});
