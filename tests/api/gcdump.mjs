// Reads the graph of a .gcdump file. `make crosscheck` has dotnet-gcdump itself read ours.
import assert from 'node:assert/strict';

export function readGcdump(bytes) {
  let at = 0;
  const int = () => bytes.readInt32LE((at += 4) - 4);
  const long = () => Number(bytes.readBigInt64LE((at += 8) - 8));
  const many = (read, length = int()) => Array.from({ length }, (_, i) => read(i));

  function unit() {
    const first = bytes[at++];
    const more = first < 0x80 ? 0 : first < 0xe0 ? 1 : 2;
    return many(() => bytes[at++] & 0x3f, more).reduce((code, bits) => (code << 6) | bits, more ? first & 0x1f : first);
  }
  const string = () => String.fromCharCode(...many(unit));

  function compressed() {
    let number = (bytes[at] << 25) >> 25;
    while (bytes[at++] & 0x80) number = (number << 7) + (bytes[at] & 0x7f);
    return number;
  }

  assert.equal(string(), '!FastSerialization.1');
  for (const name of ['GCHeapDump', 'Graphs.MemoryGraph']) {
    at += 11;
    assert.equal(string(), name);
    at++;
  }
  const [totalBytes, top] = [long(), int()];
  const types = many(() => ({ name: string(), size: int(), module: string() }));
  const offsets = many(int);
  const [blobLength, blob] = [int(), at];
  at += blobLength;
  const nodes = many(long).map((address, index) => {
    at = blob + offsets[index];
    const tagged = compressed();
    const type = types[tagged >> 1];
    const size = tagged & 1 ? compressed() : type.size;
    return { address, type: type.name, size, children: many(() => index + compressed(), compressed()) };
  });
  return { nodes, top, totalBytes };
}
