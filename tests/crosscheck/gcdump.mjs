// `dotnet-gcdump report` reads our .gcdump, and gives our counts.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startDaemon } from '../support/daemon.mjs';
import { PEER_ENVIRONMENT, installTool } from '../support/peers.mjs';
import { run, scratchDirectory } from '../support/process.mjs';
import { RUNTIMES, startTarget } from '../support/target.mjs';

const tool = await installTool('dotnet-gcdump');
const number = (text) => Number(text.replaceAll(',', ''));

function tally(rows) {
  const counts = new Map();
  for (const { name, count } of rows) counts.set(name, (counts.get(name) ?? 0) + count);
  return counts;
}

for (const runtime of RUNTIMES) {
  const program = startTarget('KnownHeap', { runtime });
  await program.readLine();
  const daemon = await startDaemon({ pids: [program.pid] });
  const snapshot = await daemon.snapshot((await daemon.target(program.pid)).id);
  const { items } = await daemon.get(`/snapshots/${snapshot.id}/types?limit=10000`);
  const file = join(scratchDirectory(), 'heap.gcdump');
  writeFileSync(file, (await daemon.request('GET', `/snapshots/${snapshot.id}/export?format=gcdump`)).bytes);
  await Promise.all([daemon.stop(), program.stop()]);

  const { code, stdout, stderr } = await run([tool, 'report', file], { env: PEER_ENVIRONMENT });
  assert.equal(code, 0, stdout + stderr);
  const rows = [...stdout.matchAll(/^ *[\d,]+ +([\d,]+) {2}(.+?) {2}\[.*\] *$/gm)];
  assert.deepEqual(tally(rows.map(([, count, name]) => ({ name, count: number(count) }))), tally(items));
  assert.equal(number(stdout.match(/([\d,]+) +GC Heap bytes/)[1]), snapshot.live_bytes);
  console.log(`.NET ${runtime}: dotnet-gcdump agrees on ${items.length} types and ${snapshot.live_bytes} bytes`);
}
