// The `unmanaged` recording, from its start to the call stacks.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { Child, ROOT, eventually, scratchDirectory } from '../support/process.mjs';
import { RUNTIMES, dotnetRoot, nativePath, startTarget, targetCommand } from '../support/target.mjs';

const IS_ROOT = process.getuid() === 0;
const OWN_MOUNTS = ['unshare', ...(IS_ROOT ? [] : ['--map-root-user']), '--mount'];
const isLoaded = (pid) => readFileSync(`/proc/${pid}/maps`, 'utf8').includes('libheapwatch-tracker');
const interop = (options) => startTarget('Interop', { args: [nativePath('')], ...options });

async function watch(t, target) {
  t.after(() => target.stop());
  await target.readLine();
  const daemon = await startDaemon({ pids: [target.pid] });
  t.after(() => daemon.stop());
  return { daemon, recording: `/targets/${target.pid}/recordings/unmanaged` };
}

async function rows(daemon, pid, query = '') {
  const snapshot = await daemon.snapshot(pid);
  const list = await daemon.get(`/snapshots/${snapshot.id}/unmanaged${query}`);
  return { snapshot, list, row: (name) => list.items.find((row) => row.name === name) };
}

for (const runtime of RUNTIMES) {
  test(`names the leaking library and its managed caller on .NET ${runtime}`, async (t) => {
    const temporary = scratchDirectory();
    const target = interop({ runtime, env: { TMPDIR: temporary } });
    const { daemon, recording } = await watch(t, target);
    // Each of these 8-byte blocks takes a chunk of 32.
    const early = Number(await target.ask('call libleak_c.so leak_c_small 1000000'));
    const unrecorded = await rows(daemon, target.pid);
    assert.deepEqual([unrecorded.list.recording, unrecorded.list.total, isLoaded(target.pid)], [false, 0, false]);
    assert.equal(unrecorded.list.totals.bytes, null);

    await daemon.put(recording);
    assert.ok(!readdirSync(temporary).some((name) => name.includes('tracker')));
    const baseline = await rows(daemon, target.pid, `?baseline=${unrecorded.snapshot.id}`);
    assert.ok(baseline.list.items.every((row) => row.change.bytes === null));
    const before = baseline.row('Allocated before profiling started').bytes;
    assert.ok(before > 4 * early && before < 6 * early, `${before} bytes, of which ${early} are known`);

    const c = Number(await target.ask('leak-c 200'));
    const cxx = Number(await target.ask('call libleak_cxx.so leak_cxx 50'));
    const managed = Number(await target.ask('hglobal 300'));
    const { snapshot, row } = await rows(daemon, target.pid, `?baseline=${baseline.snapshot.id}`);
    assert.deepEqual([row('libleak_c.so').path, row('libleak_c.so').change.bytes], [nativePath('libleak_c.so'), c]);
    assert.equal(row('libleak_cxx.so').bytes, cxx);
    assert.equal(row('Allocated by managed code').change.bytes, managed);
    assert.equal(row('Allocated before profiling started').change.bytes, 0);

    const stacks = async (name) =>
      (await daemon.get(`/snapshots/${snapshot.id}/unmanaged/${row(name).id}/stacks`)).items;
    const leaks = await stacks('libleak_c.so');
    assert.ok(leaks.length >= 11, 'one for each allocator that it calls');
    for (const stack of leaks) {
      assert.deepEqual([stack.frames[0].function, stack.frames[0].module], ['leak_c', 'libleak_c.so']);
      assert.match(stack.stack, /Interop\.Program\.LeakThroughC/);
    }
    assert.match((await stacks('libleak_cxx.so'))[0].stack, /leaky::leak_once < leak_cxx/);
    assert.equal((await stacks('Allocated by managed code'))[0].managed_caller, 'Interop.Program.LeakHGlobal');

    const regions = (query) => daemon.get(`/snapshots/${snapshot.id}/regions?filter=Profiler-Heap${query}`);
    assert.equal((await regions('')).total, 0);
    assert.ok((await regions('&show_profiler_heap=true')).totals.resident_bytes > 0);
    await daemon.delete(recording);
    assert.equal((await rows(daemon, target.pid)).list.recording, false);
  });
}

test('a stack of many small blocks has their size, beside one large block and in a burst', async (t) => {
  const target = interop();
  const { daemon, recording } = await watch(t, target);
  await daemon.put(recording);
  const leak = async (call) => Number(await target.ask(`call libleak_c.so ${call}`));
  const stacks = async () => {
    const { snapshot, row } = await rows(daemon, target.pid);
    const list = await daemon.get(`/snapshots/${snapshot.id}/unmanaged/${row('libleak_c.so').id}/stacks`);
    assert.deepEqual(list.notes, []);
    return list.items.map(({ frames, bytes, blocks, estimated }) => [frames[0].function, bytes, blocks, estimated]);
  };
  const large = ['leak_c_single', await leak(`leak_c_single ${4 << 20}`), 1, false];
  const medium = await leak('leak_c_medium 1100 10000');
  assert.deepEqual(await stacks(), [['leak_c_medium', medium, 1100, true], large]);

  // Far more in a moment than the tracker takes stacks for. Their pages are never touched.
  const burst = await leak('leak_c_medium 4000 100000');
  const [[name, bytes], second] = await stacks();
  assert.deepEqual([name, second], ['leak_c_medium', large]);
  assert.ok(Math.abs(bytes - medium - burst) <= 0.01 * burst, `${bytes} bytes of ${medium + burst}`);
});

test('a library that mold linked is counted like any other', async (t) => {
  const target = interop();
  const { daemon, recording } = await watch(t, target);
  await daemon.put(recording);
  const leaked = Number(await target.ask('call libleak_c_mold.so leak_c 20'));
  assert.equal((await rows(daemon, target.pid)).row('libleak_c_mold.so').bytes, leaked);
});

test('what was allocated before the recording falls once much of it is freed', async (t) => {
  const target = interop();
  const { daemon, recording } = await watch(t, target);
  const hoard = Number(await target.ask(`call libleak_c.so leak_c_hoard ${200 << 20}`));
  await daemon.put(recording);
  const before = async () => (await rows(daemon, target.pid)).row('Allocated before profiling started').bytes;
  const held = await before();
  await target.ask('call libleak_c.so leak_c_release');
  const freed = held - (await before());
  assert.ok(Math.abs(freed - hoard) < 0.01 * hoard, `it fell by ${freed}, and ${hoard} bytes were freed`);
});

test('the target runs on when heapwatch is killed, and the next daemon takes the recording over', async (t) => {
  const target = interop();
  const { daemon, recording } = await watch(t, target);
  await daemon.put(recording);
  await daemon.stop('SIGKILL');
  const leaked = Number(await target.ask('leak-c 10'));
  const next = await startDaemon({ pids: [target.pid] });
  t.after(() => next.stop());
  await next.put(recording);
  assert.equal((await rows(next, target.pid)).row('libleak_c.so').bytes, leaked);
});

test('reaches a target that has its own mounts and user', async (t) => {
  const root = scratchDirectory();
  const script = `mount -t tmpfs -o mode=1777 tmpfs "$0" && mkdir "$0/dotnet" "$0/targets" &&
    mount --bind "$1" "$0/dotnet" && mount --bind "$2" "$0/targets" && mount --rbind "$0" /tmp && cd / &&
    exec ${IS_ROOT ? 'setpriv --reuid=54321 --regid=54321 --clear-groups' : ''} \
      /tmp/dotnet/dotnet /tmp/targets/Interop/Interop.dll /tmp/targets/native`;
  const command = [...OWN_MOUNTS, 'sh', '-c', script, root, realpathSync(dotnetRoot()), join(ROOT, 'build/targets')];
  const target = new Child(command, { env: { TMPDIR: '/tmp' } });
  const { daemon, recording } = await watch(t, target);
  await daemon.put(recording);
  const leaked = Number(await target.ask('leak-c 10'));
  const { snapshot, row } = await rows(daemon, target.pid);
  assert.deepEqual([row('libleak_c.so').path, row('libleak_c.so').bytes], ['/tmp/targets/native/libleak_c.so', leaked]);
  const { items } = await daemon.get(`/snapshots/${snapshot.id}/unmanaged/${row('libleak_c.so').id}/stacks`);
  assert.equal(items[0].frames[0].function, 'leak_c');
});

const NOWHERE = `for d in /tmp /var/tmp /dev/shm /run; do mount --rbind $d $d && mount -o remount,bind,ro $d; done &&
  mount -t tmpfs -o noexec tmpfs "$TMPDIR" && exec "$@"`;

for (const [what, options, reason] of [
  ['diagnostics off', { env: { DOTNET_EnableDiagnostics: '0' } }, /diagnostics/i],
  ['profilers off', { env: { DOTNET_EnableDiagnostics_Profiler: '0' } }, /DOTNET_EnableDiagnostics_Profiler=0/],
  ['nowhere for the library', { wrapper: [...OWN_MOUNTS, 'sh', '-c', NOWHERE, 'sh'] }, /nowhere to put.*noexec/],
]) {
  test(`a target with ${what} gets the reason, and still a snapshot`, async (t) => {
    const target = interop(options);
    const { daemon, recording } = await watch(t, target);
    const { status, body } = await daemon.request('PUT', recording);
    assert.ok(status >= 400);
    assert.match(body.detail, reason);
    assert.equal(isLoaded(target.pid), false);
    assert.ok((await daemon.snapshot(target.pid)).live_bytes > 0);
  });
}

test('heapwatch run preloads it into a .NET program, where it can stop and start again', async (t) => {
  const program = targetCommand('Interop', { args: [nativePath('')] });
  const daemon = await startDaemon({ program, args: ['--record', 'unmanaged'] });
  t.after(() => daemon.stop());
  const { pid } = await daemon.target('Interop');
  const recording = `/targets/${pid}/recordings/unmanaged`;
  const leak = async (rounds) => {
    let line = await daemon.ask(`leak-c ${rounds}`);
    while (!/^\d+$/.test(line)) line = await daemon.readLine();
    return Number(line);
  };
  await eventually(async () => (await daemon.get(recording)).state === 'running');
  const first = await leak(20);
  const { row } = await rows(daemon, pid);
  assert.equal(row('libleak_c.so').bytes, first);
  assert.ok(row('libcoreclr.so').bytes > row('Allocated before profiling started').bytes);

  await daemon.delete(recording);
  await daemon.put(recording);
  const second = await leak(3);
  assert.equal((await rows(daemon, pid)).row('libleak_c.so').bytes, second);
});

test('heapwatch run preloads it into a native program', async (t) => {
  const daemon = await startDaemon({ program: [nativePath('native_host')], args: ['--record', 'unmanaged,identity'] });
  t.after(() => daemon.stop());
  await daemon.waitFor(/^ready$/m);
  daemon.process.stdin.write('call libleak_c.so leak_c 10\n');
  const leaked = Number((await daemon.waitFor(/^(\d+)$/m))[1]);
  const { pid } = await daemon.target('native_host');
  await eventually(async () => (await daemon.get(`/targets/${pid}/recordings/unmanaged`)).state === 'running');
  assert.equal((await rows(daemon, pid)).row('libleak_c.so').bytes, leaked);

  const automatic = `/targets/${pid}/recordings/identity`;
  assert.match(await eventually(async () => (await daemon.get(automatic)).reason), /^it is not a \.NET process/);
  assert.match((await daemon.request('PUT', automatic)).body.detail, /not a \.NET process\. Its regions/);

  const recording = `/targets/${pid}/recordings/unmanaged`;
  await daemon.delete(recording);
  daemon.process.stdin.write('call libleak_c.so leak_c 1\n');
  await daemon.waitFor(/^\d+\n[^]*^\d+$/m);
  assert.match(
    (await daemon.request('PUT', recording)).body.detail,
    /not \.NET can be recorded only once.*heapwatch run/,
  );
  const identity = await daemon.request('PUT', `/targets/${pid}/recordings/identity`);
  assert.match(identity.body.detail, /not a \.NET|no \.NET/);
  assert.doesNotMatch(daemon.stderr, /DOTNET_/);
});
