// The Valuables program, and what its values must read as, from a live snapshot or from a dump.
import assert from 'node:assert/strict';
import { startTarget } from './target.mjs';
import { during } from './watched.mjs';

/** `expected` has the text that .NET itself gives for each plain field of Valuables.Sample. */
export async function startValuables(t, options) {
  const program = during(t, startTarget('Valuables', options));
  const pairs = (await program.readLine()).split('\t').map((pair) => pair.split(/=(.*)/s, 2));
  return Object.assign(program, { expected: Object.fromEntries(pairs) });
}

/** Requests about one snapshot, with the values token. */
export function valuesOf(daemon, { id }) {
  const request = (path, method = 'GET') =>
    daemon.request(method, `/snapshots/${id}/${path}`, { token: daemon.token('values') });
  const get = async (path) => {
    const { status, body } = await request(path);
    assert.equal(status, 200, JSON.stringify(body));
    return body;
  };
  const type = async (name) => (await get(`types?filter=${name}`)).items.find((row) => row.name === name);
  const instance = async (name) => (await get(`types/${(await type(name)).id}/instances`)).items[0].id;
  return { request, get, type, instance };
}

export async function checkSample({ get, instance }, expected) {
  const { fields } = await get(`objects/${await instance('Valuables.Sample')}/values`);
  const field = Object.fromEntries(fields.map((one) => [one.name, one]));
  assert.ok(Object.keys(expected).length > 35);
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((name) => [name, field[name].text])), expected);
  assert.deepEqual(
    ['Null', 'Absent', 'Empty', 'Some', 'Parcel', 'Words'].map((name) => field[name].kind),
    ['null', 'null', 'string', 'scalar', 'struct', 'object'],
  );
  assert.equal(field.Name.text, 'a property');
  assert.equal(field.Parcel.text, '{ Corner = { X = 3, Y = -4 }, Label = fragile, Status = Paid }');
  assert.equal(field.Parcel.fields[0].fields[1].text, '-4');
  assert.deepEqual([field.Long5000.text, field.Long5000.length, field.Long5000.cut], ['x'.repeat(1024), 5000, true]);

  const entries = async (name, query = '') => (await get(`objects/${field[name].object}/values?${query}`)).entries;
  const texts = async (...args) =>
    (await entries(...args)).items.map(({ key, value }) =>
      [key, value]
        .filter(Boolean)
        .map(({ text }) => text)
        .join(': '),
    );
  assert.deepEqual(await texts('Words'), ['one', 'null', 'three']);
  assert.deepEqual(await texts('Points'), ['{ X = 1, Y = 2 }']);
  assert.deepEqual(await texts('Grid'), ['1', '2', '3', '4']);
  assert.deepEqual(await texts('Line'), ['2', '3', '4']);
  assert.deepEqual(await texts('Pile'), ['2', '1']);
  assert.deepEqual(
    ['Four', 'Colours', 'Names', 'Packet'].map((name) => [field[name].text, field[name].cut]),
    [
      ['{ 10, 11, 12, 13 }', false],
      ['{ { R = 0, G = 0, B = 0 }, { R = 7, G = 8, B = 9 } }', false],
      ['{ null, second }', false],
      ['{ Code = { 1, 2, 3, 4, 5 } }', false],
    ],
  );
  const last = field.Many.fields.at(-1);
  assert.deepEqual([field.Many.length, field.Many.cut, last.name, last.text], [2000, true, '[1023]', '1023']);
  assert.deepEqual([field.WithNul.text, field.Parcel.cut], ['a\0b\0', false]);
  assert.deepEqual(await texts('Orders'), ['a: New', 'c: Shipped']);
  assert.deepEqual(await texts('Seen'), [expected.Id]);
  assert.deepEqual(await texts('Prices', 'offset=201&limit=2'), ['201: 50.25', '202: 50.5']);
  assert.deepEqual(
    (await texts('Shared', 'limit=1000')).sort(),
    Array.from({ length: 300 }, (_, i) => `k${i}: ${i}`).sort(),
  );
  const { count, total, cut, items } = await entries('Numbers', 'offset=1000');
  assert.deepEqual([count, total, cut, items.at(-1).value.text], [5000, 1024, true, '1023']);
}
