// Values: that they are right, who may read them, and that they reach nothing else.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { STOPPING_METHODS } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { zstd } from '../support/dumps.mjs';
import { BINARY, run, scratchDirectory } from '../support/process.mjs';
import { RUNTIMES } from '../support/target.mjs';
import { checkSample, startValuables, valuesOf } from '../support/valuables.mjs';
import { during } from '../support/watched.mjs';

async function watchValuables(t, { args = ['--allow-values'], ...options } = {}) {
  const program = await startValuables(t, options);
  const daemon = during(t, await startDaemon({ pids: [program.pid], args }));
  await daemon.target(program.pid);
  const ask = (role, body) =>
    daemon.request('POST', `/targets/${program.pid}/snapshots`, {
      token: daemon.token(role),
      body: { values: true, max_pause_ms: 10_000, ...body },
    });
  const take = async (body) => {
    const answer = await ask('values', body);
    assert.equal(answer.status, 201, JSON.stringify(answer.body));
    return { id: answer.body.id, ...valuesOf(daemon, answer.body) };
  };
  return { program, daemon, ask, take };
}

const shares = (rows) => rows.map(({ text, share }) => [text, share]);

for (const runtime of RUNTIMES) {
  test(`fields and entries read as .NET ${runtime} writes them`, async (t) => {
    const { program, take } = await watchValuables(t, { runtime });
    for (const method of STOPPING_METHODS) await checkSample(await take({ method }), program.expected);
  });
}

test('the commonest values, prefixes and keys are those of the instant of the snapshot', async (t) => {
  const { program, take } = await watchValuables(t);
  const { get, request, type, instance } = await take();
  await program.ask('plant later');
  const entry = await type('Valuables.Entry');
  const tally = (query) => get(`types/${entry.id}/values?${query}`);
  const countries = await tally('field=Country');
  assert.deepEqual(shares(countries.items), [
    ['The Netherlands', 0.75],
    ['Portugal', 0.25],
  ]);
  assert.deepEqual([countries.sampled, countries.items[1].bytes], [false, 2500 * (entry.bytes / entry.count + 40)]);
  assert.deepEqual(countries.fields.toSorted(), ['Body', 'Country', 'Key', 'Status']);
  assert.deepEqual(shares((await tally('field=Status')).items), [
    ['New', 0.9],
    ['Paid', 0.1],
  ]);

  const prefixes = [
    ['search:shoes:', 0.94],
    ['user:', 0.06],
  ];
  const cache = 'System.Collections.Generic.Dictionary<System.String, Valuables.Entry>';
  assert.deepEqual(shares((await tally('field=Key')).prefixes), prefixes);
  assert.deepEqual(shares((await get(`objects/${await instance(cache)}/keys`)).prefixes), prefixes);
  const sample = (await type('Valuables.Sample')).id;
  assert.equal((await get(`types/${sample}/values?field=Shared&keys=true`)).counted, 300);
  for (const [field, text] of [
    ['Parcel.Corner.Y', '-4'],
    ['Four.[2]', '12'],
    ['WithNul', 'a\0b\0'],
    ['Empty', ''],
  ])
    assert.equal((await get(`types/${sample}/values?field=${field}`)).items[0].text, text);
  assert.match(await get(`types/${sample}/values?field=WithNul&format=csv`), /^a␀b␀,string,/m);
  assert.match(
    (await request(`types/${entry.id}/values?field=Cuntry`)).body.detail,
    /no field "Cuntry"; it has .*Country/,
  );
  assert.equal((await request(`types/${entry.id}/values?field=Key&keys=true`)).status, 400);

  const [duplicate] = (await get('waste?kind=duplicate_strings&values=true')).items;
  assert.equal(duplicate.text, 'The Netherlands');
  assert.equal((await get('waste?kind=duplicate_strings')).items[0].text, null);
});

test('past the cap, a sample keeps the shares and every rare class', async (t) => {
  const { program, take } = await watchValuables(t, { args: ['--allow-values', '--max-values', '8MiB'] });
  await program.ask('grow 190000');
  await program.ask('more');
  const values = await take();
  const kept = await values.get('values');
  assert.ok(kept.sampled && kept.bytes <= 8 << 20 && kept.bytes > 2 << 20, JSON.stringify(kept));
  const tally = await values.get(`types/${(await values.type('Valuables.Entry')).id}/values?field=Key`);
  assert.ok(tally.sampled && tally.counted > 1000 && tally.counted < 200_000, `${tally.counted}`);
  assert.ok(Math.abs(tally.prefixes[0].share - 0.94) < 0.04, `${tally.prefixes[0].share}`);
  assert.match(tally.notes[0], /uniform sample/);
  const cache = await values.instance('System.Collections.Generic.Dictionary<System.String, Valuables.Entry>');
  const late = (await values.get(`objects/${cache}/keys`)).prefixes.find(({ text }) => text === 'late:');
  assert.ok(Math.abs(late.share - 1 / 3) < 0.05, `${late.share}`);
  await checkSample(values, program.expected);
});

test('only the values token reads them, each request is logged, and they go when deleted', async (t) => {
  const { program, daemon, ask, take } = await watchValuables(t);
  const { id, request, type, instance } = await take();
  const object = await instance('Valuables.Sample');
  const paths = [
    'values',
    `objects/${object}/values`,
    `objects/${object}/keys`,
    `types/${(await type('Valuables.Entry')).id}/values`,
    'waste?values=true',
  ];
  for (const role of ['admin', 'read', 'metrics']) {
    assert.equal((await ask(role)).status, 403);
    for (const path of paths)
      assert.equal(
        (await daemon.request('GET', `/snapshots/${id}/${path}`, { token: daemon.token(role) })).status,
        403,
        path,
      );
  }
  assert.equal((await request(paths[1])).headers.get('cache-control'), 'no-store');
  await daemon.waitFor(new RegExp(`values asked for by 127.0.0.1.*objects/${object}/values`));
  const printed = await run([BINARY, 'token', '--values', '--state-dir', daemon.stateDir]);
  assert.equal(printed.stdout.trim(), daemon.token('values'));

  assert.equal((await request('values', 'DELETE')).status, 204);
  for (const path of paths) assert.equal((await request(path)).status, 410, path);
  assert.equal((await valuesOf(daemon, await daemon.snapshot(program.pid)).request('values')).status, 409);
});

test('they are off by default, and a section decides for its target', async (t) => {
  const off = await watchValuables(t, { args: [] });
  assert.equal(existsSync(join(off.daemon.stateDir, 'values.token')), false);
  assert.match((await off.ask('admin')).body.detail, /--allow-values/);
  assert.match((await run([BINARY, 'link', '--values', '--state-dir', off.daemon.stateDir])).stderr, /--allow-values/);

  for (const [text, status] of [
    ['allow-values = yes\n[target Valuables]\nallow-values = no\n', 403],
    ['[target Other]\nallow-values = yes\n', 403],
    ['[target Valu*]\nallow-values = yes\n', 201],
  ]) {
    const config = join(scratchDirectory(), 'config');
    writeFileSync(config, text);
    const { ask } = await watchValuables(t, { args: ['--config', config] });
    assert.equal((await ask('values')).status, status, text);
  }
});

/** The bytes, and every gzip stream and zstd frame in them. */
function* unpacked(bytes) {
  yield bytes;
  if (bytes[0] === 0x1f && bytes[1] === 0x8b) yield gunzipSync(bytes);
  for (let at = -1; (at = bytes.indexOf(Buffer.from('28b52ffd', 'hex'), at + 1)) >= 0;)
    yield zstd(bytes.subarray(at), '-d');
}

test('a planted string reaches no file, export, finding, metric or log', async (t) => {
  const { program, daemon, take } = await watchValuables(t, { args: ['--allow-values', '--verbose'] });
  const secret = `secret-${randomUUID()}`;
  await program.ask(`plant ${secret}`);
  const { id, get, request, type } = await take();
  const found = await get(`types/${(await type('Valuables.Entry')).id}/values?field=Country&filter=${secret}`);
  assert.equal(found.items[0].count, 10_000);

  const places = [
    (await daemon.request('GET', '/metrics')).bytes,
    (await daemon.request('GET', `/snapshots/${id}?format=text`)).bytes,
  ];
  for (const path of [
    'findings',
    'waste',
    ...['heapwatch', 'gcdump', 'pprof'].map((format) => `export?format=${format}`),
  ])
    places.push((await request(path)).bytes);
  assert.match(readFileSync(`/proc/${daemon.pid}/limits`, 'utf8'), /core file size +[01] /);
  await daemon.stop();
  for (const entry of readdirSync(daemon.stateDir, { recursive: true, withFileTypes: true }))
    if (entry.isFile()) places.push(readFileSync(join(entry.parentPath, entry.name)));
  const all = Buffer.concat([...places, Buffer.from(daemon.stderr)].flatMap((bytes) => [...unpacked(bytes)]));
  assert.ok(all.includes('Valuables.Entry'));
  assert.deepEqual(
    ['utf8', 'utf16le'].filter((encoding) => all.includes(secret, 0, encoding)),
    [],
  );
});
