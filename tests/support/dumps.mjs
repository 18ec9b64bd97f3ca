// Core dumps, written by the runtime's own createdump.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon } from './daemon.mjs';
import { BINARY, run, scratchDirectory } from './process.mjs';
import { dotnetRoot } from './target.mjs';

/** `kind` is withheap, full, normal or triage. */
export async function createDump(pid, { runtime, kind = 'withheap', timeout } = {}) {
  const runtimes = join(dotnetRoot(runtime), 'shared/Microsoft.NETCore.App');
  const file = join(scratchDirectory(), 'core');
  const { code, stdout, stderr } = await run(
    [join(runtimes, readdirSync(runtimes).at(-1), 'createdump'), `--${kind}`, '-f', file, pid],
    { timeout },
  );
  assert.equal(code, 0, stdout + stderr);
  return file;
}

/** The options under which a dump of this runtime finds its DAC. */
export const dacOptions = (runtime) => ['--dac-dir', join(dotnetRoot(runtime), 'shared')];

/** What the zstd program writes for this input. */
export function zstd(input, ...options) {
  const { stdout } = spawnSync('zstd', ['-c', ...options], { input, maxBuffer: 2 ** 30 });
  assert.ok(stdout, 'zstd is not installed');
  return stdout;
}

/** `heapwatch open`, with the token of its link for every role. `latest()` gives the last snapshot. */
export async function openFiles(...args) {
  const daemon = new Daemon([BINARY, 'open', ...args], { env: { TMPDIR: scratchDirectory() } });
  const [url, token] = (await daemon.readLine()).split('/#token=');
  const latest = async () => daemon.get(`/targets/${(await daemon.get('/targets')).items[0].id}/snapshots/latest`);
  return Object.assign(daemon, { url, token: () => token, latest });
}
