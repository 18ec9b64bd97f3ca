// A limit on memory or tasks of the test's own: a new cgroup beneath the one that the test runs in. It takes root.
import { existsSync, mkdirSync, readFileSync, readdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { eventually } from './process.mjs';

/** Where a new cgroup can go, and the name of its limit's file. */
function findParent(controller) {
  const memberships = readFileSync('/proc/self/cgroup', 'utf8');
  const version1 = memberships.match(new RegExp(`^\\d+:${controller}:(.*)$`, 'm'));
  if (version1) {
    const root = join('/sys/fs/cgroup', controller);
    const own = join(root, version1[1]);
    return [existsSync(own) ? own : root, controller === 'memory' ? 'memory.limit_in_bytes' : `${controller}.max`];
  }
  // In version 2, a cgroup that holds processes cannot have limited children, so go up to one that has some.
  let parent = join('/sys/fs/cgroup', memberships.match(/^0::(.*)$/m)[1]);
  const delegates = () => readFileSync(join(parent, 'cgroup.subtree_control'), 'utf8').includes(controller);
  while (!delegates() && parent.length > '/sys/fs/cgroup/'.length) parent = dirname(parent);
  return [parent, `${controller}.max`];
}

let created = 0;

/** `wrapper` goes before a command to run it inside. `remove()` waits until all that ran there has ended. */
export function createCgroup(limit, controller = 'memory', name = `heapwatch-test-${process.pid}-${created++}`) {
  const [parent, limitFile] = findParent(controller);
  const path = join(parent, name);
  mkdirSync(path);
  if (!readdirSync(path).includes(limitFile)) {
    rmdirSync(path);
    throw new Error(`${parent} does not hand the ${controller} controller down`);
  }
  const setLimit = (value) => writeFileSync(join(path, limitFile), String(value));
  setLimit(limit);
  return {
    path,
    setLimit,
    wrapper: ['sh', '-c', 'echo $$ >"$0" && exec "$@"', join(path, 'cgroup.procs')],
    remove: () => eventually(() => rmdirSync(path) ?? true, { what: `${path} to be empty` }),
  };
}

/** Options for a test that needs one: it is skipped, with the reason, where none can be made. */
export async function needsCgroup(controller = 'memory') {
  try {
    await createCgroup(2 ** 20, controller).remove();
    return {};
  } catch (error) {
    return { skip: `no ${controller} cgroup can be created here: ${error.message}` };
  }
}
