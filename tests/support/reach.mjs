// Targets and daemons with other users, rights and namespaces than the test's own.
import assert from 'node:assert/strict';
import { chmodSync, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { childrenOf, startKnownHeap } from './capture.mjs';
import { BINARY, Child, ROOT, eventually, scratchDirectory } from './process.mjs';
import { dotnetRoot } from './target.mjs';

export const NEEDS_ROOT = { skip: process.getuid() !== 0 && 'changing user and making containers takes root' };

export const asUser = (id) => ['setpriv', `--reuid=${id}`, `--regid=${id}`, '--clear-groups'];
export const withCapabilities = (names) => [
  'setpriv',
  `--bounding-set=-all,${names.map((name) => `+${name.replace(/^CAP_/, '').toLowerCase()}`)}`,
];

/** A folder that any user may write. */
export function publicDirectory() {
  const directory = scratchDirectory();
  chmodSync(directory, 0o1777);
  return directory;
}

/** A copy of heapwatch that any user may run, wherever the checkout is. */
export function publicBinary() {
  const path = join(publicDirectory(), 'heapwatch');
  copyFileSync(BINARY, path);
  return path;
}

/** Stops each of them when the test ends. */
export function own(t, ...children) {
  t.after(() => Promise.all(children.map((child) => child.stop())));
  return children[0];
}

export async function startSmallHeap(t, options) {
  return own(t, await startKnownHeap({ args: ['objects=1000'], ...options }));
}

/** Starts KnownHeap as pid 1 of a container. `hostPid` is its pid outside. `inside` wraps it in there. */
export async function startContainer({ outside = [], namespaces = [], inside = [], env } = {}) {
  const target = new Child(
    [
      ...[...outside, 'unshare', '--mount', '--pid', '--net', '--ipc', '--uts', '--fork', ...namespaces],
      ...['tests/support/container.sh', scratchDirectory(), dotnetRoot(), join(ROOT, 'build/targets/KnownHeap')],
      ...[...inside, '/opt/dotnet/dotnet', '/app/KnownHeap.dll', 'objects=1000'],
    ],
    { env },
  );
  await target.readLine();
  target.hostPid = childrenOf(target.pid)[0].pid;
  return target;
}

/** Takes a snapshot of KnownHeap, and checks the count of objects that the program is asked to add. */
export async function assertExactSnapshot(daemon, target, pid, options = {}) {
  await target.ask('drop');
  await target.ask('add 123');
  await daemon.target(pid);
  const snapshot = await daemon.snapshot(pid, options);
  assert.ok(snapshot.capture.complete, JSON.stringify(snapshot.capture));
  const { items } = await daemon.get(`/snapshots/${snapshot.id}/types?filter=Known.Added`);
  assert.equal(items.find(({ name }) => name === 'Known.Added')?.count, 123);
  return snapshot;
}

/** A target's capabilities by name. Each that is lacking must come with its reason and its remedy. */
export async function capabilitiesOf(daemon, pid) {
  const capabilities = await eventually(async () => {
    const target = await daemon.get(`/targets/${pid}`);
    return target.capabilities.length && target.capabilities;
  });
  for (const each of capabilities) assert.ok(each.available || (each.reason && each.remedy), each.name);
  return Object.fromEntries(capabilities.map((each) => [each.name, each]));
}
