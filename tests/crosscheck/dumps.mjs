// The objects and values of a core against ClrMD's of the same core, and the counts of a .gcdump against dotnet-gcdump's.
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../support/daemon.mjs';
import { dacOptions, openFiles } from '../support/dumps.mjs';
import { PEERS, PEER_ENVIRONMENT, PEER_PATIENCE_MS, installTool, setUpPeer } from '../support/peers.mjs';
import { run, scratchDirectory } from '../support/process.mjs';
import { RUNTIMES, dotnetRoot, startTarget } from '../support/target.mjs';

const ARTIFACTS = join(PEERS, 'clrmd-dump');
const BUILD = ['build', 'tests/crosscheck/ClrmdDump', '-c', 'Release', '--disable-build-servers'];
const clrmd = await setUpPeer(join(ARTIFACTS, 'bin/ClrmdDump/release/ClrmdDump.dll'), [
  ...BUILD,
  '--artifacts-path',
  ARTIFACTS,
]);
const [dump, gcdump] = [await installTool('dotnet-dump'), await installTool('dotnet-gcdump')];
const INSTANCES_OF_A_CLASS = 3;
const number = (text) => Number(text.replaceAll(',', ''));
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

async function output(command, target) {
  const env = { ...PEER_ENVIRONMENT, TMPDIR: target.temporaryDirectory };
  const { code, stdout, stderr } = await run(command, { env, timeout: PEER_PATIENCE_MS });
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

async function withFile(file, runtime, check) {
  const daemon = await openFiles(file, '--allow-values', ...dacOptions(runtime));
  const snapshot = await daemon.latest();
  const get = (path) => daemon.get(`/snapshots/${snapshot.id}/${path}`);
  const said = await check(snapshot, (await get('types?limit=10000')).items, get);
  await daemon.stop();
  rmSync(file);
  return said;
}

async function compareValues(theirs, types, get) {
  let compared = 0;
  for (const type of types) {
    for (const { id, address, bytes } of (await get(`types/${type.id}/instances?limit=${INSTANCES_OF_A_CLASS}`))
      .items) {
      const [size, fields] = theirs[address];
      const ours = fields.length ? (await get(`objects/${id}/values`)).fields : [];
      assert.equal(bytes, size, type.name);
      for (const [name, text] of fields) {
        const texts = ours
          .filter((field) => field.name === name.replace(/^<(.+)>k__BackingField$/, '$1'))
          .map((field) => field.text);
        assert.ok(texts.includes(text), `${type.name}.${name}: ours ${texts}, ClrMD's ${text}`);
        compared++;
      }
    }
  }
  return compared;
}

async function compareCore(target, runtime, type) {
  const file = join(scratchDirectory(), 'core');
  await output([dump, 'collect', '-p', target.pid, '-o', file, '--type', type], target);
  await output([join(dotnetRoot(), 'dotnet'), clrmd, file, `${file}.json`], target);
  const theirs = JSON.parse(readFileSync(`${file}.json`, 'utf8'));
  const sizes = Object.values(theirs).map(([size]) => size);
  return withFile(file, runtime, async (snapshot, types, get) => {
    const garbage = (await get('waste?kind=garbage')).totals;
    assert.deepEqual(
      [snapshot.live_objects + garbage.count, snapshot.live_bytes + garbage.wasted_bytes],
      [sizes.length, sum(sizes)],
    );
    return `${sizes.length} objects and ${await compareValues(theirs, types, get)} values`;
  });
}

async function compareGcdump(target, runtime) {
  const file = join(scratchDirectory(), 'heap.gcdump');
  await output([gcdump, 'collect', '-p', target.pid, '-o', file], target);
  const report = await output([gcdump, 'report', file], target);
  const rows = [...report.matchAll(/^ *[\d,]+ +([\d,]+) {2}(.+?)(?: \(Bytes > \w+\))?(?: {2}\[.*\])? *$/gm)].filter(
    ([, , name]) => !name.startsWith('['),
  );
  return withFile(file, runtime, (snapshot, types) => {
    const plain = types.filter(({ name }) => /^[\w.]+$/.test(name));
    for (const { name } of plain) {
      const theirs = rows.filter((row) => row[2].replaceAll('+', '.') === name).map((row) => number(row[1]));
      assert.equal(sum(plain.filter((type) => type.name === name).map(({ count }) => count)), sum(theirs), name);
    }
    assert.equal(snapshot.live_objects, sum(rows.map((row) => number(row[1]))));
    return `${snapshot.live_objects} objects, and ${plain.length} classes by name`;
  });
}

for (const runtime of RUNTIMES) {
  for (const name of ['Valuables', 'WebService']) {
    const target = startTarget(name, { runtime });
    await target.readLine();
    const type = name === 'Valuables' ? 'Full' : 'Heap';
    console.log(`${name} on .NET ${runtime}, ${type}: ClrMD agrees on ${await compareCore(target, runtime, type)}`);
    // Being watched must not cost a second dump its names.
    const watcher = await startDaemon({ pids: [target.pid] });
    await watcher.target(target.pid);
    for (let i = 0; i < 2; i++) {
      await sleep(3000);
      console.log(`${name} on .NET ${runtime}: dotnet-gcdump agrees on ${await compareGcdump(target, runtime)}`);
    }
    await watcher.stop();
    await target.stop();
  }
}
