import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { FIRST_METHOD } from '../support/capture.mjs';
import { createCgroup, needsCgroup } from '../support/cgroup.mjs';
import { eventually } from '../support/process.mjs';
import { snapshotsOf, targetWhen, watchOne } from '../support/watched.mjs';

const MIB = 2 ** 20;

async function snapshotNumber(daemon, id, number) {
  await targetWhen(daemon, id, (target) => target.snapshot_count >= number);
  return (await snapshotsOf(daemon, id))[number - 1];
}

const WITH_CGROUP = await needsCgroup();

describe('triggers', { concurrency: true }, () => {
  test('a leak that runs into the GC hard limit leaves a snapshot that names it', async (t) => {
    const env = { DOTNET_GCHeapHardLimit: (128 * MIB).toString(16) };
    const { program, daemon, id } = await watchOne(t, {}, { env });
    await daemon.snapshot(id);
    const limited = await eventually(async () => {
      await program.ask('collect');
      return [await daemon.get(`/targets/${id}`)].find((target) => target.limit_kind === 'gc');
    });
    assert.equal(limited.limit_bytes, 128 * MIB);

    // Large arrays cause only background GCs, ever more rarely, and those do not tell what is committed.
    await program.ask('seep 72');
    const early = await snapshotNumber(daemon, id, 2);
    assert.equal(early.cause, 'limit');
    assert.match(early.cause_detail, /Use reached (about )?[56]\d% of the 128 MiB limit/);
    await targetWhen(daemon, id, (target) => target.limit_used_bytes >= 62 * MIB);
    await program.ask('seep 44');
    const late = await snapshotNumber(daemon, id, 3);
    assert.match(late.cause_detail, /Use reached (about )?(8[5-9]|9\d)%/);

    await assert.rejects(program.ask('grow 100'), /Out ?of ?memory/i);
    const ended = await targetWhen(daemon, id, (target) => target.exit);
    assert.equal(ended.snapshot_count, 3);
    const [first, ...rest] = (await daemon.get(`/targets/${id}/snapshots/latest/findings`)).items;
    assert.match(first.title, /Watched\.Program\.hoard/);
    assert.match(rest.find(({ kind }) => kind === 'near_limit').title, /GC's hard limit of 128 MiB/);
    assert.equal((await daemon.get(`/targets/${id}`)).worst_finding.title, first.title);
  });

  test('a leak that is killed in its container leaves snapshots and a record of the kill', WITH_CGROUP, async (t) => {
    const cgroup = createCgroup(400 * MIB);
    const env = { DOTNET_GCHeapHardLimit: (4096 * MIB).toString(16) };
    // ThreadSanitizer makes this copy overrun the default budget.
    const args = process.env.HEAPWATCH_RACE_LOG ? ['--trigger-max-pause', '60s'] : [];
    const { program, daemon, id } = await watchOne(t, { args }, { env, wrapper: cgroup.wrapper });
    t.after(cgroup.remove);
    await program.ask('grow 200');
    const early = await snapshotNumber(daemon, id, 1);
    assert.deepEqual([early.cause, early.capture.method], ['limit', FIRST_METHOD]);
    await program.ask('grow 140');
    const late = await snapshotNumber(daemon, id, 2);
    assert.match(late.cause_detail, /of the 400 MiB limit/);
    assert.equal(late.capture.method, FIRST_METHOD === 'precopy' ? 'precopy' : 'copy');

    await assert.rejects(program.ask('grow 2000'));
    assert.equal((await targetWhen(daemon, id, (target) => target.exit)).exit.reason, 'oom_kill');
    const [first] = (await daemon.get(`/targets/${id}/snapshots/latest/findings`)).items;
    assert.match(first.title, /Watched\.Program\.hoard/);
  });

  test('a size fires once, and growth counts from the last snapshot', async (t) => {
    const args = ['--trigger-size', '55MB', '--trigger-growth', '200%', '--trigger-limit', 'off'];
    const { program, daemon, id } = await watchOne(t, { args });
    await program.ask('grow 30');
    const size = await snapshotNumber(daemon, id, 1);
    assert.equal(size.cause, 'size');
    await program.ask('grow 160');
    const growth = await snapshotNumber(daemon, id, 2);
    assert.equal(growth.cause, 'growth');
    assert.match(growth.cause_detail, /grew from .* to /);
  });
});
