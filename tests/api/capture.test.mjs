// Captures of real runtimes: exact however busy, harmless, and plain about what they lack.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import {
  STOPPING_METHODS,
  assertExact,
  assertUnharmed,
  childrenOf,
  descendantsOf,
  heapPart,
  startKnownHeap,
  threadsOf,
} from '../support/capture.mjs';
import { createCgroup, needsCgroup } from '../support/cgroup.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { OWN_PID_NAMESPACE, eventually, run } from '../support/process.mjs';
import { NEEDS_ROOT, asUser, assertExactSnapshot, own, startContainer } from '../support/reach.mjs';
import { RUNTIMES, nativePath } from '../support/target.mjs';

async function watch(t, options, args = []) {
  const target = await startKnownHeap(options);
  t.after(() => target.stop());
  const pid = options?.wrapper?.includes('--fork') ? childrenOf(target.pid)[0].pid : target.pid;
  const daemon = await startDaemon({ pids: [pid], args });
  t.after(() => daemon.stop());
  await daemon.target(pid);
  return { target, daemon, pid };
}

function assertLacksHeap(snapshot, reason) {
  assert.equal(snapshot.capture.complete, false);
  assert.equal(heapPart(snapshot).state, 'missing');
  assert.match(heapPart(snapshot).reason, reason);
  assert.equal(snapshot.live_objects, null);
  assert.ok(snapshot.memory.resident_bytes > 0);
}

test('100 captures of a busy target are all exact, and leave no zombie', async (t) => {
  const collectors = [{}, { DOTNET_gcServer: '1' }];
  const flavours = RUNTIMES.flatMap((runtime) => collectors.map((env) => ({ runtime, env })));
  for (const flavour of flavours) {
    await t.test(JSON.stringify(flavour), async (each) => {
      const env = { ...flavour.env, DOTNET_GCgen0size: '400000' };
      const args = ['objects=4000', 'busy=1', 'background_gc_ms=150'];
      const { target, daemon, pid } = await watch(each, { ...flavour, env, args });
      for (let i = 0; i < 100 / flavours.length; i++) {
        const method = STOPPING_METHODS[(i % 5) % STOPPING_METHODS.length];
        const snapshot = await daemon.snapshot(pid, { method });
        await assertExact(daemon, snapshot, target);
        assert.equal(snapshot.capture.method, method);
        assert.ok(snapshot.capture.pause_ms > 0);
      }
      await assertUnharmed(target);
    });
  }
});

test('a capture that cannot have the heap says why', async (t) => {
  const { target, daemon, pid } = await watch(t);

  const refused = await daemon.snapshot(pid, { max_pause_ms: 1 });
  assertLacksHeap(refused, /would pause it for about .* budget is 1 ms.*"max_pause_ms": \d+/);
  assert.equal(refused.capture.pause_ms, 0);

  process.kill(pid, 'SIGSTOP');
  const state = () => childrenOf(process.pid).find((child) => child.pid === pid).state;
  await eventually(() => state() === 'T');
  assertLacksHeap(await daemon.snapshot(pid), /is stopped/);
  assert.equal(state(), 'T');
  process.kill(pid, 'SIGCONT');

  await assertExact(daemon, await daemon.snapshot(pid), target);
  await assertUnharmed(target);
});

test('--observe-only stops nothing, whatever is asked', async (t) => {
  const { daemon, pid } = await watch(t, {}, ['--observe-only']);
  const snapshot = await daemon.snapshot(pid, { method: 'fork' });
  assertLacksHeap(snapshot, /--observe-only/);
  assert.equal(snapshot.capture.pause_ms, 0);
});

test('a seccomp filter that forbids precopy decides between fork and copy', async (t) => {
  const own = readFileSync('/proc/self/status', 'utf8');
  const hasSysAdmin = (BigInt(`0x${own.match(/CapEff:\s+(\w+)/)[1]}`) >> 21n) & 1n;
  const canReadFilters = hasSysAdmin && /Seccomp:\s+0/.test(own);
  for (const policy of ['container', 'kill_clone']) {
    const { target, daemon, pid } = await watch(t, { wrapper: [nativePath('sandboxed'), policy] });
    const snapshot = await daemon.snapshot(pid);
    await assertExact(daemon, snapshot, target);
    const forks = canReadFilters && policy === 'container';
    assert.equal(snapshot.capture.method, forks ? 'fork' : 'copy');
    assert.match(snapshot.capture.method_reason, /`precopy` cannot be used/);
    if (!forks) {
      assert.match(snapshot.capture.method_reason, /`fork` cannot be used[^.]*seccomp filter/);
      assertLacksHeap(await daemon.snapshot(pid, { method: 'fork' }), /seccomp filter/);
    }
    await assertUnharmed(target);
  }
});

test("fork takes none of the last tasks that a target's user may have", NEEDS_ROOT, async (t) => {
  const user = asUser(50_000 + (process.pid % 10_000));
  const target = own(t, await startContainer({ inside: user }));
  const pid = target.hostPid;
  const daemon = own(t, await startDaemon({ pids: [pid] }));
  const forkWithSpare = async (tasks) => {
    const limit = `--nproc=${threadsOf(pid).length + tasks}:`;
    assert.equal((await run([...user, 'prlimit', '--pid', pid, limit])).code, 0);
    return daemon.snapshot(pid, { method: 'fork' });
  };
  await assertExactSnapshot(daemon, target, pid);
  assert.ok((await forkWithSpare(30)).capture.complete);
  assertLacksHeap(await forkWithSpare(4), /RLIMIT_NPROC/);
  await assertExactSnapshot(daemon, target, pid);
});

test('nor of those that its cgroup may have', await needsCgroup('pids'), async (t) => {
  const cgroup = createCgroup(1000, 'pids');
  const { target, daemon, pid } = await watch(t, {
    wrapper: [...cgroup.wrapper, nativePath('sandboxed'), 'container'],
  });
  t.after(() => cgroup.remove());
  assert.equal((await daemon.snapshot(pid)).capture.method, 'fork');
  cgroup.setLimit(threadsOf(pid).length + 4);
  const snapshot = await daemon.snapshot(pid);
  await assertExact(daemon, snapshot, target);
  assert.equal(snapshot.capture.method, 'copy');
  assert.match(snapshot.capture.method_reason, /cgroup is near its limit on the number of tasks/);
});

test('without ptrace, the runtime walks its own heap', async (t) => {
  const target = await startKnownHeap();
  t.after(() => target.stop());
  const captureUnder = async (wrapper) => {
    const daemon = await startDaemon({ pids: [target.pid], wrapper });
    t.after(() => daemon.stop());
    await daemon.target(target.pid);
    const snapshot = await daemon.snapshot(target.pid);
    assert.equal(snapshot.capture.method, 'events', JSON.stringify(snapshot.capture));
    const { items } = await daemon.get(`/snapshots/${snapshot.id}/types?filter=Known.Order`);
    assert.equal(items.find(({ name }) => name === 'Known.Order').count, target.counts['Known.Order']);
    return snapshot;
  };
  assert.match((await captureUnder([nativePath('sandboxed'), 'deny_ptrace'])).capture.method_reason, /not permitted/);

  await t.test('nor its memory, as under Yama', { skip: process.getuid() !== 0 && 'needs root' }, async () => {
    const hide = 'mount --bind /dev/null "$0" && mount -o remount,bind,nodev "$0" && exec "$@"';
    const snapshot = await captureUnder(['unshare', '--mount', 'sh', '-c', hide, `/proc/${target.pid}/mem`]);
    assert.equal(snapshot.capture.parts.find(({ name }) => name === 'regions').state, 'missing');
  });
});

test('a target that is pid 1 is exact, and can exit while its image lives', async (t) => {
  const { target, daemon, pid } = await watch(t, { wrapper: OWN_PID_NAMESPACE, args: ['objects=1000000'] });
  for (const method of STOPPING_METHODS) await assertExact(daemon, await daemon.snapshot(pid, { method }), target);
  await assertUnharmed(target, pid);

  // The walker is held, so that the capture cannot end first.
  const answer = await eventually(async () => {
    let pending = true;
    const body = { method: 'fork', max_pause_ms: 10_000 };
    const response = daemon.request('POST', `/targets/${pid}/snapshots`, { body }).finally(() => (pending = false));
    await eventually(() => !pending || childrenOf(pid).length, { interval: 1 });
    const walker = descendantsOf(daemon.pid).find(({ name }) => name.endsWith('walke'));
    if (!walker) return response.then(() => null);
    process.kill(walker.pid, 'SIGSTOP');
    if (!childrenOf(pid).length) return response.then(() => null);
    target.process.stdin.write('exit\n');
    return response;
  });
  assert.deepEqual(await target.exited, { code: 0, signal: null });
  assert.equal(answer.status, 410);
  assert.match(answer.body.detail, /ended during the capture/);
  assert.equal((await daemon.get(`/targets`)).total, 1);
});
