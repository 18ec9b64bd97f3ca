// Finding the data access library (DAC) of a runtime that has none beside it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, chownSync, copyFileSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { FIRST_METHOD, assertExact, heapPart, startKnownHeap } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import {
  DAC,
  RUNTIME,
  buildIdOf,
  changeBuildId,
  frameworkOf,
  selfContained,
  singleFile,
} from '../support/deployments.mjs';
import { BINARY, eventually, run, scratchDirectory } from '../support/process.mjs';
import { NEEDS_ROOT, capabilitiesOf, own } from '../support/reach.mjs';
import { RUNTIMES, dotnetRoot } from '../support/target.mjs';

const STRANGER = 4321;
const NO_PROXY = { no_proxy: '*' };

async function start(t, { folder, ...options }) {
  return Object.assign(own(t, await startKnownHeap(options)), { folder });
}

async function assertReadWithoutGc(daemon, target) {
  const { gcs } = await target.figures();
  await daemon.target(target.pid);
  const snapshot = await daemon.snapshot(target.pid);
  assert.equal(snapshot.capture.method, FIRST_METHOD, snapshot.capture.method_reason);
  await assertExact(daemon, snapshot, target);
  assert.equal((await target.figures()).gcs, gcs);
}

/** Why `heapwatch snapshot` with these flags reads no heap, or null if it does. */
async function refusal(target, ...flags) {
  const command = [BINARY, 'snapshot', target.pid, '--json', '--method', FIRST_METHOD, '--max-pause', '10s', ...flags];
  const { stdout, stderr } = await run(command, { env: NO_PROXY });
  assert.ok(stdout, stderr);
  return heapPart(JSON.parse(stdout)).reason;
}

/** Serves `files`, by path, on loopback. A string among them is a redirection. */
async function startSymbolServer(t, files) {
  const asked = [];
  const server = createServer(({ url }, response) => {
    asked.push(url);
    if (typeof files[url] === 'string') response.writeHead(302, { location: files[url] }).end();
    else response.writeHead(files[url] ? 200 : 404).end(files[url]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return { asked, flags: ['--symbol-server', `http://127.0.0.1:${server.address().port}/symbols/`] };
}

for (const runtime of new Set([RUNTIMES[0], RUNTIMES.at(-1)])) {
  test(`a single-file program on .NET ${runtime} is read with the DAC of an installed runtime`, async (t) => {
    const target = await start(t, singleFile(runtime));
    const daemon = own(t, await startDaemon({ pids: [target.pid], env: { DOTNET_ROOT: dotnetRoot(runtime) } }));
    await assertReadWithoutGc(daemon, target);
  });
}

test('a single-file program whose runtime is installed nowhere', async (t) => {
  const options = singleFile();
  const store = scratchDirectory();
  const dac = join(store, 'any/depth', DAC);
  const otherDac = join(frameworkOf(dotnetRoot()), DAC);
  mkdirSync(join(dac, '..'), { recursive: true });
  copyFileSync(otherDac, dac);
  const id = changeBuildId(buildIdOf(dac), [dac, join(options.folder, 'KnownHeap')]);
  const key = `/symbols/${DAC}/elf-buildid-${id}/${DAC}`;
  const target = await start(t, options);

  await t.test('says which file it wants, and how to get it', async () => {
    const reason = await refusal(target);
    for (const part of ['single-file', DAC, id, 'Microsoft.NETCore.App.Runtime.linux-', '--dac-dir', '--symbol-server'])
      assert.ok(reason.includes(part), reason);
    assert.match(await refusal(target, '--dac-dir', join(store, 'missing')), /missing: No such file/);
  });

  await t.test('finds it beneath a --dac-dir, unless anyone may change it', async () => {
    assert.equal(await refusal(target, '--dac-dir', scratchDirectory(), '--dac-dir', store), null);
    chmodSync(dac, 0o666);
    assert.match(await refusal(target, '--dac-dir', store), /anyone may change it/);
    chmodSync(dac, 0o644);
  });

  await t.test("does not take another user's from there", NEEDS_ROOT, async () => {
    chownSync(dac, STRANGER, STRANGER);
    assert.match(await refusal(target, '--dac-dir', store), new RegExp(`belongs to user ${STRANGER}`));
  });

  await t.test('finds it beside the program, if it is of that build', async () => {
    copyFileSync(otherDac, join(target.folder, DAC));
    assert.match(await refusal(target), /another build/);
    copyFileSync(dac, join(target.folder, DAC));
    assert.equal(await refusal(target), null);
    rmSync(join(target.folder, DAC));
  });

  await t.test('fetches it from a symbol server, once', async (t) => {
    const { asked, flags } = await startSymbolServer(t, { [key]: '/moved', '/moved': readFileSync(dac) });
    const daemon = own(t, await startDaemon({ pids: [target.pid], args: flags, env: NO_PROXY }));
    await assertReadWithoutGc(daemon, target);
    const requests = asked.length;
    await assertReadWithoutGc(daemon, target);
    assert.deepEqual([asked[0], asked.length], [key, requests]);
  });

  await t.test('says what was wrong with a symbol server', async (t) => {
    const reasonFor = async (files) => refusal(target, ...(await startSymbolServer(t, files)).flags);
    assert.match(await reasonFor({}), /answered 404/);
    assert.match(await reasonFor({ [key]: readFileSync(otherDac) }), /another build/);
    assert.match(await reasonFor({ [key]: `file://${dac}` }), /asking the symbol server failed/);
  });
});

/** Two processes and a daemon that watches the first, on a runtime that an upgrade then replaces. */
async function startAndUpgrade(t, owner) {
  const options = selfContained();
  const [runtime, dac] = [RUNTIME, DAC].map((name) => join(options.folder, name));
  const id = changeBuildId(buildIdOf(runtime), [runtime]);
  const oldDac = readFileSync(dac);
  if (owner) chownSync(dac, owner, owner);
  const [watched, unwatched] = await Promise.all([start(t, options), start(t, options)]);
  const daemon = own(t, await startDaemon({ pids: [watched.pid] }));
  assert.ok((await capabilitiesOf(daemon, watched.pid)).heap_copy.available);
  for (const name of [RUNTIME, DAC]) {
    copyFileSync(join(frameworkOf(dotnetRoot(RUNTIMES[0])), name), join(options.folder, 'new'));
    renameSync(join(options.folder, 'new'), join(options.folder, name));
  }
  await daemon.post('/targets', { pid: unwatched.pid });
  return { daemon, watched, unwatched, id, oldDac };
}

test('a DAC that root does not own is kept for its own process, and lent to no other', NEEDS_ROOT, async (t) => {
  const { daemon, watched, unwatched } = await startAndUpgrade(t, STRANGER);
  await assertReadWithoutGc(daemon, watched);
  assert.match((await capabilitiesOf(daemon, unwatched.pid)).heap_copy.reason, /was not found/);
});

test('a runtime that an upgrade replaces', async (t) => {
  const { daemon, watched, unwatched, id, oldDac } = await startAndUpgrade(t);

  await t.test('is read with the DAC that the daemon kept', () => assertReadWithoutGc(daemon, watched));
  await t.test("is lent another process's, which root owned", NEEDS_ROOT, () => assertReadWithoutGc(daemon, unwatched));

  await t.test("is not read with the new one's, and can be fetched by its own build id", async (t) => {
    assert.match(await refusal(unwatched), new RegExp(`deleted or replaced.*build id ${id}`));
    const { flags } = await startSymbolServer(t, { [`/symbols/${DAC}/elf-buildid-coreclr-${id}/${DAC}`]: oldDac });
    assert.equal(await refusal(unwatched, ...flags), null);
  });
});

test('with no DAC, only a snapshot that somebody asked for forces a GC, and it says so', async (t) => {
  const options = singleFile();
  changeBuildId(buildIdOf(join(frameworkOf(dotnetRoot()), DAC)), [join(options.folder, 'KnownHeap')]);
  const target = await start(t, options);
  const { gcs } = await target.figures();
  const daemon = own(t, await startDaemon({ pids: [target.pid], args: ['--interval', '2s'] }));
  await daemon.target(target.pid);
  const scheduled = await eventually(() => daemon.get(`/targets/${target.pid}/snapshots/latest`));
  assert.match(heapPart(scheduled).reason, /--dac-dir.*forces a GC.*method = events/);
  assert.equal((await target.figures()).gcs, gcs);
  assert.match((await daemon.snapshot(target.pid)).capture.method_reason, /forced a full GC/);
});
