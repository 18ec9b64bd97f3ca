// Memory and descriptors do not grow over 2,000 snapshots, with retention at work and each snapshot read.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { footprint, megabytes } from '../support/footprint.mjs';
import { watchOne } from '../support/watched.mjs';

const SNAPSHOTS = Number(process.env.SNAPSHOTS ?? 2000);
const WARM_UP = 300; // fills the list of finished jobs
const CACHE_IDLE_MS = 65_000;

const { program, daemon, id } = await watchOne({ after() {} }, { args: ['--max-disk', '16MB'] });

async function takeAndRest(count) {
  for (let i = 0; i < count; i++) {
    const snapshot = await daemon.snapshot(id);
    assert.ok(snapshot.capture.complete, JSON.stringify(snapshot.capture));
    await daemon.get(`/snapshots/${snapshot.id}/types?baseline=first&limit=5`);
  }
  await sleep(CACHE_IDLE_MS);
  const now = footprint(daemon);
  console.log(
    `after ${count} more snapshots: ${megabytes(now.residentBytes)} resident (${megabytes(now.anonymousBytes)} anonymous), ` +
      `${now.descriptors} descriptors, ${now.threads} threads`,
  );
  return now;
}

const before = await takeAndRest(WARM_UP);
const after = await takeAndRest(SNAPSHOTS);
assert.deepEqual([after.descriptors, after.threads], [before.descriptors, before.threads]);
// SQLite's page cache, which is bounded, may still be filling.
assert.ok(after.anonymousBytes < before.anonymousBytes + 2e6);
await daemon.stop();
await program.stop();
