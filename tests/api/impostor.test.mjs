// A process that only pretends to be .NET gets a snapshot with no heap, and costs the daemon nothing more.
import assert from 'node:assert/strict';
import { chmodSync, copyFileSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { descendantsOf, heapPart } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { BINARY, Child, eventually, run, scratchDirectory } from '../support/process.mjs';
import { nativePath } from '../support/target.mjs';

const IS_ROOT = process.getuid() === 0;
const IMPOSTOR_UID = 4321;

function falseLibrary(behaviour) {
  const bytes = readFileSync(nativePath('libfalse_dac.so'));
  bytes.write(`${behaviour}\0`, bytes.indexOf('BEHAVIOUR-MARK'));
  return bytes;
}

const uidOf = ({ pid }) => Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/Uid:\s+(\d+)/)[1]);

test('a false runtime', async (t) => {
  const folder = scratchDirectory();
  const [program, runtime, library] = ['impostor', 'libcoreclr.so', 'libmscordaccore.so'].map((f) => join(folder, f));
  chmodSync(folder, 0o755);
  copyFileSync(nativePath('impostor'), program);
  writeFileSync(runtime, falseLibrary('crash'));
  const impostor = new Child([program, runtime], {
    cwd: folder,
    ...(IS_ROOT && { uid: IMPOSTOR_UID, gid: IMPOSTOR_UID }),
  });
  t.after(() => impostor.stop());
  await impostor.readLine();
  const daemon = await startDaemon({ pids: [impostor.pid] });
  t.after(() => daemon.stop());
  await daemon.target(impostor.pid);

  const expect = (name, prepare, reason) =>
    t.test(name, async () => {
      rmSync(library, { force: true });
      await prepare();
      const snapshot = await daemon.snapshot(impostor.pid);
      assert.equal(heapPart(snapshot).state, 'missing');
      assert.match(heapPart(snapshot).reason, reason);
      assert.equal(snapshot.capture.pause_ms, 0);
      assert.equal(await impostor.ask('still here'), 'still here');
      assert.equal((await daemon.request('GET', '/healthz')).status, 200);
    });

  await expect('with no DAC', () => {}, /No such file/);
  await expect('whose DAC is a FIFO', () => run(['mkfifo', library]), /not a regular file/);
  await expect('whose DAC is endless', () => symlinkSync('/dev/zero', library), /not a regular file/);
  await expect('whose DAC links to itself', () => symlinkSync(library, library), /symbolic links/);
  await expect('whose DAC is no library', () => writeFileSync(library, 'x'.repeat(5000)), /ELF/);
  const makeHuge = () => {
    writeFileSync(library, '');
    truncateSync(library, 2 ** 33);
  };
  await expect('whose DAC is huge', makeHuge, /at most 64 MiB/);
  const linkToSecret = () => {
    const secret = join(scratchDirectory(), 'secret');
    writeFileSync(secret, falseLibrary('hang'), { mode: 0 });
    symlinkSync(secret, library);
  };
  await expect('whose DAC links to a file that its user cannot read', linkToSecret, /Permission denied/);
  for (const behaviour of ['crash', 'babble', 'hoard'])
    await expect(
      `whose DAC would ${behaviour}`,
      () => writeFileSync(library, falseLibrary(behaviour)),
      /crashed or hung/,
    );

  await t.test('whose DAC hangs, until the target ends', async () => {
    writeFileSync(library, falseLibrary('hang'));
    const answer = daemon.request('POST', `/targets/${impostor.pid}/snapshots`);
    const find = (suffix) => descendantsOf(daemon.pid).find(({ name }) => name.endsWith(suffix));
    const reader = await eventually(() => find('layou'));
    if (IS_ROOT) {
      await eventually(() => uidOf(reader) !== 0);
      assert.equal(new Set([0, IMPOSTOR_UID, uidOf(find('walke')), uidOf(reader)]).size, 4);
    }
    assert.equal((await daemon.request('GET', '/healthz')).status, 200);
    await impostor.stop();
    assert.match((await answer).body.detail, /ended during the capture/);
    assert.equal(find('layou') ?? find('walke'), undefined);
  });
});

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const u32 = (...numbers) => new Uint32Array(numbers).buffer;
const ACCEPTED = bytes('DOTNET_IPC_V1\0', [28, 0, 0xff, 0, 0, 0], u32(1, 0));
const objectStart = (name) => bytes([5, 5, 1], u32(4, 4, name.length), name, [6]);

/** A block of a NetTrace stream that starts at this offset. */
function block(offset, name, events) {
  const payload = bytes([20, 0, 1, 0], Buffer.alloc(16), events);
  const start = bytes(objectStart(name), u32(payload.length));
  return bytes(start, Buffer.alloc(-(offset + start.length) & 3), payload, [6]);
}

/** A well-formed stream of three-byte events that never says that they are in order, so that a reader keeps them. */
function hoardedStream() {
  const trace = bytes(Buffer.alloc(24), u32(1e9, 0, 8, 1, 1, 0), [6]);
  let head = bytes('Nettrace', u32(20), '!FastSerialization.1', objectStart('Trace'), trace);
  const definition = bytes(u32(1), [0, 0], u32(1), [0, 0], Buffer.alloc(12));
  const add = (name, events) => (head = bytes(head, block(head.length, name, events)));
  const events = Buffer.alloc(30_000, Buffer.from([1, 1, 1]));
  add('MetadataBlock', bytes([128, 0, definition.length], definition));
  add('EventBlock', events);
  return [bytes(ACCEPTED, head), block(head.length, 'EventBlock', events)];
}

async function watchFalseSocket(t, answers) {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'libcoreclr.so'), falseLibrary('crash'));
  ['head', 'tail'].forEach((name, i) => writeFileSync(join(cwd, name), answers[i]));
  const impostor = new Child([nativePath('impostor'), 'libcoreclr.so', 'head', 'tail'], { cwd, env: { TMPDIR: cwd } });
  t.after(() => impostor.stop());
  await impostor.readLine();
  const daemon = await startDaemon({ pids: [impostor.pid] });
  t.after(() => daemon.stop());
  await daemon.target(impostor.pid);
  return { impostor, daemon };
}

for (const [what, head, reason] of [
  ['answers', bytes('nonsense'), /malformed answer/],
  ['streams', ACCEPTED, /not NetTrace/],
]) {
  test(`a false socket that ${what} endless nonsense`, async (t) => {
    const { impostor, daemon } = await watchFalseSocket(t, [head, Buffer.alloc(4096, 'x')]);
    assert.match(heapPart(await daemon.snapshot(impostor.pid)).reason, reason);
    for (const [method, path] of [
      ['POST', 'gc'],
      ['PUT', 'recordings/allocations'],
    ])
      assert.match((await daemon.request(method, `/targets/${impostor.pid}/${path}`)).body.detail, reason);
    assert.equal((await daemon.request('GET', '/healthz')).status, 200);
  });
}

test('a false socket whose events never end takes little of the memory of a daemon that only watches', async (t) => {
  const { impostor, daemon } = await watchFalseSocket(t, hoardedStream());
  assert.equal(await impostor.readLine(), 'sent');
  const peakKiB = readFileSync(`/proc/${daemon.pid}/status`, 'utf8').match(/VmHWM:\s+(\d+)/)[1];
  assert.ok(BINARY.endsWith('-sanitized') || peakKiB < 40_000, `${peakKiB} KiB`);
  assert.equal((await daemon.request('GET', '/healthz')).status, 200);
});
