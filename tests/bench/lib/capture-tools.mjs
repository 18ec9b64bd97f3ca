// The tools that capture.mjs compares. `open(target)` readies one, and gives:
//   capture()   goes as far as a table of types; this is what is timed
//   analyse()   heapwatch alone: waits for that capture's findings
//   inspect()   `{ count, fileBytes, ... }` of that capture, where `count` is by countKnown()
//   pids()      the tool's own top processes, and close()
import assert from 'node:assert/strict';
import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { assertWhole } from '../../support/capture.mjs';
import { startDaemon } from '../../support/daemon.mjs';
import { PEERS, PEER_ENVIRONMENT, PEER_PATIENCE_MS, installTool, setUpPeer } from '../../support/peers.mjs';
import { Child, scratchDirectory } from '../../support/process.mjs';
import { dotnetRoot } from '../../support/target.mjs';

const DOTNET = join(dotnetRoot(), 'dotnet');

/** The sum over the classes that fill the benchmark's heaps. */
export const countKnown = (countOf) =>
  ['Order', 'Record', 'Session', 'CartLine'].reduce((sum, name) => sum + (countOf(`Known.${name}`) ?? 0), 0);

const heapwatch = (method) => async (target) => {
  const daemon = await startDaemon({ pids: [target.pid] });
  await daemon.target(target.pid);
  let snapshot;
  return {
    async capture() {
      snapshot = await daemon.snapshot(target.pid, { method, max_pause_ms: 60_000 });
      assertWhole(snapshot);
      await daemon.get(`/snapshots/${snapshot.id}/types?sort=-bytes`);
    },
    analyse: () => daemon.get(`/snapshots/${snapshot.id}/findings`),
    async inspect() {
      const types = await daemon.get(`/snapshots/${snapshot.id}/types?filter=Known.*&limit=1000`);
      const file = await daemon.request('GET', `/snapshots/${snapshot.id}/export?format=heapwatch`);
      assert.equal(file.status, 200);
      await daemon.delete(`/snapshots/${snapshot.id}`);
      const count = countKnown((type) => types.items.find(({ name }) => name === type)?.count);
      return {
        count,
        objects: snapshot.live_objects,
        pauseMs: snapshot.capture.pause_ms,
        fileBytes: file.bytes.length,
      };
    },
    pids: () => [daemon.pid],
    close: () => daemon.stop(),
  };
};

/** A peer that is a series of commands. `steps(execute, file)` gives its capture, and how to count a class. */
const peer = (install, steps) => async (target) => {
  await install();
  const file = join(scratchDirectory(), 'heap.gcdump');
  let child;
  const execute = async (...command) => {
    child = new Child(command, { env: { ...PEER_ENVIRONMENT, TMPDIR: target.temporaryDirectory } });
    child.process.stdin.end();
    const { code, stdout, stderr } = await child.finished(PEER_PATIENCE_MS).finally(() => child.killGroup());
    assert.equal(code, 0, (stderr || stdout).trim().split('\n').at(-1));
    return stdout;
  };
  const { capture, table, pattern } = steps(execute, file, target.pid);
  let output;
  return {
    capture: async () => (output = await capture()),
    async inspect() {
      const text = table ? await table() : output;
      const count = countKnown((type) =>
        [...text.matchAll(new RegExp(pattern.replace('TYPE', type), 'gm'))].reduce(
          (sum, match) => sum + Number(match[1].replaceAll(',', '')),
          0,
        ),
      );
      const fileBytes = existsSync(file) ? statSync(file).size : undefined;
      rmSync(file, { force: true });
      return { count, fileBytes };
    },
    pids: () => (child ? [child.pid] : []),
    close: () => rmSync(file, { force: true }),
  };
};

const CLRMD = join(PEERS, 'clrmd/bin/ClrmdWalk/release/ClrmdWalk.dll');
const BUILD_CLRMD = ['build', 'tests/bench/ClrmdWalk', '-c', 'Release', '--disable-build-servers'];

export const METHODS = ['auto', 'precopy', 'fork', 'copy', 'events'];

export const TOOLS = {
  ...Object.fromEntries(METHODS.map((method) => [method, heapwatch(method)])),
  // Its table comes from a second command, which is not timed.
  'dotnet-gcdump': peer(
    () => installTool('dotnet-gcdump'),
    (execute, file, pid) => ({
      capture: () => execute(join(PEERS, 'dotnet-gcdump'), 'collect', '-p', pid, '-o', file, '--timeout', 500),
      table: () => execute(join(PEERS, 'dotnet-gcdump'), 'report', file),
      pattern: String.raw`([\d,]+)\s+TYPE\s`,
    }),
  ),
  'dotnet-dump': peer(
    () => installTool('dotnet-dump'),
    (execute, file, pid) => ({
      async capture() {
        await execute(join(PEERS, 'dotnet-dump'), 'collect', '-p', pid, '-o', file, '--type', 'Heap');
        return execute(join(PEERS, 'dotnet-dump'), 'analyze', file, '-c', 'dumpheap -stat', '-c', 'exit');
      },
      pattern: String.raw`([\d,]+)\s+[\d,]+\s+TYPE\s`,
    }),
  ),
  clrmd: peer(
    () => setUpPeer(CLRMD, [...BUILD_CLRMD, '--artifacts-path', join(PEERS, 'clrmd')]),
    (execute, file, pid) => ({ capture: () => execute(DOTNET, CLRMD, pid), pattern: String.raw`^(\d+) \d+ TYPE$` }),
  ),
};
