// Each mistake gets a message that names its cause, and leaves the daemon and its data as they were.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { BINARY, Child, run, scratchDirectory } from '../support/process.mjs';
import { assertProblem, rawRequest, startSleeper, watch } from './helpers.mjs';

const sleeper = startSleeper();
const daemon = await watch([sleeper]);
const target = `/targets/${sleeper.pid}`;
const kept = await daemon.snapshot(sleeper.pid, { name: 'kept' });
const headers = ['Host: localhost', `Authorization: Bearer ${daemon.token()}`];

test('a malformed body', async () => {
  for (const [method, path, body, detail] of [
    ['POST', '/targets', undefined, /which process/],
    ['POST', '/targets', '{"pid":', /not JSON.*line 1/],
    ['POST', '/targets', 'pid=12', /not JSON/],
    ['POST', '/targets', '[1]', /JSON object/],
    ['POST', '/targets', '{"pid":1,"pid":2}', /duplicate/],
    ['POST', '/targets', Buffer.from('{"\xff":1}', 'latin1'), /not JSON/],
    ['POST', '/targets', '['.repeat(60_000), /not JSON/],
    ['POST', '/targets', { pid: '12' }, /pid must be a whole number/],
    ['POST', '/targets', { pid: -1 }, /pid must be/],
    ['POST', '/targets', { pid: 2 ** 32 + sleeper.pid }, /pid must be/],
    ['POST', '/targets', { process: 1 }, /unknown field "process".*takes pid/],
    ['POST', `${target}/snapshots`, { method: 'magic' }, /magic/],
    ['POST', `${target}/snapshots`, { max_pause_ms: 0 }, /max_pause_ms must be/],
    ['POST', `${target}/snapshots`, { force_gc: 'yes' }, /true or false/],
    ['POST', `${target}/snapshots`, { name: 'n'.repeat(201) }, /at most 200/],
    ['PATCH', target, { interval_seconds: 0.01 }, /at least 1/],
    ['PATCH', `/snapshots/${kept.id}`, {}, /new name/],
    ['PATCH', `/snapshots/${kept.id}`, '{"name":"a\\u0000b"}', /not JSON/],
    ['PUT', `${target}/recordings/identity`, { duration_seconds: -5 }, /duration_seconds must be/],
  ]) {
    assertProblem(await daemon.request(method, path, { body }), 400, 'invalid', detail);
  }
});

test('a body as an editor saves it', async () => {
  const { status } = await daemon.request('POST', '/targets', { body: `\ufeff{ "pid": ${sleeper.pid} }\r\n` });
  assert.equal(status, 200);
});

test('a malformed parameter', async () => {
  for (const [path, detail] of [
    ['/targets?limit=10001', /limit must be a whole number from 0 to 10000/],
    ['/targets?limit=-1', /limit must be/],
    ['/targets?offset=1e3', /offset must be/],
    ['/targets?offset=99999999999999999999999', /offset must be/],
    ['/targets?limit=1&limit=2', /twice/],
    ['/targets?sort=size', /cannot sort by "size".*resident_bytes/],
    ['/targets?sort=-change.bytes', /needs a baseline/],
    ['/targets?format=xml', /json or csv/],
    ['/targets?page=2', /unknown parameter "page".*limit/],
    ['/targets?filter=%00', /%00/],
    ['/targets?filter=%ff', /UTF-8/],
    [`/targets?filter=${'*a'.repeat(600)}`, /at most 1024/],
    [`${target}/timeline?from=yesterday`, /from must be a time/],
    [`${target}/timeline?from=-1m&to=-5m`, /later than/],
    [`${target}/timeline?points=1`, /points must be/],
    [`/snapshots/${kept.id}/types?generation=3`, /gen0, gen1, gen2, loh, poh or frozen/],
  ]) {
    assertProblem(await daemon.request('GET', path), 400, 'invalid', detail);
  }
});

test('something that is not there', async () => {
  for (const [path, detail] of [
    ['/nothing', /openapi\.yaml/],
    ['/targets/nobody', /nobody/],
    ['/snapshots/s-0000000000', /s-0000000000/],
    [`/snapshots/${kept.id}?baseline=s-0000000000`, /s-0000000000/],
    [`/snapshots/${kept.id}?baseline=previous`, /no snapshot before/],
    [`${target}/snapshots/previous`, /snapshot/],
    [`${target}/recordings/video`, /video/],
    ['/jobs/j-0000000000', /j-0000000000/],
  ]) {
    assertProblem(await daemon.request('GET', path), 404, 'not-found', detail);
  }
  const wrongMethod = await daemon.request('GET', `${target}/gc`);
  assertProblem(wrongMethod, 405, 'method', /takes POST/);
  assert.equal(wrongMethod.headers.get('allow'), 'POST');
});

test('a pid that is missing', async () => {
  const { pid, exited } = new Child(['true']);
  await exited;
  assertProblem(await daemon.request('POST', '/targets', { body: { pid } }), 404, 'not-found', new RegExp(`${pid}`));
});

test('a pid that is not permitted', async (t) => {
  // From a user namespace of its own, as an ordinary user there, it has no right to a process outside.
  const wrapper = ['unshare', '--map-user=1000', '--map-group=1000'];
  const stranger = await startDaemon({ program: ['sleep', '3600'], wrapper });
  t.after(() => stranger.stop());
  const { id, capabilities } = await stranger.post('/targets', { pid: sleeper.pid });
  const { reason, remedy } = capabilities.find(({ name }) => name === 'regions');
  assert.match(reason, /^not permitted to read \/proc\/\d+\/mem$/);
  assert.match(remedy, /CAP_SYS_PTRACE/);
  const answer = await stranger.request('POST', `/targets/${id}/snapshots`);
  assertProblem(answer, 403, 'not-permitted', new RegExp(`${sleeper.pid}.*CAP_SYS_PTRACE`));
});

test('a process that is not .NET has a summary with no heap, and says why for the rest', async () => {
  assert.equal((await daemon.get(target)).runtime, null);
  assert.ok(kept.memory.resident_bytes > 0);
  assert.deepEqual(
    [kept.live_bytes, kept.breakdown, kept.loh.verdict, kept.gc.server, kept.generations.gen2.size_bytes],
    [null, null, null, null, null],
  );
  for (const [method, path] of [
    ['POST', `${target}/gc`],
    ['POST', `${target}/leak-hunt`],
    ['GET', `/snapshots/${kept.id}/types`],
  ]) {
    const { status, body } = await daemon.request(method, path);
    assert.ok(status === 409 || status === 422, `${path}: ${status}`);
    assert.match(body.detail, /\.NET/);
  }
});

test('a request that is too large or has two lengths', async () => {
  const post = (lines, body) => rawRequest(daemon, ['POST /api/v1/targets HTTP/1.1', ...headers, ...lines], body);
  assertProblem(await post(['Content-Length: 65537']), 413, 'too-large', /65536 bytes/);
  const chunked = `10001\r\n${' '.repeat(0x10001)}\r\n0\r\n\r\n`;
  assertProblem(await post(['Transfer-Encoding: chunked'], chunked), 413, 'too-large', /65536 bytes/);
  assert.equal((await post(['Transfer-Encoding: chunked', 'Content-Length: 5'])).status, 400);
  assert.equal((await post([`X-Long: ${'a'.repeat(33_000)}`])).status, 431);
  assertProblem(await daemon.request('GET', `/targets?filter=${'a'.repeat(5000)}`), 414, 'url-too-long', /4096/);
});

test('a port in use', async () => {
  const { host } = new URL(daemon.url);
  const second = await run([
    BINARY,
    'serve',
    '--pid',
    sleeper.pid,
    '--listen',
    host,
    '--state-dir',
    scratchDirectory(),
  ]);
  assert.notEqual(second.code, 0);
  assert.match(second.stderr, /in use/);
});

test('after all that, the daemon and its data are unharmed', async () => {
  assert.equal((await daemon.get('/healthz')).status, 'ok');
  assert.deepEqual(
    (await daemon.get(`${target}/snapshots`)).items.map(({ name }) => name),
    ['kept'],
  );
  assert.deepEqual(await daemon.get(`/snapshots/${kept.id}`).then(({ memory }) => memory), kept.memory);
});
