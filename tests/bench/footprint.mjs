// What the daemon costs while it only samples: with one idle .NET target, and with fifty.
import { setTimeout as sleep } from 'node:timers/promises';
import { footprint, megabytes } from '../support/footprint.mjs';
import { spawnWatched, startWithShell } from '../support/watched.mjs';
import { readFileSync } from 'node:fs';

const SECONDS = Number(process.env.SECONDS_EACH ?? 60);
const firstChild = (pid) => Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ')[0]);

// No selector, so that looking for processes counts too.
const shell = await startWithShell({ after() {} });
const daemon = { pid: firstChild(firstChild(shell.pid)) };

let started = 0;
for (const targets of [1, 50]) {
  const pids = [];
  for (; started < targets; started++) pids.push(await spawnWatched(shell));
  for (const pid of pids) await shell.target(pid);
  await sleep(12_000); // a new target is described afresh for its first seconds
  const before = footprint(daemon);
  await sleep(SECONDS * 1000);
  const after = footprint(daemon);
  const share = ((after.cpuSeconds - before.cpuSeconds) / SECONDS) * 100;
  console.log(
    `${targets} watched for ${SECONDS} s: ${share.toFixed(2)}% of a core, ${megabytes(after.residentBytes)} resident ` +
      `(${megabytes(after.anonymousBytes)} anonymous), ${after.threads} threads, ${after.descriptors} descriptors`,
  );
}
await shell.stop('SIGKILL');
