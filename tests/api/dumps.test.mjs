// Core dumps and .gcdump files, through the commands and the API.
import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { startDaemon } from '../support/daemon.mjs';
import { createDump, dacOptions, openFiles, zstd } from '../support/dumps.mjs';
import { BINARY, eventually, ROOT, run, scratchDirectory } from '../support/process.mjs';
import { RUNTIMES } from '../support/target.mjs';
import { checkSample, startValuables, valuesOf } from '../support/valuables.mjs';
import { during } from '../support/watched.mjs';

async function report(file, ...args) {
  const { code, stdout, stderr } = await run([BINARY, 'report', file, '--json', ...args]);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

const own = ({ types }) =>
  types
    .filter(({ name }) => /Valuables\./.test(name))
    .map(({ name, count, bytes }) => [name, count, bytes])
    .sort();

function save(bytes) {
  const file = join(scratchDirectory(), 'file');
  writeFileSync(file, bytes);
  return file;
}

const open = async (t, ...args) => during(t, await openFiles(...args));

describe('dumps', { concurrency: 2 }, () => {
  for (const runtime of RUNTIMES) {
    test(`a core of .NET ${runtime} gives what a live snapshot gives`, async (t) => {
      const program = await startValuables(t, { runtime });
      const live = JSON.parse((await run([BINARY, 'snapshot', program.pid, '--json', '--max-pause', '10s'])).stdout);
      const core = await createDump(program.pid, { runtime });
      const threads = (await run(['readelf', '--notes', core])).stdout.match(/NT_PRSTATUS/g).length;
      await program.stop();
      const read = await report(core, ...dacOptions(runtime));
      assert.deepEqual(own(read), own(live));
      assert.deepEqual([read.capture.method, read.capture.pause_ms], ['core', null]);
      assert.deepEqual([read.resources.thread_count, read.resources.descriptor_count], [threads, null]);

      const daemon = await open(t, core, '--allow-values', ...dacOptions(runtime));
      const [target] = (await daemon.get('/targets')).items;
      assert.match(target.runtime.version, new RegExp(`^${runtime}\\.0\\.\\d+$`));
      const values = valuesOf(daemon, await daemon.latest());
      await checkSample(values, program.expected);
      assert.deepEqual(
        (await values.get('async?filter=Valuables')).items.map(({ count }) => count),
        [5],
      );
      assert.ok((await values.get('threads')).items.some(({ stack }) => /Thread.Sleep.*Valuables/.test(stack)));
      const [{ root }] = (await values.get(`types/${(await values.type('Valuables.Entry')).id}/paths`)).items;
      assert.equal(root.name, 'Valuables.Program.cache');
      rmSync(core);
    });
  }

  test('the seed of the .gcdump fuzz target is read to its end', async () => {
    const { types, live_objects, live_bytes, taken_at } = await report(join(ROOT, 'tests/fuzz/seeds/gcdump/small'));
    assert.deepEqual([live_objects, live_bytes, taken_at], [6, 2160, '2025-11-29T08:00:00.000Z']);
    assert.equal(types.find(({ name }) => name === 'App.Cache.Item').count, 2);
  });

  test('open and diff name what grew, in whatever order the dumps are given', async (t) => {
    const program = await startValuables(t);
    const cores = [];
    for (let round = 0; round < 3; round++) {
      await program.ask('grow 40000');
      cores.push(await createDump(program.pid));
    }
    const taken = join(scratchDirectory(), 'taken');
    await program.ask('grow 40000');
    await run([BINARY, 'snapshot', program.pid, '--output', taken, '--max-pause', '10s']);
    const daemon = await open(t, cores[2], taken, cores[0], cores[1], ...dacOptions());
    const [target, ...others] = (await daemon.get('/targets')).items;
    assert.deepEqual([others, target.snapshot_count], [[], 4]);
    assert.equal((await daemon.request('GET', '/sign-in')).body.link_only, true);
    assert.match((await (await fetch(`${daemon.url}/api/v1/targets`)).json()).detail, /link that `heapwatch open`/);
    const { items } = await daemon.get(`/targets/${target.id}/snapshots/latest/findings`);
    assert.match(items[0].title, /Valuables\.Program\.cache/);

    const { code, stdout } = await run([
      BINARY,
      'diff',
      cores[0],
      cores[1],
      '--fail-on-growth',
      '1MiB',
      ...dacOptions(),
    ]);
    assert.match(stdout, /Findings\n +warning[^]*Valuables\.Program\.cache[^]*Remedy/);
    assert.equal(code, 3);
    for (const core of cores) rmSync(core);
  });

  test('a crash dump imports plain or compressed, with progress, and once', async (t) => {
    const core = join(scratchDirectory(), 'crash');
    const program = await startValuables(t, { env: { DOTNET_DbgEnableMiniDump: '1', DOTNET_DbgMiniDumpName: core } });
    const daemon = during(t, await startDaemon({ pids: [program.pid], args: dacOptions() }));
    await program.ask('crash');
    await program.waitFor(/Dump successfully written/);
    const bytes = readFileSync(core);
    const send = (body, headers) =>
      daemon.request('POST', '/snapshots?taken_at=2026-01-02T03:04:05Z', { body, headers });
    const started = await send(zstd(bytes), { prefer: 'respond-async' });
    assert.deepEqual([started.status, started.body.kind], [202, 'import']);
    const outcome = ({ body }) =>
      eventually(async () => {
        const job = await daemon.get(`/jobs/${body.id}`);
        return job.state === 'done' && job;
      });
    const { created, result } = await outcome(started);
    const copy = await daemon.request('GET', `/snapshots/${result.id}/export`);
    const repeated = await outcome(await send(copy.bytes, { prefer: 'respond-async' }));
    assert.deepEqual([created, repeated.created, repeated.result.id], [true, false, result.id]);
    for (const body of [gzipSync(bytes, { level: 1 }), bytes]) {
      const again = await send(body);
      assert.deepEqual([again.status, again.body.taken_at], [200, '2026-01-02T03:04:05.000Z']);
      assert.equal(
        (await daemon.get(`/snapshots/${again.body.id}/types?filter=Valuables.Entry`)).items[0].count,
        10_000,
      );
    }
    rmSync(core);
  });

  test('a .gcdump has its counts, and no addresses', async (t) => {
    const program = await startValuables(t);
    const daemon = during(t, await startDaemon({ pids: [program.pid] }));
    await daemon.target(program.pid);
    const { id } = await daemon.snapshot(program.pid);
    const { bytes } = await daemon.request('GET', `/snapshots/${id}/export?format=gcdump`);
    const output = join(scratchDirectory(), 'converted');
    const read = await report(save(bytes), '--output', output);
    assert.deepEqual(own(await report(output)), own(read));
    assert.equal(read.types.find(({ name }) => name === 'Valuables.Entry').count, 10_000);

    const imported = await daemon.post('/snapshots', bytes);
    const original = await daemon.post('/snapshots', (await daemon.request('GET', `/snapshots/${id}/export`)).bytes);
    assert.equal(original.target, imported.target);
    const type = (await daemon.get(`/snapshots/${imported.id}/types?filter=Valuables.Sample`)).items[0];
    const [{ address, generation }] = (await daemon.get(`/snapshots/${imported.id}/types/${type.id}/instances`)).items;
    assert.deepEqual([address, generation], [null, null]);
    assert.equal(
      (await daemon.request('POST', '/snapshots', { body: bytes.subarray(0, bytes.length >> 1) })).status,
      400,
    );
  });

  test('a dump that cannot be read says what it is, and what to collect', async (t) => {
    const program = await startValuables(t);
    const whole = await createDump(program.pid);
    const core = readFileSync(whole);
    const foreign = Buffer.from(core.subarray(0, 1 << 20));
    foreign.writeUInt16LE(process.arch === 'x64' ? 183 : 62, 18);
    for (const [file, message] of [
      [await createDump(program.pid, { kind: 'normal' }), /Mini or Triage.*dotnet-dump collect/],
      [await createDump(program.pid, { kind: 'triage' }), /Mini or Triage/],
      [save(core.subarray(0, core.length >> 1)), /truncated/],
      [save(zstd(core).subarray(0, 100_000)), /truncated/],
      [save(foreign), /arm64|x86-64|x64/],
      [save(Buffer.concat([Buffer.from('MDMP\x93\xa7', 'latin1'), Buffer.alloc(100)])), /Windows/],
      ['/bin/sh', /no core dump/],
    ]) {
      const { code, stdout, stderr } = await run([BINARY, 'report', file, ...dacOptions()]);
      assert.match(stderr, message);
      assert.deepEqual([code, stdout], [1, '']);
    }
    rmSync(whole);
  });

  test('a core may count its segments in a section header, as one with over 65,534 does', async (t) => {
    const program = await startValuables(t);
    const file = await createDump(program.pid);
    const core = readFileSync(file);
    const [start, count, padded] = [Number(core.readBigUInt64LE(32)), core.readUInt16LE(56), 70_000];
    const table = Buffer.alloc(padded * 56);
    core.copy(table, (padded - count) * 56, start, start + count * 56);
    const section = Buffer.alloc(64);
    section.writeUInt32LE(padded, 44);
    core.writeBigUInt64LE(BigInt(core.length + 64), 32);
    core.writeBigUInt64LE(BigInt(core.length), 40);
    [0xffff, 64, 1].forEach((value, i) => core.writeUInt16LE(value, 56 + 2 * i));
    writeFileSync(file, Buffer.concat([core, section, table]));
    assert.equal(
      (await report(file, ...dacOptions())).types.find(({ name }) => name === 'Valuables.Entry').count,
      10_000,
    );
    rmSync(file);
  });
});
