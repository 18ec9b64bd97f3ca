// Sound programs under load get no warning, from their start on, in SNAPSHOTS (200) each.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { play } from '../support/casebook.mjs';
import { buildOrders, startOrders } from '../support/orders.mjs';
import { PROGRAMS } from '../support/real-programs.mjs';
import { startTarget } from '../support/target.mjs';

const SNAPSHOTS = Number(process.env.SNAPSHOTS ?? 200);

/** Lets one of PROGRAMS take its rounds as the casebook's programs do. */
function inRounds({ program, work = () => {} }) {
  return Object.assign(program, { readLine: () => {}, ask: work });
}

const SOUND = {
  'the service on NuGet libraries': () => buildOrders().then(() => startOrders()),
  'a service with pools and a small cache': () => startTarget('HealthyWeb'),
  'a bounded cache that fills': () => startTarget('Casebook', { args: ['SharedCache', 'mended'] }),
  PowerShell: async () => inRounds(await PROGRAMS.powershell()),
  'the compiler server': async () => inRounds(await PROGRAMS.compiler()),
};

for (const [name, start] of Object.entries(SOUND)) {
  test(`${name} has no warning`, async (t) => {
    const lists = await play(t, await start(), SNAPSHOTS);
    assert.deepEqual(
      lists.flatMap((list, round) => list.map(({ title }) => `${round}: ${title}`)),
      [],
    );
  });
}
