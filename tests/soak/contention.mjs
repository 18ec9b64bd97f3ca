// Everything that can be asked of a target, all at once, while targets come and go; then a shutdown in the midst of it.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { startWatched, watchOne } from '../support/watched.mjs';

const SECONDS = Number(process.env.SECONDS_EACH ?? 60);
const forever = { after() {} };
const { program, daemon } = await watchOne(forever, {
  interval: '1s',
  args: ['--max-disk', '4MB', '--max-cache', '2MB'],
});
const other = await startWatched(forever);

let seed = 1;
const pick = (items) => items[(seed = (seed * 48271) % 2147483647) % items.length];
const BRIEFLY = { duration_seconds: 1 };
const REQUESTS = [
  ['POST', '/snapshots'],
  ['POST', '/snapshots', { force_gc: true }],
  ['POST', '/gc'],
  ['POST', '/leak-hunt', BRIEFLY],
  ['PUT', '/recordings/identity', BRIEFLY],
  ['DELETE', '/recordings/identity'],
  ['GET', '/timeline'],
  ['GET', '/snapshots/latest/types?baseline=previous'],
  ['GET', '/snapshots/previous/findings'],
  ['PATCH', '', { interval_seconds: 1 }],
];

let stopping = false;
let answered = 0;

async function keepAsking(next) {
  while (!stopping) {
    const [method, path, body] = next();
    const answer = await daemon.request(method, path, { body }).catch((error) => assert.ok(stopping, error));
    assert.notEqual(answer?.status, 500, `${method} ${path}: ${JSON.stringify(answer?.body)}`);
    answered++;
    await sleep(method === 'DELETE' ? 300 : 20);
  }
}

function anyRequest() {
  const [method, path, body] = pick(REQUESTS);
  return [method, `/targets/${pick([program, other]).pid}${path}`, body];
}

const add = ['POST', '/targets', { pid: other.pid }];
const comeAndGo = () => pick([['DELETE', `/targets/${other.pid}`], ...Array(30).fill(add)]);
const clients = Promise.all([comeAndGo, ...Array(5).fill(anyRequest)].map(keepAsking));
await Promise.race([clients, sleep(SECONDS * 1000)]);
stopping = true;
assert.deepEqual(await daemon.stop(), { code: 0, signal: null }, daemon.stderr.slice(-4000));
await clients;
assert.doesNotMatch(daemon.stderr, /Sanitizer/);
for (const each of [program, other]) {
  assert.equal(await each.ask('collect'), 'ok');
  await each.stop();
}
console.log(`${answered} requests answered; both targets are well`);
