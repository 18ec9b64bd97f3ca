// KnownHeap and a daemon under real memory limits, in cgroups of the test's own.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startKnownHeap } from './capture.mjs';
import { createCgroup } from './cgroup.mjs';
import { startDaemon } from './daemon.mjs';
import { nativePath } from './target.mjs';

const ROOMY = 64 * 2 ** 30;

function createContainer(limit) {
  const cgroup = createCgroup(limit);
  const version1 = existsSync(join(cgroup.path, 'memory.limit_in_bytes'));
  const read = (name) => readFileSync(join(cgroup.path, name), 'utf8');
  const used = () => Number(read(version1 ? 'memory.usage_in_bytes' : 'memory.current'));
  return {
    ...cgroup,
    used,
    /** Lowers the limit until this share of it is in use. */
    fillTo: (share) => cgroup.setLimit(Math.ceil(used() / share)),
    assertNoOomKill: () => assert.match(read(version1 ? 'memory.oom_control' : 'memory.events'), /^oom_kill 0$/m),
  };
}

/**
 * Starts a target with room to build its heap. The daemon runs in the same container with `shared`, and otherwise in
 * its own, of `ownLimit` bytes. `restart()` replaces a daemon that has ended. The target has the usual container's
 * seccomp filter, which rules `precopy` out, unless it is `unfiltered`.
 */
export async function watchInContainer(t, args, { shared = false, ownLimit = ROOMY, unfiltered = false, env } = {}) {
  const container = createContainer(ROOMY);
  const own = shared ? container : createContainer(ownLimit);
  const wrapper = [...container.wrapper, ...(unfiltered ? [] : [nativePath('sandboxed'), 'container'])];
  const target = await startKnownHeap({ wrapper, args, env }, 900_000);
  const watched = {
    target,
    container,
    own,
    async restart() {
      await watched.daemon?.stop('SIGKILL');
      watched.daemon = await startDaemon({
        pids: [target.pid],
        wrapper: own.wrapper,
        args: ['--trigger-limit', 'off'],
      });
      await watched.daemon.target(target.pid);
    },
    assertNoOomKill: () => [container, own].forEach((each) => each.assertNoOomKill()),
  };
  t.after(async () => {
    await Promise.all([watched.daemon?.stop(), target.stop()]);
    for (const each of new Set([container, own])) await each.remove();
  });
  await watched.restart();
  for (let i = 0; i < 2; i++) await target.ask('gc');
  return watched;
}
