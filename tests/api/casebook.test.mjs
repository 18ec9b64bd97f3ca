// Faults after public reports: each gets one lasting warning that names its owner, and its corrected twin none.
// The cases take turns on the runtimes.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CASES, play } from '../support/casebook.mjs';
import { RUNTIMES, startTarget } from '../support/target.mjs';

const start = (runtime, ...args) => startTarget('Casebook', { runtime, args });
const titles = (lists) => lists.flat().map(({ title }) => title);

CASES.forEach(([name, title, remedy], index) => {
  const runtime = RUNTIMES[index % RUNTIMES.length];
  test(`${name} on .NET ${runtime}`, async (t) => {
    const lists = await play(t, start(runtime, name));
    assert.deepEqual(
      lists.map(({ length }) => length),
      [0, 0, 1, 1],
      titles(lists).join('\n'),
    );
    const [[first], [last]] = lists.slice(2);
    assert.match(last.title, title);
    assert.match(last.remedy, remedy);
    assert.deepEqual([last.id, last.since], [first.id, first.since]);
    if (name !== 'Cache') assert.deepEqual(titles(await play(t, start(runtime, name, 'mended'))), []);
  });
});

test('a cache that has been seen to empty is no leak while it stays under its peak', async (t) => {
  const lists = await play(t, start(RUNTIMES.at(-1), 'Cache', 'mended'), 20);
  assert.deepEqual(titles(lists.slice(4)), []);
});

test('a small leak of objects does not hide a large one of mappings', async (t) => {
  const found = (await play(t, start(RUNTIMES.at(-1), 'TwoLeaks'))).at(-1);
  assert.deepEqual(
    found.map(({ kind }) => kind),
    ['growing_type', 'memory_growth'],
  );
});
