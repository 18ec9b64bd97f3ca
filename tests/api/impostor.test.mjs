// A process that only pretends to be .NET gets a snapshot with no heap, and costs the daemon nothing more.
import assert from 'node:assert/strict';
import { chmodSync, copyFileSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { descendantsOf, heapPart } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { Child, eventually, run, scratchDirectory } from '../support/process.mjs';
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
