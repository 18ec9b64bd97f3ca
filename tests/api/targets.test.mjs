// Adding, naming, scheduling and forgetting targets.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { OWN_PID_NAMESPACE, eventually } from '../support/process.mjs';
import { targetCommand } from '../support/target.mjs';
import { assertProblem, startSleeper, watch } from './helpers.mjs';

const [one, other] = [startSleeper(), startSleeper()];
const daemon = await watch([one]);

test('a target is added once, and a name that two have lists both', async () => {
  assert.equal((await daemon.get('/targets/sleep')).pid, one.pid);
  const created = await daemon.request('POST', '/targets', { body: { pid: other.pid } });
  const again = await daemon.request('POST', '/targets', { body: { pid: other.pid } });
  assert.deepEqual([created.status, again.status, again.body.id], [201, 200, created.body.id]);
  assert.equal(created.headers.get('location'), `../../api/v1/targets/${created.body.id}`);

  const ambiguous = await daemon.request('GET', '/targets/sleep/snapshots');
  assertProblem(ambiguous, 409, 'conflict', /sleep/);
  assert.deepEqual(new Set(ambiguous.body.matches.map(({ pid }) => pid)), new Set([one.pid, other.pid]));
  assert.equal((await daemon.get('/targets?sort=-pid&limit=1')).items[0].pid, Math.max(one.pid, other.pid));
});

test('a schedule set through the API takes snapshots until it is ended', async () => {
  const path = `/targets/${one.pid}`;
  assert.equal((await daemon.patch(path, { interval_seconds: 1 })).schedule.interval_seconds, 1);
  const latest = await eventually(() => daemon.get(`${path}/snapshots/latest`));
  assert.equal(latest.cause, 'scheduled');
  const { schedule } = await daemon.patch(path, { suspended: true });
  assert.deepEqual([schedule.suspended, schedule.interval_seconds], [true, 1]);
  assert.equal((await daemon.patch(path, { interval_seconds: null })).schedule.interval_seconds, null);
});

test("a target's history outlives it, until it is deleted", async () => {
  const { id } = await daemon.get(`/targets/${other.pid}`);
  const snapshot = await daemon.snapshot(id);
  assert.equal((await daemon.request('GET', `/targets/${one.pid}/snapshots/${snapshot.id}`)).status, 404);
  await other.stop();

  const ended = await eventually(async () => (await daemon.get('/targets?state=ended')).items[0]);
  assert.deepEqual([ended.id, ended.resident_bytes, ended.latest_snapshot.id], [id, null, snapshot.id]);
  assert.ok(ended.exit.reason && ended.ended_at);
  assertProblem(await daemon.request('POST', `/targets/${id}/snapshots`), 410, 'gone', /ended/);

  await daemon.delete(`/targets/${id}`);
  assert.equal((await daemon.request('GET', `/snapshots/${snapshot.id}`)).status, 404);
});

test('the process list names .NET programs and their targets', async (t) => {
  const program = targetCommand('KnownHeap', { args: ['objects=400'] });
  const host = await startDaemon({ program, wrapper: OWN_PID_NAMESPACE });
  t.after(() => host.stop('SIGKILL'));
  const target = await host.target('KnownHeap');
  const { items } = await host.get('/processes');
  assert.deepEqual(
    items.map(({ pid, name, target, runtime }) => ({ pid, name, target, runtime })),
    [{ pid: target.pid, name: 'KnownHeap', target: target.id, runtime: target.runtime }],
  );
});
