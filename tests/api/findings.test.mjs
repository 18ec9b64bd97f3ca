// Each kind of finding, on a program that has the fault and on its corrected twin.
// The kinds take turns on the runtimes; HEAPWATCH_TEST_RUNTIMES=9 puts them all on one.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { RUNTIMES, startTarget } from '../support/target.mjs';

const FAULTS = [
  ['dominant_holder', 'DominantHolder', /^9\d% of the live heap .* held by static Faults.DominantHolder.archive$/],
  ['growing_type', 'GrowingType', /^Faults.Ticket grew by 6,000 objects .* over 3 .* Faults.GrowingType.open$/],
  ['event_handler_leak', 'EventHandlerLeak', /event Faults.Theme.Changed .* type Faults.Widget: 6,000 now/],
  ['timer_leak', 'TimerLeak', /keep Faults.Poller alive/],
  ['cancellation_leak', 'CancellationLeak', /static Faults.CancellationLeak.shutdown .* 45,000 now/],
  ['dynamic_assembly_leak', 'DynamicAssemblyLeak', /more keep coming: 75 are named Microsoft.GeneratedCode$/],
  [
    'stuck_load_context',
    'StuckLoadContext',
    /plugin .* static Faults.StuckLoadContext.registered .* Faults.Letter \(3/,
  ],
  ['finalizer_backlog', 'FinalizerBacklog', /still waiting .* Faults.Connection$/],
  ['loh_fragmentation', 'LohFragmentation', /11\d MiB free in (39\d|40\d) holes/],
  ['pinning', 'Pinning', /pinned objects .* Faults.Descriptor$/],
  ['duplicate_strings', 'DuplicateStrings', /waste 13\.\d MiB.* Faults.Address.Country$/],
  ['unmanaged_leak', 'UnmanagedLeak', /managed code grew by 36\.\d MiB .* Faults.UnmanagedLeak.Decode/, 'unmanaged'],
  ['unmanaged_leak', 'UnmanagedLeak', /from malloc grew by 3\d\.\d MiB/],
  ['malloc_retention', 'MallocRetention', /holds on to (8|9)\d\.\d MiB/],
  ['gc_retention', 'GcRetention', /keeps \d{3} MiB of garbage and empty regions/],
  ['pool_retention', 'PoolRetention', /^ArrayPool keeps 2\d\.\d MiB|^ArrayPool keeps 32\.\d MiB/],
];

/** The findings after each of three rounds. */
async function examine(daemon, target, recording) {
  await daemon.target(target.pid);
  if (recording) await daemon.put(`/targets/${target.pid}/recordings/${recording}`);
  const lists = [];
  for (let round = 0; round < 3; round++) {
    await target.ask('round');
    lists.push(await daemon.get(`/snapshots/${(await daemon.snapshot(target.pid)).id}/findings`));
  }
  return lists;
}

async function withTargets(t, runtime, ...argumentLists) {
  const targets = argumentLists.map((args) => startTarget('Faults', { runtime, args }));
  t.after(() => Promise.all(targets.map((target) => target.stop())));
  await Promise.all(targets.map((target) => target.readLine()));
  const daemon = await startDaemon({ pids: targets.map((target) => target.pid) });
  t.after(() => daemon.stop());
  return [daemon, ...targets];
}

// The cgroup that the tests run in may have a limit, and so findings of its own.
const ofProgram = ({ items }) => items.filter(({ kind }) => kind !== 'page_cache' && kind !== 'near_limit');
const warnings = (list) => ofProgram(list).filter(({ severity }) => severity !== 'info');

FAULTS.forEach(([kind, fault, title, recording], index) => {
  const runtime = RUNTIMES[index % RUNTIMES.length];
  test(`${kind} on .NET ${runtime}`, async (t) => {
    const [daemon, faulty, mended] = await withTargets(t, runtime, [fault], [fault, 'mended']);
    const list = (await examine(daemon, faulty, recording)).at(-1);
    const shown = JSON.stringify(list.items.map((finding) => finding.title));
    const found = list.items.filter((finding) => finding.kind === kind);
    assert.equal(found.length, 1, shown);
    assert.match(found[0].title, title);
    assert.deepEqual(
      warnings(list).filter((finding) => finding !== found[0]),
      [],
      'one cause gives one finding',
    );
    for (const { link } of found[0].evidence.filter((evidence) => evidence.link)) await daemon.get(link);
    assert.equal((await daemon.get(`/targets/${faulty.pid}`)).worst_finding.title, list.items[0].title);

    for (const twin of await examine(daemon, mended, recording))
      assert.deepEqual([...warnings(twin), ...twin.items.filter((finding) => finding.kind === kind)], []);
  });
});

test('rules about growth say how many more snapshots they want; objects that change hands are no growth', async (t) => {
  const [daemon, target] = await withTargets(t, RUNTIMES.at(-1), ['Handover']);
  const lists = await examine(daemon, target);
  assert.deepEqual(
    lists.map((list) => [list.snapshots_wanted, list.notes ?? []]),
    [
      [2, ['Take 2 more snapshots to see what keeps growing.']],
      [1, ['Take 1 more snapshot to see what keeps growing.']],
      [0, []],
    ],
  );
  assert.deepEqual(warnings(lists[2]), []);
});
