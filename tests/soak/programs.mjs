// CAPTURES (500) of each of several busy real programs: none fails, and none has an unnamed type.
// PROGRAMS picks some by name, and METHOD forces one.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { childrenOf } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { PROGRAMS } from '../support/real-programs.mjs';

const CAPTURES = Number(process.env.CAPTURES ?? 500);

async function findFault(daemon, pid) {
  const snapshot = await daemon.snapshot(pid, { method: process.env.METHOD });
  if (!snapshot.capture.complete) return JSON.stringify(snapshot.capture);
  if (snapshot.capture.method === 'events') return snapshot.capture.method_reason;
  const unnamed = await daemon.get(`/snapshots/${snapshot.id}/types?filter=${encodeURIComponent('*<un* type*')}`);
  await daemon.delete(`/snapshots/${snapshot.id}`);
  return unnamed.total ? `unnamed: ${unnamed.items.map(({ name }) => name)}` : null;
}

for (const name of process.env.PROGRAMS?.split(',') ?? Object.keys(PROGRAMS)) {
  test(`${CAPTURES} captures of ${name}`, async (t) => {
    const { program, work } = await PROGRAMS[name]();
    const { pid } = program;
    const daemon = await startDaemon({ pids: [pid] });
    let busy = Boolean(work);
    const working = (async () => {
      while (busy) await work();
    })();
    t.after(async () => {
      busy = false;
      await working.finally(() => Promise.all([daemon.stop(), program.stop()]));
    });
    await daemon.target(pid);
    const faults = [];
    for (let i = 0; i < CAPTURES; i++) faults.push(await findFault(daemon, pid));
    assert.deepEqual(faults.filter(Boolean), []);
    assert.equal(program.status, null);
    assert.deepEqual(childrenOf(pid), []);
  });
}
