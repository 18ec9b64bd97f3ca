// Clones this repository by URL, installs from the clone, removes it, and takes a snapshot with what was installed.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { startDaemon } from '../support/daemon.mjs';
import { ROOT, scratchDirectory } from '../support/process.mjs';
import { assertExactSnapshot, own, startSmallHeap } from '../support/reach.mjs';

test('installed from a clone, it does the main job', async (t) => {
  const [clone, root] = [scratchDirectory(), scratchDirectory()];
  execFileSync('git', ['clone', '--quiet', pathToFileURL(ROOT).href, clone]);
  execFileSync('make', ['-s', `-j${availableParallelism()}`, '-C', clone, 'install', `DESTDIR=${root}`]);
  rmSync(clone, { recursive: true });

  const target = await startSmallHeap(t);
  const binary = join(root, 'usr/local/bin/heapwatch');
  await assertExactSnapshot(own(t, await startDaemon({ binary, cwd: root, pids: [target.pid] })), target, target.pid);
});
