// The dashboard's logic, which needs no browser.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { setImmediate as turn } from 'node:timers/promises';
import { evidenceValue, viewOfLink } from '../../web/lib/evidence.js';
import * as format from '../../web/lib/format.js';
import { flameTree, layOutIcicle, matchedValue } from '../../web/lib/icicle-layout.js';
import { readReference } from '../../web/lib/openapi.js';
import { addressPlus, PAGE_SYMBOLS, PageGrid } from '../../web/lib/page-symbols.js';
import { QueryCache } from '../../web/lib/query-cache.js';
import { selectSnapshots, wasRunning } from '../../web/lib/selection.js';
import { sourceLocation, stackText, tellingFrame } from '../../web/lib/stack-text.js';
import { nextSort, visibleColumns, visibleRows } from '../../web/lib/table-model.js';
import { rangeAfterKey } from '../../web/lib/time-range.js';
import { timelineSeries, timeTicks } from '../../web/lib/timeline-series.js';
import { curlCommand, formatRoute, parseRoute, path, tokenInHash } from '../../web/lib/url.js';
import { load as parseYaml } from '../../web/vendor/js-yaml/js-yaml.js';

test('an unknown figure never reads as a number', () => {
  for (const unit of [format.bytes, format.count, format.percent, format.seconds, format.milliseconds]) {
    for (const value of [null, undefined, NaN]) assert.equal(format.signed(value, unit), format.UNKNOWN);
    assert.match(unit(0), /^0/);
  }
  assert.deepEqual([format.difference(5, null), format.sum([1, null]), format.share(1, 0)], [null, null, null]);
});

test('figures round at the edges of their units', () => {
  assert.deepEqual([1023, 1024, 1023.99 * 1024, 1000 * 1024, -1536].map(format.bytes), [
    '1,023 B',
    '1.0 KiB',
    '1.0 MiB',
    '1,000 KiB',
    '−1.5 KiB',
  ]);
  assert.deepEqual([0.5, 59.6, 3599, 5400, 3 * 86400].map(format.seconds), [
    '0.5 s',
    '1 min',
    '1 h',
    '1 h 30 min',
    '3 days',
  ]);
  assert.deepEqual([0, 0.0001, 0.375].map(format.percent), ['0.0%', '<0.1%', '37.5%']);
  assert.deepEqual(
    [1, 0, -1].map((value) => format.signed(value, format.count)),
    ['+1', '0', '−1'],
  );
});

test('a short type name drops every namespace and nothing else', () => {
  assert.equal(
    format.shortType('System.Collections.Generic.Dictionary<System.Int32, Café.Order>+Entry[]'),
    'Dictionary<Int32, Order>+Entry[]',
  );
  assert.equal(format.shortType('Shop.Program+<>c'), 'Program+<>c');
  assert.deepEqual(['A.B.Cache.Load', 'A.Order..ctor', 'A.Box<T>.Get', 'Main'].map(format.shortFunction), [
    'Cache.Load',
    'Order..ctor',
    'Box<T>.Get',
    'Main',
  ]);
});

test('a clause of the daemon’s becomes a sentence, and names keep their case', () => {
  assert.deepEqual(['there is no such type', 'heapwatch runs.', 'libc.so.6 is gone', null].map(format.sentence), [
    'There is no such type.',
    'heapwatch runs.',
    'libc.so.6 is gone.',
    '',
  ]);
});

test('any text survives the address', () => {
  const text = 'a/b?c#d&e=f %20+é\n';
  assert.deepEqual(parseRoute(formatRoute(['targets', text], { filter: text, page: null })), {
    segments: ['targets', text],
    params: { filter: text },
  });
  assert.deepEqual(parseRoute('#/targets/%E0').segments, ['targets', '%E0']);
  assert.equal(path`/types/${'../x'}/paths`, '/types/..%2Fx/paths');
  assert.deepEqual([tokenInHash('#token=abc'), tokenInHash('#/targets?token=abc')], ['abc', null]);
});

test('a shell reads a curl command back as the same URL', () => {
  const url = `http://localhost/?filter='$(echo no)"`;
  const words = execFileSync('sh', ['-c', `curl() { printf '%s\\n' "$@"; }; HEAPWATCH_TOKEN=t; ${curlCommand(url)}`], {
    encoding: 'utf8',
  });
  assert.equal(words, `-H\nAuthorization: Bearer t\n${url}\n`);
});

test('the selection follows the latest snapshot, against the first with a heap', () => {
  const snapshots = [4, 3, 2, 1].map((n) => ({
    id: `s${n}`,
    taken_at: `2026-01-01T00:0${n}:00Z`,
    live_bytes: n > 1 ? n : null,
  }));
  const select = (params) => Object.values(selectSnapshots(snapshots, params));
  assert.deepEqual(select({}), ['s4', 's2', 0]);
  assert.deepEqual(select({ current: 's2' }), ['s2', undefined, 2]);
  assert.deepEqual(select({ baseline: 'none' }), ['s4', undefined, 0]);
  assert.deepEqual(select({ at: '2026-01-01T00:02:50Z', baseline: 'other' }), ['s3', 'other', 1]);
  [snapshots[0].cause, snapshots[1].cause] = ['recording_end', 'leak_hunt'];
  assert.deepEqual(select({}), ['s4', 's3', 0]);
  snapshots.unshift({ id: 's5', live_bytes: 5 });
  assert.deepEqual(select({}), ['s5', 's2', 0]);
  assert.equal(selectSnapshots([], { at: '2026-01-01T00:00:00Z' }).currentId, undefined);
});

test('a process was running only between its start and its end', () => {
  const target = { started_at: '2026-01-01T01:00:00Z', ended_at: '2026-01-01T03:00:00Z' };
  assert.deepEqual(
    [0, 2, 4].map((hour) => wasRunning(target, `2026-01-01T0${hour}:00:00Z`)),
    [false, true, false],
  );
});

test('the query cache asks once, polls when due, and keeps its answer only through a passing failure', async () => {
  let [now, asked, failure] = [0, 0, null];
  const cache = new QueryCache(
    async () => (asked++, failure ? Promise.reject(failure) : asked),
    () => {},
    () => now,
  );
  const draw = async (options = { every: 10 }) => (
    cache.load('/a', options),
    cache.load('/a', options),
    await turn(),
    cache.load('/a', options)
  );
  assert.equal((await draw()).data, 1);
  assert.equal((await draw()).data, 1);
  now = 10;
  assert.equal((await draw()).data, 2);
  cache.invalidate(/a/);
  assert.equal((await draw()).data, 3);
  assert.equal((await draw({ version: 'next' })).data, 4);
  [now, failure] = [20, { transient: true }];
  assert.equal((await draw()).data, 4);
  [now, failure] = [30, { transient: false }];
  assert.equal((await draw()).data, undefined);
});

test('a table sorts figures largest first, and never hides a fixed column', () => {
  assert.deepEqual([nextSort('a', 'b', true), nextSort('-b', 'b', true), nextSort('a', 'b', false)], ['-b', 'b', 'b']);
  const columns = [
    { field: 'name', fixed: true },
    { field: 'a' },
    { field: 'b', optional: true },
    { field: 'c', optional: true },
  ];
  assert.deepEqual(
    visibleColumns(columns, { name: false, a: false, b: true }).map(({ field }) => field),
    ['name', 'b'],
  );
});

test('the rows that are drawn cover the view and stay few', () => {
  for (let top = 0; top < 28 * 51_000; top += 9973) {
    const { first, end } = visibleRows(top, 800, 28, 50_000);
    assert.ok(first >= 0 && first * 28 <= top && first < end && end - first < 50);
    assert.ok(end === 50_000 || end * 28 >= top + 800);
  }
});

test('the timeline stacks what is known, and leaves a distant limit off the chart', () => {
  const sample = { at: '2026-01-01T00:00:00Z', resident_bytes: 100, gen2_bytes: 30, loh_bytes: null, gen0_bytes: 5 };
  const series = (limit_bytes) => timelineSeries({ samples: [{ ...sample, limit_bytes }], gaps: [] });
  assert.deepEqual(
    series(null).heaps.map(({ points }) => points[0].y),
    [30, null, null, null, 35],
  );
  assert.deepEqual([series(200).limit.length, series(9000).limit.length, series(9000).limitBytes], [1, 0, 9000]);
  assert.deepEqual(timeTicks(59_000, 200_000, 3), [60_000, 120_000, 180_000]);
});

test('the timeline draws no line where no sample was taken', () => {
  const [from, to] = ['2026-01-01T00:00:00Z', '2026-01-01T00:05:00Z'];
  const samples = [from, to].map((at) => ({ at, resident_bytes: 100 }));
  assert.deepEqual(
    timelineSeries({ samples, gaps: [{ from, to }] }).resident.map(({ y }) => y),
    [100, null, 100],
  );
});

test('an icicle nests its cells, zooms along a trail, and counts a recursive match once', () => {
  const nodes = [
    [null, 'main', 100],
    [0, 'small', 20],
    [0, 'walk', 60],
    [2, 'walk', 30],
  ].map(([parent, name, bytes]) => ({ parent, name, bytes }));
  const tree = flameTree(nodes, 'bytes');
  const cells = (trail) =>
    layOutIcicle(tree, trail, { depth: 9, draw: 0, open: 0 }).map(({ node, left, width }) => [node, left, width]);
  assert.deepEqual(cells([]), [
    [null, 0, 1],
    [0, 0, 1],
    [2, 0, 0.6],
    [3, 0, 0.3],
    [1, 0.6, 0.2],
  ]);
  assert.deepEqual(cells(['0', '2', 'gone']), [
    [null, 0, 1],
    [0, 0, 1],
    [2, 0, 1],
    [3, 0, 0.5],
  ]);
  assert.equal(
    matchedValue(tree, (index) => nodes[index].name === 'walk'),
    60,
  );
});

test('the page map has 13 symbols, and finds the page under a point', () => {
  assert.equal(
    PAGE_SYMBOLS.map(({ symbol }) => symbol)
      .sort()
      .join(''),
    [...'-CcRrDEpSHWPd'].sort().join(''),
  );
  const grid = new PageGrid(1000, 4, 16);
  for (const line of [0, 14, 15, 4321]) {
    const { x, y } = grid.corner(line);
    assert.deepEqual(grid.pageAt(x + 4 * 9 + 1, y + 3), { line, page: 9 });
  }
  assert.equal(grid.pageAt(999, 0), null);
  assert.equal(addressPlus('0xffffffffff600000', 4096), '0xffffffffff601000');
});

test('a call stack copies as .NET prints one, and never invents a line', () => {
  const frames = [
    { function: 'System.Array.Resize()' },
    { function: 'Shop.Cache.Load(int)', source_file: 'C:\\src\\Cache.cs', line: 41 },
    { function: 'Main()', source_file: 'a.cs', line: null },
  ];
  assert.equal(
    stackText(frames),
    '   at System.Array.Resize()\n   at Shop.Cache.Load(int) in C:\\src\\Cache.cs:line 41\n   at Main() in a.cs',
  );
  assert.equal(sourceLocation(frames[1]), 'Cache.cs:41');
});

test('a native stack goes by the application’s own method, and a frame with no symbol by its address', () => {
  const frames = [
    { function: null, module: 'liba.so', address: '0x10' },
    { function: 'System.Alloc', managed: true },
    { function: 'Shop.Resize', managed: true },
  ];
  assert.equal(tellingFrame(frames).function, 'Shop.Resize');
  assert.equal(stackText(frames.slice(0, 1)), '   at 0x10 in liba.so');
});

test('evidence leads to the view behind it', () => {
  assert.deepEqual(viewOfLink('/api/v1/snapshots/s1/types/t9/paths'), {
    view: 'classes/class',
    params: { current: 's1', type: 't9' },
  });
  assert.deepEqual(viewOfLink('/api/v1/snapshots/s1/regions?category=heap'), {
    view: 'memory',
    params: { current: 's1', category: 'heap' },
  });
  assert.equal(viewOfLink('javascript:alert(1)'), null);
  assert.deepEqual(
    [
      { value: 50, unit: 'percent' },
      { value: null, unit: 'bytes' },
    ].map(evidenceValue),
    ['50.0%', format.UNKNOWN],
  );
});

test('the API reference reads every operation of openapi.yaml into a section', async () => {
  const read = async (url) => parseYaml(await readFile(new URL(url), 'utf8'));
  const { tags, operations } = await readReference(new URL('../../openapi.yaml', import.meta.url).href, read);
  for (const { path: route, tag, summary } of operations)
    assert.ok(summary && tags.some(({ name }) => name === tag), route);
  const types = operations.find(({ path: route }) => route.endsWith('/types'));
  assert.ok(types.parameters.some(({ name, description }) => name === 'baseline' && description));
  assert.equal(types.answer.find(({ name }) => name === 'items[].change.bytes').type, 'integer | null');
});

test('keys keep the time range within the whole, and no narrower than five seconds', () => {
  const whole = { from: 0, to: 100_000 };
  const after = (key, from, to) => rangeAfterKey(key, { from, to }, whole);
  assert.deepEqual(after('+', 10_000, 16_000), { from: 10_500, to: 15_500 });
  assert.deepEqual(after('-', 0, 20_000), { from: 0, to: 40_000 });
  assert.deepEqual(after('ArrowRight', 78_000, 98_000), { from: 80_000, to: 100_000 });
  assert.equal(after('-', 0, 60_000), whole);
  assert.equal(after('Tab', 0, 60_000), null);
});
