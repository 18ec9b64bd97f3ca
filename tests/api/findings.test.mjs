// Each kind of finding, on a program that has the fault and on its corrected twin.
// The kinds take turns on the runtimes; HEAPWATCH_TEST_RUNTIMES=9 puts them all on one.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createCgroup, needsCgroup } from '../support/cgroup.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { FAULTS } from '../support/faults.mjs';
import { ROOT, eventually } from '../support/process.mjs';
import { receiver } from '../support/receiver.mjs';
import { RUNTIMES, startTarget } from '../support/target.mjs';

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
    const { worst_finding: worst, latest_snapshot: latest } = await daemon.get(`/targets/${faulty.pid}`);
    assert.deepEqual([worst.title, latest.examined], [list.items[0].title, true]);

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

test('a healthy web service gets no warning as it warms up, nor under steady load', async (t) => {
  const target = startTarget('HealthyWeb');
  t.after(() => target.stop());
  await target.readLine();
  const daemon = await startDaemon({ pids: [target.pid] });
  t.after(() => daemon.stop());
  await daemon.target(target.pid);
  await daemon.snapshot(target.pid);
  for (const list of [...(await examine(daemon, target)), ...(await examine(daemon, target))])
    assert.deepEqual(warnings(list), []);
});

/** Runs a fault under a memory limit of its own, with the GC's hard limit out of the way. */
async function inContainer(t, limitBytes, args, daemonArgs = []) {
  const cgroup = createCgroup(limitBytes);
  const env = { DOTNET_GCHeapHardLimit: '100000000', DOTNET_GCgen0size: '400000' };
  // The page cache of a file in /tmp would be shared memory wherever that is a tmpfs.
  const cwd = mkdtempSync(join(ROOT, 'build/findings-'));
  const target = startTarget('Faults', { args, env, cwd, wrapper: cgroup.wrapper });
  t.after(async () => {
    await target.stop();
    rmSync(cwd, { recursive: true });
    await cgroup.remove();
  });
  await target.readLine();
  const daemon = await startDaemon({ pids: [target.pid], args: daemonArgs, env: { no_proxy: '127.0.0.1' } });
  t.after(() => daemon.stop());
  return { target, daemon, id: (await daemon.target(target.pid)).id };
}

const limited = await needsCgroup();
const kinds = ({ items }) => items.map((finding) => finding.kind);

test('page_cache', limited, async (t) => {
  for (const [args, expected] of [
    [['PageCache'], ['page_cache']],
    [['PageCache', 'mended'], []],
  ]) {
    const { target, daemon, id } = await inContainer(t, 2 ** 30, args);
    await target.ask('round');
    const list = await daemon.get(`/snapshots/${(await daemon.snapshot(id)).id}/findings`);
    assert.deepEqual(kinds(list), expected);
    for (const { title } of list.items) assert.match(title, /^15\d MiB of the container's 1\d\d MiB is file cache$/);
  }
});

test(
  'near_limit, and a leak that ends in an OOM kill is the first finding of the last snapshot',
  limited,
  async (t) => {
    const { posts, url } = await receiver(t);
    const [leaking, twin] = await Promise.all(
      [['NearLimit'], ['NearLimit', 'mended']].map((args) => inContainer(t, 256 * 2 ** 20, args, ['--webhook', url])),
    );
    for (const { target } of [leaking, twin]) target.process.stdin.write('forever\n');
    const ended = await eventually(async () =>
      [await leaking.daemon.get(`/targets/${leaking.id}`)].find((it) => it.exit),
    );
    assert.equal(ended.exit.reason, 'oom_kill');
    const { items } = await leaking.daemon.get(`/targets/${leaking.id}/snapshots/latest/findings`);
    assert.match(items[0].title, /static Faults.NearLimit.journal/);
    const nearLimit = items.find((finding) => finding.kind === 'near_limit');
    assert.match(nearLimit.title, /container's limit of 256 MiB, and reaches it in about/);
    assert.equal(items[0].severity, nearLimit.severity);
    const killed = await eventually(() => posts.find(({ event }) => event === 'oom_kill'));
    assert.deepEqual([killed.target.id, killed.finding.kind], [leaking.id, items[0].kind]);

    const list = await twin.daemon.get(`/snapshots/${(await twin.daemon.snapshot(twin.id)).id}/findings`);
    assert.ok(!kinds(list).includes('near_limit'), JSON.stringify(list));
  },
);
