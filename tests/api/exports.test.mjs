// A snapshot leaves in other tools' formats, and comes back in our own.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { eventually, run } from '../support/process.mjs';
import { readGcdump } from './gcdump.mjs';
import { assertProblem, startKnownHeap, startSleeper, sum, watch } from './helpers.mjs';

const program = await startKnownHeap();
const daemon = await watch([program]);
const plain = await daemon.snapshot(program.pid);

async function download({ id }, query) {
  const { status, bytes, body } = await daemon.request('GET', `/snapshots/${id}/export?${query}`);
  assert.equal(status, 200, body.detail);
  return bytes;
}

/** As protoc reads it: the names of the sample types, and each sample's values and stack, innermost first. */
async function readProfile(file) {
  const command = ['protoc', '--proto_path=tests/api', '--decode=Profile', 'profile.proto'];
  const { code, stdout, stderr } = await run(command, { input: gunzipSync(file) });
  assert.equal(code, 0, stderr);
  const strings = [...stdout.matchAll(/^string_table: "(.*)"$/gm)].map(([, text]) => text);
  const messages = (name) =>
    [...stdout.matchAll(new RegExp(`^${name} \\{\n([^]*?)^\\}`, 'gm'))].map(([, text]) => text);
  const numbers = (text, field) => [...text.matchAll(new RegExp(` ${field}: (\\d+)`, 'g'))].map(([, n]) => Number(n));
  const index = (name, field) =>
    new Map(messages(name).map((text) => [numbers(text, 'id')[0], numbers(text, field)[0]]));
  const [functions, names] = [index('location', 'function_id'), index('function', 'name')];
  assert.equal(strings[0], '');
  return {
    types: messages('sample_type').map((text) => strings[numbers(text, 'type')[0]]),
    samples: messages('sample').map((text) => ({
      values: numbers(text, 'value'),
      type: strings[numbers(text, 'str')[0]],
      stack: numbers(text, 'location_id').map((location) => strings[names.get(functions.get(location))]),
    })),
  };
}

test('the dominator tree as pprof adds up to the live heap, under its holders', async () => {
  const { types, samples } = await readProfile(await download(plain, 'format=pprof'));
  assert.deepEqual(types, ['inuse_objects', 'inuse_space']);
  assert.deepEqual(
    [0, 1].map((i) => sum(samples, ({ values }) => values[i])),
    [plain.live_objects, plain.live_bytes],
  );
  const tokens = samples.find(({ stack }) => stack[0] === 'Known.Token');
  assert.equal(tokens.values[0], 100_000);
  assert.match(tokens.stack.join(' < '), /^Known\.Token < Known\.Token\[\] < .*Known\.Contents\.Tokens$/);
  const missing = await daemon.request('GET', `/snapshots/${plain.id}/export?format=pprof&profile=allocations`);
  assertProblem(missing, 409, 'conflict', /recording/);
});

test("allocations as pprof have Go's four sample types, and the API's totals", async () => {
  await daemon.put(`/targets/${program.pid}/recordings/allocations`);
  await program.ask('add 300000');
  const snapshot = await daemon.snapshot(program.pid);
  const { types, samples } = await readProfile(await download(snapshot, 'format=pprof'));
  assert.deepEqual(types, ['alloc_objects', 'alloc_space', 'inuse_objects', 'inuse_space']);

  const { items } = await daemon.get(`/snapshots/${snapshot.id}/allocations?level=module`);
  assert.equal(
    sum(samples, ({ values }) => values[1]),
    sum(items, (row) => row.exclusive_bytes),
  );
  const added = samples.filter(({ type }) => type === 'Known.Added');
  assert.ok(sum(added, ({ values }) => values[3]) > 0);
  assert.ok(added.every(({ stack }) => stack.some((name) => name.includes('Known.Program'))));
});

test('a .gcdump holds each live object, reachable from its top', async () => {
  const { nodes, top, totalBytes } = readGcdump(await download(plain, 'format=gcdump'));
  const reached = new Set([top]);
  for (const index of reached) for (const child of nodes[index].children) reached.add(child);
  assert.equal(reached.size, nodes.length);
  assert.deepEqual([totalBytes, sum(nodes, ({ size }) => size)], [plain.live_bytes, plain.live_bytes]);
  assert.equal(nodes.filter(({ address }) => address).length, plain.live_objects);
  assert.equal(nodes.filter(({ type }) => type === 'Known.Größe注文').length, 1);

  const [tokens] = nodes.find(({ type }) => type === '[static var Known.Contents.Tokens]').children;
  assert.deepEqual([nodes[tokens].type, nodes[tokens].children.length], ['Known.Token[]', 100_000]);
});

test('another daemon imports our file and compares it, and refuses a damaged one', async () => {
  const other = await watch([startSleeper()]);
  const upload = (body) => other.request('POST', '/snapshots?name=imported', { body });
  const before = await download(plain, 'format=heapwatch');
  await program.ask('drop');
  await program.ask('add 12');
  const after = await download(await daemon.snapshot(program.pid), 'format=heapwatch');

  const flipped = Buffer.from(before);
  flipped[flipped.length >> 1] ^= 1;
  for (const body of [flipped, before.subarray(0, -100), Buffer.from('{}'), Buffer.alloc(0)]) {
    assertProblem(await upload(body), 400, 'invalid', /cannot import/);
  }
  assert.equal((await other.get('/targets')).total, 1);
  const snapshotFiles = () =>
    readdirSync(other.stateDir, { recursive: true }).filter((path) => path.includes('snapshots/'));
  await eventually(() => snapshotFiles().length === 0);

  const [first, second] = [(await upload(before)).body, (await upload(after)).body];
  assert.deepEqual([first.cause, first.name, first.generations], ['imported', 'imported', plain.generations]);
  const { items } = await other.get(`/snapshots/${second.id}/types?baseline=${first.id}&filter=Known.Adde?`);
  assert.equal(items[0].change.count, 12);
  assert.equal((await other.get(`/targets/${first.target}`)).state, 'imported');
});
