// Targets in containers and under other users, and daemons with fewer rights than root's.
import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { FIRST_METHOD } from '../support/capture.mjs';
import { createCgroup, needsCgroup } from '../support/cgroup.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { Child, ROOT, eventually, run, scratchDirectory } from '../support/process.mjs';
import * as reach from '../support/reach.mjs';
import { dotnetRoot, targetCommand } from '../support/target.mjs';

const { NEEDS_ROOT, asUser, assertExactSnapshot, capabilitiesOf, own, startContainer, startSmallHeap } = reach;
const CONTAINER_ID = `${process.pid}`.padStart(64, 'c0ffee');
const POD_UID = '9c1d1f6e-3b0a-4c55-8d2e-7f1a2b3c4d5e';
const DOCKER_DEFAULTS = `chown dac_override fowner fsetid kill setgid setuid setpcap net_bind_service net_raw
  sys_chroot mknod audit_write setfcap`.split(/\s+/);

function writeFile(directory, path, text = '') {
  mkdirSync(join(directory, path, '..'), { recursive: true });
  writeFileSync(join(directory, path), text);
  return join(directory, path);
}

/** Force GC, the `events` method, and the recordings. The times in events are the target's own. */
async function assertRecords(daemon, target) {
  const home = `/targets/${target.hostPid}`;
  await assertExactSnapshot(daemon, target, target.hostPid, { method: 'events' });
  const kinds = ['identity', 'allocations', ...(process.arch === 'x64' ? ['unmanaged'] : [])];
  for (const kind of kinds) await daemon.put(`${home}/recordings/${kind}`);
  const baseline = await daemon.snapshot(target.hostPid);
  await target.ask('drop');
  await target.ask('add 100000');
  assert.ok((await daemon.post(`${home}/gc`)).collections >= 1);
  const { id } = await daemon.snapshot(target.hostPid);
  const { items } = await daemon.get(`/snapshots/${id}/types?filter=Known.Added&baseline=${baseline.id}`);
  const added = items.find(({ name }) => name === 'Known.Added');
  assert.deepEqual([added.change.created, added.change.deleted], [100_000, 123]);
  const { items: sites } = await daemon.get(`/snapshots/${id}/types/${added.id}/allocations`);
  assert.match(sites.map((site) => site.source_file).join(), /KnownHeap\/\w+\.cs/);
  assert.equal((await daemon.get(`/snapshots/${id}/unmanaged`)).recording, kinds.includes('unmanaged'));
  const { gcs } = await eventually(async () => [await daemon.get(`${home}/timeline`)].find(({ gcs }) => gcs.length));
  for (const { at } of gcs) assert.ok(Math.abs(Date.now() - Date.parse(at)) < 3_600_000, at);
}

test('two containers, each pid 1 with a read-only root, are reached from the host', NEEDS_ROOT, async (t) => {
  const targets = await Promise.all([
    startContainer({ inside: asUser(1654), namespaces: ['--time', '--monotonic=86400', '--boottime=86400'] }),
    startContainer({ inside: [...asUser(2000), 'unshare', '--user', '--map-root-user'] }),
  ]);
  own(t, ...targets);
  const daemon = own(t, await startDaemon({ pids: targets.map(({ hostPid }) => hostPid) }));
  for (const target of targets) {
    assert.match(readFileSync(`/proc/${target.hostPid}/status`, 'utf8'), /^NSpid:.*\t1$/m);
    const snapshot = await assertExactSnapshot(daemon, target, target.hostPid);
    assert.equal(snapshot.capture.method, FIRST_METHOD);
    await assertRecords(daemon, target);

    const { name, started_at } = await daemon.target(target.hostPid);
    assert.equal(name, 'KnownHeap');
    assert.ok(Math.abs(Date.now() - Date.parse(started_at)) < 3_600_000, 'not shifted by its time namespace');
  }
});

test('a pod is named from its mounts, and the list searches that', NEEDS_ROOT, async (t) => {
  const kubelet = scratchDirectory();
  const files = [
    `${writeFile(kubelet, `pods/${POD_UID}/etc-hosts`)} /etc/hosts`,
    `${writeFile(kubelet, 'namespace', 'checkout')} /var/run/secrets/kubernetes.io/serviceaccount/namespace`,
  ];
  const target = own(t, await startContainer({ env: { CONTAINER_FILES: files.join('\n'), HOSTNAME: 'orders-7d9' } }));
  const daemon = own(t, await startDaemon({ pids: [target.hostPid] }));
  const { container } = await daemon.target(target.hostPid);
  assert.deepEqual([container.pod, container.namespace], ['orders-7d9', 'checkout']);
  assert.equal((await daemon.get('/targets?filter=ORDERS-7')).total, 1);
  assert.equal((await daemon.get('/targets?filter=billing')).total, 0);
});

test("a container's id, limit and OOM kill come from its cgroup", await needsCgroup(), async (t) => {
  const cgroup = createCgroup(64 << 20, 'memory', `docker-${CONTAINER_ID}.scope`);
  const hog = 'echo ready; read -r _; grown=x; while :; do grown=$grown$grown; done';
  const target = own(t, new Child([...cgroup.wrapper, 'sh', '-c', hog]));
  t.after(cgroup.remove);
  await target.readLine();
  const daemon = own(t, await startDaemon({ pids: [target.pid], args: ['--trigger-limit', 'off'] }));

  const { id, container } = await daemon.target(target.pid);
  assert.equal(container.id, CONTAINER_ID);
  await eventually(async () => (await daemon.get(`/targets/${id}`)).limit_bytes === 64 << 20);
  target.process.stdin.write('\n');
  const exit = await eventually(async () => (await daemon.get(`/targets/${id}`)).exit);
  assert.equal(exit.reason, 'oom_kill');
});

test('with diagnostics off, snapshots work and the rest says why not', async (t) => {
  const target = await startSmallHeap(t, { env: { DOTNET_EnableDiagnostics: '0' } });
  const daemon = own(t, await startDaemon({ pids: [target.pid] }));
  await assertExactSnapshot(daemon, target, target.pid);
  const { heap_copy, force_gc, recordings } = await capabilitiesOf(daemon, target.pid);
  assert.deepEqual([heap_copy.available, force_gc.available, recordings.available], [true, false, false]);
  for (const [method, path] of [
    ['POST', 'gc'],
    ['PUT', 'recordings/allocations'],
  ]) {
    const { status, body } = await daemon.request(method, `/targets/${target.pid}/${path}`);
    assert.ok(status >= 400 && status < 500, `${path}: ${status}`);
    assert.match(body.detail, /DOTNET_EnableDiagnostics/);
  }
});

test('a self-contained program is captured, even by a daemon that starts after its runtime was deleted', async (t) => {
  const { stdout } = await run([join(dotnetRoot(), 'dotnet'), '--list-runtimes']);
  const [, version, frameworks] = [...stdout.matchAll(/^Microsoft\.NETCore\.App (\S+) \[(.*)\]$/gm)].at(-1);
  const app = scratchDirectory();
  cpSync(join(frameworks, version), app, { recursive: true, dereference: true });
  rmSync(join(app, 'Microsoft.NETCore.App.deps.json'));
  cpSync(join(ROOT, 'build/targets/KnownHeap/KnownHeap.dll'), join(app, 'KnownHeap.dll'));
  const runtimeOptions = { configProperties: { 'System.Globalization.Invariant': true } };
  writeFile(app, 'KnownHeap.runtimeconfig.json', JSON.stringify({ runtimeOptions }));
  const command = [join(dotnetRoot(), 'dotnet'), join(app, 'KnownHeap.dll'), 'objects=1000'];
  const target = own(t, new Child(command, { env: { TMPDIR: app } }));
  await target.readLine();
  assert.ok(readFileSync(`/proc/${target.pid}/maps`, 'utf8').includes(`${app}/libcoreclr.so`));

  const daemon = own(t, await startDaemon({ pids: [target.pid] }));
  const snapshot = await assertExactSnapshot(daemon, target, target.pid);
  assert.equal(snapshot.capture.method, FIRST_METHOD);
  assert.ok([version, null].includes((await daemon.target(target.pid)).runtime.version));

  rmSync(join(app, 'libcoreclr.so'));
  const later = own(t, await startDaemon({ pids: [target.pid] }));
  assert.equal((await assertExactSnapshot(later, target, target.pid)).capture.method, snapshot.capture.method);
});

test("with a container's default capabilities, run works and names what it lacks", NEEDS_ROOT, async (t) => {
  const stranger = own(t, await startContainer({ inside: asUser(1654) }));
  const program = targetCommand('KnownHeap', { args: ['objects=1000'] });
  const wrapper = reach.withCapabilities(DOCKER_DEFAULTS);
  const daemon = own(t, await startDaemon({ program, wrapper }));
  await daemon.readLine();
  await assertExactSnapshot(daemon, daemon, 'KnownHeap');
  assert.ok((await daemon.post('/targets/KnownHeap/gc')).collections >= 1);
  assert.match(daemon.stderr, /--cap-add SYS_PTRACE[^]*--cap-add SYS_ADMIN/);

  const { status, body } = await daemon.request('POST', '/targets', { body: { pid: stranger.hostPid } });
  const remedy = status < 300 ? (await capabilitiesOf(daemon, stranger.hostPid)).regions.remedy : body.detail;
  assert.match(remedy, /SYS_PTRACE/);
});

test('an ordinary user reaches a process of theirs in a rootless container', NEEDS_ROOT, async (t) => {
  const target = own(t, await startContainer({ inside: [...asUser(2000), 'unshare', '--user', '--map-root-user'] }));
  const stateDir = join(reach.publicDirectory(), 'state');
  const options = { pids: [target.hostPid], wrapper: asUser(2000), binary: reach.publicBinary(), stateDir, cwd: '/' };
  const daemon = own(t, await startDaemon(options));
  await assertExactSnapshot(daemon, target, target.hostPid);
  await assertRecords(daemon, target);
});

test('the server has no user of note, no capability, a filter and only its own folder', NEEDS_ROOT, async (t) => {
  const target = own(t, new Child(['sleep', '600']));
  const first = await startDaemon({ pids: [target.pid], args: ['--user', '4242'] });
  const { id } = await first.snapshot(target.pid);
  const status = readFileSync(`/proc/${first.pid}/status`, 'utf8');
  for (const line of [/^Uid:(\t4242){4}$/m, /^Groups:\s*$/m, /^CapPrm:\t0+$/m, /^NoNewPrivs:\t1$/m, /^Seccomp:\t2$/m])
    assert.match(status, line);
  assert.ok(existsSync(`/proc/${first.pid}/root/snapshots`));
  await first.stop();

  const second = own(t, await startDaemon({ pids: [target.pid], args: ['--user', '4243'], stateDir: first.stateDir }));
  assert.equal((await second.get(`/snapshots/${id}`)).id, id, 'another --user keeps the data');
});
