// The Watched program beside a daemon, for tests of targets, schedules and storage.
import { startDaemon } from './daemon.mjs';
import { OWN_PID_NAMESPACE, eventually, scratchDirectory } from './process.mjs';
import { startTarget, targetCommand } from './target.mjs';

export const WATCHED_COMMAND = targetCommand('Watched').join(' ');

/** Stops a child when the test ends. */
export function during(t, child) {
  t.after(() => child.stop('SIGKILL'));
  return child;
}

export async function startWatched(t, options) {
  const program = during(t, startTarget('Watched', options));
  await program.readLine();
  return program;
}

/** `{ program, daemon, id }`, where `id` is the target's. */
export async function watchOne(t, daemonOptions = {}, programOptions = {}) {
  const program = await startWatched(t, programOptions);
  const daemon = during(t, await startDaemon({ pids: [program.pid], ...daemonOptions }));
  return { program, daemon, id: (await daemon.target(program.pid)).id };
}

/** A daemon in a PID namespace of its own, where `daemon.ask(line)` runs a line of shell and reads a line. */
export async function startWithShell(t, options = {}) {
  const shell = ['sh', '-c', '"$@" </dev/null >&2 & while read -r line; do eval "$line"; done', 'sh'];
  const env = { TMPDIR: scratchDirectory(), ...options.env };
  return during(t, await startDaemon({ ...options, env, wrapper: [...OWN_PID_NAMESPACE, ...shell] }));
}

/** Starts Watched from the daemon's shell, and gives its pid. `prefix` may set variables. */
export async function spawnWatched(daemon, prefix = '') {
  return Number((await daemon.ask(`sleep 1000000 | ${prefix} ${WATCHED_COMMAND} &`)).split(' ')[1]);
}

export const snapshotsOf = async (daemon, id) => (await daemon.get(`/targets/${id}/snapshots?sort=number`)).items;

/** Waits until the target satisfies `test`, and gives it. */
export function targetWhen(daemon, id, test) {
  const probe = async () => [await daemon.get(`/targets/${id}`)].find(test);
  return eventually(probe, { what: `target ${id}: ${test}` });
}
