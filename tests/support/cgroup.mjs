// A memory limit of the test's own: a new cgroup beneath the one that the test runs in. It takes root.
import { existsSync, mkdirSync, readFileSync, readdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { eventually } from './process.mjs';

/** Where a new memory cgroup can go, and the name of its limit's file. */
function findParent() {
  const memberships = readFileSync('/proc/self/cgroup', 'utf8');
  const version1 = memberships.match(/^\d+:memory:(.*)$/m);
  if (version1) {
    const own = join('/sys/fs/cgroup/memory', version1[1]);
    return [existsSync(own) ? own : '/sys/fs/cgroup/memory', 'memory.limit_in_bytes'];
  }
  // In version 2, a cgroup that holds processes cannot have limited children, so go up to one that has some.
  let parent = join('/sys/fs/cgroup', memberships.match(/^0::(.*)$/m)[1]);
  const delegates = () => readFileSync(join(parent, 'cgroup.subtree_control'), 'utf8').includes('memory');
  while (!delegates() && parent.length > '/sys/fs/cgroup/'.length) parent = dirname(parent);
  return [parent, 'memory.max'];
}

let created = 0;

/** `wrapper` goes before a command to run it inside. `remove()` waits until all that ran there has ended. */
export function createCgroup(limitBytes) {
  const [parent, limitFile] = findParent();
  const path = join(parent, `heapwatch-test-${process.pid}-${created++}`);
  mkdirSync(path);
  if (!readdirSync(path).includes(limitFile)) {
    rmdirSync(path);
    throw new Error(`${parent} does not hand the memory controller down`);
  }
  writeFileSync(join(path, limitFile), String(limitBytes));
  return {
    path,
    wrapper: ['sh', '-c', 'echo $$ >"$0" && exec "$@"', join(path, 'cgroup.procs')],
    remove: () => eventually(() => rmdirSync(path) ?? true, { what: `${path} to be empty` }),
  };
}

/** Options for a test that needs one: it is skipped, with the reason, where none can be made. */
export async function needsCgroup() {
  try {
    await createCgroup(2 ** 30).remove();
    return {};
  } catch (error) {
    return { skip: `no memory cgroup can be created here: ${error.message}` };
  }
}
