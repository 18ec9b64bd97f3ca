// Which processes become targets, what is sampled and scheduled, and what is kept.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { eventually, scratchDirectory } from '../support/process.mjs';
import {
  WATCHED_COMMAND,
  during,
  snapshotsOf,
  spawnWatched,
  startWatched,
  startWithShell,
  targetWhen,
  watchOne,
} from '../support/watched.mjs';

const MIB = 2 ** 20;

describe('watching', { concurrency: 4 }, () => {
  test('with no selector, a .NET process is watched once it is ten seconds old, unless it opts out', async (t) => {
    const daemon = await startWithShell(t);
    await spawnWatched(daemon, 'HEAPWATCH_IGNORE=1');
    const before = Date.now();
    const pid = await spawnWatched(daemon);
    const target = await daemon.target(pid);
    assert.ok(Date.now() - before >= 9900);
    assert.equal(target.name, 'Watched');
    assert.deepEqual(
      (await daemon.get('/targets')).items.map((each) => each.pid),
      [pid],
    );
  });

  test('a name selects its runs, which link to each other and say how they ended', async (t) => {
    const daemon = await startWithShell(t, { args: ['--name', 'watch*'] });
    const first = await daemon.target(await spawnWatched(daemon));
    const snapshot = await daemon.snapshot(first.id);
    await daemon.ask(`kill -9 ${first.pid}; echo`);
    const second = await daemon.target(await spawnWatched(daemon));

    const ended = await targetWhen(daemon, first.id, (target) => target.next_run);
    assert.deepEqual([ended.state, ended.next_run, ended.latest_snapshot.id], ['ended', second.id, snapshot.id]);
    assert.equal((await daemon.get(`/targets/${second.id}`)).previous_run, first.id);
    assert.ok((await daemon.get(`/targets/${first.id}/timeline`)).samples.length > 0);
    const refused = await daemon.request('POST', `/targets/${first.id}/snapshots`);
    assert.match(refused.body.detail, /has ended/);

    const third = await daemon.target(await spawnWatched(daemon));
    assert.equal(third.previous_run, null);
    const ambiguous = await daemon.request('GET', '/targets/Watched');
    assert.equal(ambiguous.status, 409);
    assert.ok(ambiguous.body.detail.includes(second.id) && ambiguous.body.detail.includes(third.id));

    await daemon.delete(`/targets/${second.id}`);
    await daemon.target(await spawnWatched(daemon)); // so a scan has run since
    assert.equal((await daemon.request('GET', `/targets/${second.pid}`)).status, 404);
  });

  test('run follows a wrapper to the program beneath it, and reports its exit', async (t) => {
    const daemon = during(t, await startDaemon({ program: ['sh', '-c', `${WATCHED_COMMAND}; true`] }));
    const target = await daemon.target('Watched');
    daemon.process.stdin.write('exit 7\n');
    const { exit } = await targetWhen(daemon, target.id, (each) => each.exit);
    // Only a kernel that keeps the status for a pidfd tells it to anyone but the parent.
    if (exit.reason !== 'unknown') assert.deepEqual([exit.reason, exit.status], ['exited', 7]);
    assert.equal((await daemon.get('/targets')).total, 1);
  });

  test('the timeline shows growth and GCs', async (t) => {
    const { program, daemon, id } = await watchOne(t);
    const start = (await daemon.get(`/targets/${id}/timeline`)).samples[0];
    await program.ask('grow 40');
    const { samples, gcs } = await eventually(async () => {
      await program.ask('collect');
      const timeline = await daemon.get(`/targets/${id}/timeline`);
      return timeline.samples.at(-1).loh_bytes >= 40 * MIB && timeline;
    });
    assert.equal(start.loh_bytes, null);
    assert.ok(samples.at(-1).loh_bytes < 41 * MIB);
    assert.ok(samples.at(-1).resident_bytes >= start.resident_bytes + 40 * MIB);
    assert.ok(gcs.some((gc) => gc.generation === 2 && gc.pause_ms > 0));
  });

  test('a schedule can be set for a name, changed, and survives a restart with the history', async (t) => {
    const config = join(scratchDirectory(), 'heapwatch.conf');
    writeFileSync(config, '[target Watch*]\ninterval = 1s\nmax-pause = 10s\n');
    const { program, daemon, id } = await watchOne(t, { interval: null, args: ['--config', config] });
    await targetWhen(daemon, id, (target) => target.snapshot_count >= 2);
    assert.equal((await daemon.patch(`/targets/${id}`, { interval_seconds: 3600 })).schedule.interval_seconds, 3600);
    await daemon.snapshot(id, { name: 'acknowledged' });
    const before = await snapshotsOf(daemon, id);
    assert.deepEqual([before[0].cause, before.at(-1).cause], ['scheduled', 'manual']);
    await daemon.stop('SIGKILL');

    const { stateDir } = daemon;
    const again = await eventually(async () => during(t, await startDaemon({ pids: [program.pid], stateDir })));
    const target = await again.target(program.pid);
    assert.deepEqual([target.id, target.schedule.interval_seconds], [id, 3600]);
    assert.deepEqual(
      (await snapshotsOf(again, id)).map((each) => each.id),
      before.map((each) => each.id),
    );
    assert.equal((await again.snapshot(id)).number, before.length + 1);
    await again.stop();

    await program.stop();
    const other = await startWatched(t);
    const third = during(t, await startDaemon({ pids: [other.pid], stateDir }));
    assert.equal((await third.get(`/targets/${id}`)).exit.reason, 'unobserved');
    assert.equal((await third.target(other.pid)).previous_run, id);
  });

  test('concurrent snapshots take turns, and concurrent Force GCs merge', async (t) => {
    const { program, daemon, id } = await watchOne(t);
    const later = { headers: { prefer: 'respond-async' } };
    const snapshots = await Promise.all([1, 2, 3].map(() => daemon.snapshot(id)));
    assert.deepEqual(snapshots.map((each) => each.number).sort(), [1, 2, 3]);
    assert.ok(snapshots.every((each) => each.capture.complete));

    // A stopped process cannot answer, so the first Force GC is still unfinished when the second is asked for.
    program.process.kill('SIGSTOP');
    const first = await daemon.request('POST', `/targets/${id}/gc`, later);
    const second = await daemon.request('POST', `/targets/${id}/gc`, later);
    program.process.kill('SIGCONT');
    assert.equal(first.body.id, second.body.id);
    await eventually(async () => (await daemon.get(`/jobs/${first.body.id}`)).state === 'done');
    assert.match(daemon.stderr, /forcing a GC in Watched .*127\.0\.0\.1/);
    assert.match(daemon.stderr, /snapshot #1 of Watched .*127\.0\.0\.1/);
  });

  test('an observed process is never stopped', async (t) => {
    const { daemon, id } = await watchOne(t, { args: ['--observe-only'] });
    const snapshot = await daemon.snapshot(id);
    assert.deepEqual([snapshot.live_bytes, snapshot.capture.pause_ms], [null, 0]);
    for (const [method, path] of [
      ['POST', 'gc'],
      ['POST', 'leak-hunt'],
      ['PUT', 'recordings/identity'],
    ])
      assert.match((await daemon.request(method, `/targets/${id}/${path}`)).body.detail, /observe/);
  });
});
