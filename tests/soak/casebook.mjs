// Every fault and its corrected twin, graded. CASES picks some by a pattern.
//   right   one finding names the cause, with the remedy that fits
//   vague   it does, among other warnings; or only a finding that names no cause fires
//   wrong   a warning names something else, or the twin has one
//   silent  nothing fires
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CASES, SOAK_CASES, play } from '../support/casebook.mjs';
import { FAULTS } from '../support/faults.mjs';
import { INCIDENTS, buildOrders, startOrders } from '../support/orders.mjs';
import { startTarget } from '../support/target.mjs';

const ofTarget = (target, name) => ({
  name,
  faulty: () => startTarget(target, { args: [name] }),
  mended: () => startTarget(target, { args: [name, 'mended'] }),
});
const all = [
  ...FAULTS.map(([, name, title, recording]) => ({
    ...ofTarget('Faults', name),
    title,
    remedy: /./,
    recording,
    rounds: 3,
  })),
  // The twin of Cache is a sawtooth, which is a growth until it has been seen to empty.
  ...[...CASES, ...SOAK_CASES].map(([name, title, remedy]) => ({
    ...ofTarget('Casebook', name),
    title,
    remedy,
    twinRounds: name === 'Cache' ? 8 : undefined,
  })),
  ...INCIDENTS.map(([name, title, remedy]) => ({
    name: `Orders ${name}`,
    title,
    remedy,
    faulty: () => startOrders(name),
    mended: startOrders,
  })),
].filter(({ name }) => new RegExp(process.env.CASES ?? '').test(name));

const isWarning = ({ severity }) => severity !== 'info';

function grade({ title, remedy }, found, ofTwin) {
  const right = found.find((finding) => title.test(finding.title) && remedy.test(finding.remedy));
  const others = found.filter((finding) => finding !== right && isWarning(finding));
  if (ofTwin.length) return 'wrong';
  if (right) return others.length ? 'vague' : 'right';
  if (!others.length) return 'silent';
  return others.every(({ kind }) => kind === 'memory_growth') ? 'vague' : 'wrong';
}

test('every fault is diagnosed rightly', async (t) => {
  if (all.some(({ mended }) => mended === startOrders)) await buildOrders();
  const tally = { right: 0, vague: 0, wrong: 0, silent: 0 };
  const twins = new Map();
  for (const one of all) {
    const { name, rounds, twinRounds = rounds, recording } = one;
    const found = (await play(t, one.faulty(), rounds, { recording, withInfo: true })).at(-1);
    if (!twins.has(one.mended)) twins.set(one.mended, (await play(t, one.mended(), twinRounds, { recording })).at(-1));
    const verdict = grade(one, found, twins.get(one.mended));
    tally[verdict]++;
    console.log(verdict.padEnd(7), name);
    for (const { title } of verdict === 'right' ? [] : [...found, ...twins.get(one.mended)])
      console.log(`          ${title}`);
  }
  console.log(tally);
  assert.equal(tally.right, all.length);
});
