// What is in packaging/. No container engine or service manager is run, so their files are checked by other means.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { parse } from 'yaml';
import { STOPPING_METHODS } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { BINARY, Child, run, scratchDirectory } from '../support/process.mjs';
import * as reach from '../support/reach.mjs';

const { NEEDS_ROOT, assertExactSnapshot, asUser, own, startContainer, startSmallHeap, withCapabilities } = reach;
const UNIT = readFileSync('packaging/systemd/heapwatch.service', 'utf8');
const UNIT_CAPABILITIES = UNIT.match(/^CapabilityBoundingSet=(.*)$/m)[1].split(' ');
const manifest = (name) => parse(readFileSync(`packaging/kubernetes/${name}.yaml`, 'utf8'));
const heapwatchIn = (workload) => workload.spec.template.spec.containers.find(({ name }) => name === 'heapwatch');

async function succeed(...command) {
  const { code, stdout, stderr } = await run(command, { env: { MAKEFLAGS: '' } });
  assert.equal(code, 0, stderr);
  return stdout + stderr;
}

const readVersion = async () => (await succeed(BINARY, '--version')).match(/^heapwatch (\S+)/)[1];

/** Other tests are running the binary, so it must not be linked again meanwhile. */
const make = (...args) => succeed('make', '-s', '--old-file=build/heapwatch', ...args);

describe('installing', { concurrency: 2 }, () => {
  test('make install honours PREFIX and DESTDIR, and its unit passes systemd-analyze', async () => {
    const root = scratchDirectory();
    const places = [`PREFIX=${root}/opt`, `SYSCONFDIR=${root}/etc`];
    await make('install', ...places);
    const unit = join(root, 'opt/lib/systemd/system/heapwatch.service');
    assert.equal(await succeed('systemd-analyze', 'verify', '--man=no', '--recursive-errors=no', unit), '');
    assert.ok(readFileSync(unit, 'utf8').includes(`${root}/opt/bin/heapwatch serve --config ${root}/etc/heapwatch/`));

    const config = join(root, 'etc/heapwatch/heapwatch.conf');
    const everySetting = readFileSync(config, 'utf8').replace(/^#(?=\S)/gm, '');
    writeFileSync(config, everySetting);
    const { stderr } = await run([join(root, 'opt/bin/heapwatch'), 'link', '--config', config, '--state-dir', root]);
    assert.match(stderr, /no heapwatch is running/, 'every example in the config file is a valid setting');
    await make('install', ...places);
    await make('uninstall', ...places);
    assert.equal(readFileSync(config, 'utf8'), everySetting);
    const left = readdirSync(join(root, 'opt'), { recursive: true, withFileTypes: true });
    assert.deepEqual(
      left.filter((entry) => entry.isFile()),
      [],
    );
  });

  test("the package's binary does the main job outside the checkout", async (t) => {
    await make('deb');
    const version = await readVersion();
    const deb = join(
      'build',
      readdirSync('build').find((name) => name.startsWith(`heapwatch_${version}_`)),
    );
    assert.match(await succeed('dpkg-deb', '--field', deb, 'Depends'), /libmicrohttpd/);
    const root = scratchDirectory();
    await succeed('dpkg-deb', '--extract', deb, root);
    for (const path of ['usr/share/man/man1/heapwatch.1.gz', 'usr/share/bash-completion/completions/heapwatch'])
      assert.ok(existsSync(join(root, path)), path);

    const target = await startSmallHeap(t);
    const args = ['--config', join(root, 'etc/heapwatch/heapwatch.conf')];
    const daemon = own(
      t,
      await startDaemon({ binary: join(root, 'usr/bin/heapwatch'), cwd: root, pids: [target.pid], args }),
    );
    await assertExactSnapshot(daemon, target, target.pid);
    assert.match(await (await fetch(daemon.url)).text(), /<script/);
  });

  test(
    "with just the unit's capabilities it reaches a container, and tells systemd when it is ready",
    NEEDS_ROOT,
    async (t) => {
      const NOTIFY_SOCKET = join(scratchDirectory(), 'notify');
      const manager = own(t, new Child(['build/targets/native/notify_listener', NOTIFY_SOCKET]));
      const target = own(t, await startContainer({ inside: asUser(1654) }));
      await manager.readLine();
      const readOnly = 'mount --make-rprivate / && mount --bind "$0" "$0" && mount -o remount,bind,ro / && exec "$@"';
      const stateDir = scratchDirectory();
      const wrapper = [
        'unshare',
        '--mount',
        'sh',
        '-c',
        readOnly,
        stateDir,
        ...withCapabilities(UNIT_CAPABILITIES),
        '--no-new-privs',
      ];
      const daemon = own(t, await startDaemon({ pids: [target.hostPid], wrapper, stateDir, env: { NOTIFY_SOCKET } }));
      assert.equal(await manager.readLine(), `READY=1 from ${daemon.pid}`);

      await assertExactSnapshot(daemon, target, target.hostPid);
      await daemon.post(`/targets/${target.hostPid}/gc`);
      const { heap_precopy, heap_fork, ...others } = await reach.capabilitiesOf(daemon, target.hostPid);
      assert.equal(heap_precopy.available, STOPPING_METHODS.includes('precopy'));
      assert.equal(heap_fork.available, STOPPING_METHODS.includes('fork'));
      assert.deepEqual(
        Object.values(others).filter(({ reason }) => reason),
        [],
      );
      assert.equal((await daemon.stop()).code, 0);
      assert.equal(await manager.readLine(), `STOPPING=1 from ${daemon.pid}`);
    },
  );

  test("with just the sidecar's capabilities it reaches the container beside it", NEEDS_ROOT, async (t) => {
    const target = own(t, await startContainer({ inside: asUser(1654) }));
    const wrapper = withCapabilities(heapwatchIn(manifest('sidecar')).securityContext.capabilities.add);
    const daemon = own(t, await startDaemon({ pids: [target.hostPid], wrapper }));
    await assertExactSnapshot(daemon, target, target.hostPid);
    await daemon.post(`/targets/${target.hostPid}/gc`);
  });

  test('the manifests agree with the binary, the unit and each other', async () => {
    const monitor = manifest('podmonitor').spec;
    const [endpoint] = monitor.podMetricsEndpoints;
    const version = await readVersion();
    for (const workload of [manifest('daemonset'), manifest('sidecar')]) {
      const { selector, template, volumeClaimTemplates = [] } = workload.spec;
      const { image, args, ports, volumeMounts } = heapwatchIn(workload);
      const volumes = [
        ...template.spec.volumes,
        ...volumeClaimTemplates.map(({ metadata }) => ({ ...metadata, claim: true })),
      ];
      const volumeAt = (path) =>
        volumes.find(({ name }) => name === volumeMounts.find(({ mountPath }) => mountPath === path).name);

      await succeed(BINARY, ...args, '--help');
      assert.equal(image, `heapwatch:${version}`);
      assert.deepEqual(
        { ...template.metadata.labels, ...selector.matchLabels, ...monitor.selector.matchLabels },
        template.metadata.labels,
      );
      assert.ok(args.includes(`--listen=:${ports.find(({ name }) => name === endpoint.port).containerPort}`));
      assert.ok(args.includes(`--metrics-token-file=/etc/heapwatch/tokens/${endpoint.authorization.credentials.key}`));
      assert.equal(volumeAt('/etc/heapwatch/tokens').secret.secretName, endpoint.authorization.credentials.name);
      assert.ok(
        volumeAt('/var/lib/heapwatch').hostPath ?? volumeAt('/var/lib/heapwatch').claim,
        'state outlives the pod',
      );
      assert.ok(volumeAt('/var/tmp').emptyDir, 'commands have a folder to work in');
      for (const { mountPath } of volumeMounts) assert.ok(volumeAt(mountPath), mountPath);
    }
    const { add } = heapwatchIn(manifest('daemonset')).securityContext.capabilities;
    assert.deepEqual(
      add.map((name) => `CAP_${name}`),
      UNIT_CAPABILITIES,
    );
  });
});
