// Reports to pass on, and the commands that answer from a file.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { BINARY, eventually, run, scratchDirectory } from '../support/process.mjs';
import { startValuables } from '../support/valuables.mjs';
import { during } from '../support/watched.mjs';

const heapwatch = (...args) => run([BINARY, ...args]);

test('reports and gates name the holder', async (t) => {
  const program = await startValuables(t);
  const daemon = during(t, await startDaemon({ pids: [program.pid] }));
  await daemon.target(program.pid);
  await eventually(async () => (await daemon.get(`/targets/${program.pid}/timeline`)).samples.length > 1);
  const ids = [];
  for (let round = 0; round < 3; round++) {
    await program.ask('grow 40000');
    ids.push((await daemon.snapshot(program.pid, { name: '<img src=x> | *@all*' })).id);
  }
  const download = (query) => daemon.request('GET', `/snapshots/${ids[2]}/export?${query}`);
  const file = join(scratchDirectory(), 'after.heapwatch');
  writeFileSync(file, (await download('')).bytes);

  await t.test('HTML is one file, with the charts and the changes', async () => {
    const { body, headers } = await download(`format=html&baseline=${ids[0]}`);
    assert.match(headers.get('content-disposition'), /\.html"/);
    assert.match(
      body,
      /Path: static Valuables\.Program\.cache[^]*<polyline[^>]*points="0\.0,[^]*conic-gradient.* 100\.00%\)[^]*Classes that changed most[^]*Valuables\.Entry<td>[^<]*<td>\+80,000/,
    );
    assert.doesNotMatch(body, /<img|<script|<link|https?:|url\(/);
  });

  await t.test('Markdown has tables, and names stay text', async () => {
    const { body } = await download('format=markdown');
    assert.ok(body.includes('\\<img src=x\\> \\| \\*@&#8203;all\\*'), body);
    assert.match(
      body,
      /^## Findings\n\n\*\*warning\*\* [^]*^\|---\|--:\|--:\|\n[^]*^\| Valuables\.Entry \| .* \| 130,000 \|$/m,
    );
    assert.match((await heapwatch('report', file, '--format', 'markdown')).stdout, /^# Valuables\n/);
    assert.match((await heapwatch('report', file)).stdout, /^ +Path: static Valuables\.Program\.cache/m);
    assert.equal((await heapwatch('report', file, '--format', 'pdf')).code, 2);
  });

  await t.test('the report says why fewer live bytes are resident than the heap has', async () => {
    await program.ask('reserve');
    const { id } = await daemon.snapshot(program.pid);
    const text = (await daemon.get(`/snapshots/${id}?format=text`)).replace(/\s+/g, ' ');
    const [resident, live] = [/ Live objects (\S+ MiB)/, /Managed heap Live (\S+ MiB)/].map(
      (row) => text.match(row)[1],
    );
    assert.ok(
      text.includes(`Live objects are ${resident} here and ${live} under Managed heap, since only resident`),
      text,
    );
    await program.ask('release');
  });

  await t.test('paths takes a name with or without its namespaces', async () => {
    assert.match(
      (await heapwatch('paths', file, 'Valuables.Entry')).stdout,
      /130,000 .* static Valuables\.Program\.cache > /,
    );
    assert.match((await heapwatch('paths', file, 'Dictionary<String,Valuables.Entry>')).stdout, /: 1 live/);
    assert.match((await heapwatch('paths', file, 'Base')).stdout, /Valuables\.Program\.sample/);
    assert.match((await heapwatch('paths', file, 'Entry')).stderr, /could be .* or .*: give its namespace/);
  });

  await t.test('a gate on growth names the holder, however small the growth and whatever the formats', async () => {
    await program.ask('grow 100');
    const { id } = await daemon.snapshot(program.pid);
    const dump = join(scratchDirectory(), 'later.gcdump');
    writeFileSync(dump, (await daemon.request('GET', `/snapshots/${id}/export?format=gcdump`)).bytes);
    const { code, stdout } = await heapwatch('diff', file, dump, '--fail-on-growth', '1KiB');
    assert.match(stdout, /Who holds Valuables\.Entry: 130,100 live[^]*cache/);
    assert.equal(code, 3);
    assert.equal((await heapwatch('report', dump, '--max-instances', 'Valuables.Base=0')).code, 1);
  });

  await t.test('--classes lists every class, largest first, and claims no findings', async () => {
    const { types } = JSON.parse((await heapwatch('report', file, '--json')).stdout);
    const { stdout } = await heapwatch('report', file, '--classes');
    const counts = [...stdout.split(/^Classes with live objects: .*$/m)[1].matchAll(/B +([\d,]+) {2}\S/g)];
    assert.ok(types.length > 100);
    assert.deepEqual(
      counts.map(([, count]) => Number(count.replaceAll(',', ''))).toSorted(),
      types.map(({ count }) => count).toSorted(),
    );
    assert.match(stdout, /objects {2}class\n(.*\n){0,4}.* 130,000 {2}Valuables\.Entry\n/);
    assert.doesNotMatch(stdout, /Findings/);
  });

  await t.test('--max-instances passes a class with no objects, and never a typo', async () => {
    const gate = (...limits) => heapwatch('report', file, ...limits.flatMap((limit) => ['--max-instances', limit]));
    assert.equal((await gate('Valuables.Entry=130000', 'Valuables.Session=0')).code, 0);
    const over = await gate('Valuables.Session=0', 'Valuables.Entry=129999');
    assert.match(over.stdout, /More than 129,999 of Valuables\.Entry[^]*Valuables\.Program\.cache/);
    assert.equal(over.code, 3);
    for (const name of ['Valuables.Sesion', 'System.IDisposable', 'System.Collections.Generic.List<T>']) {
      const { code, stderr } = await gate(`${name}=0`);
      assert.match(stderr, /had loaded no class named/);
      assert.equal(code, 1);
    }
    assert.equal((await gate('Valuables.Entry')).code, 2);
  });
});
