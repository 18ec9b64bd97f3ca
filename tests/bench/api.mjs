// How long the API takes at 10 million objects (or OBJECTS): a page of each list, and a scrape during captures.
import { startDaemon } from '../support/daemon.mjs';
import { startTarget } from '../support/target.mjs';

const OBJECTS = Number(process.env.OBJECTS ?? 10_000_000);
const program = startTarget('KnownHeap', { args: ['objects=400'] });
await program.readLine();
await program.ask(`add ${OBJECTS}`);
const daemon = await startDaemon({ pids: [program.pid] });
const { id: target } = await daemon.target(program.pid);
const headers = { authorization: `Bearer ${daemon.token()}` };

/** With no check against the description, which would take longer than the request. */
async function milliseconds(path) {
  const start = performance.now();
  const response = await fetch(new URL(path, daemon.url), { headers });
  const text = await response.text();
  if (!response.ok) throw new Error(`${path}: ${text}`);
  return performance.now() - start;
}

const percentile = (times, share) => times.toSorted((a, b) => a - b)[Math.ceil(share * times.length) - 1].toFixed(1);

const baseline = await daemon.snapshot(target);
const snapshot = `/api/v1/snapshots/${(await daemon.snapshot(target)).id}`;
await daemon.get(`${snapshot}/findings`);
const [{ id: type }] = (await daemon.get(`${snapshot}/types?sort=-count&limit=1`)).items;

console.log(`A page of 100 rows, at ${OBJECTS.toLocaleString('en')} objects of one type\n`);
console.log('| List | First, ms | Then, median of 9, ms |\n|---|---|---|');
for (const list of [
  'types',
  `types?baseline=${baseline.id}&sort=-change.retained_bytes`,
  `types/${type}/instances`,
  `types/${type}/instances?offset=${Math.floor(OBJECTS / 2)}`,
  `types/${type}/instances?sort=-address&offset=${Math.floor(OBJECTS / 2)}`,
  `types/${type}/instances?sort=bytes`,
  `types/${type}/instances?sort=type`,
  `types/${type}/instances?filter=added`,
  `types/${type}/instances?filter=0x7f12`,
  `types/${type}/paths`,
  'dominators',
]) {
  const times = [];
  for (let i = 0; i < 10; i++) times.push(await milliseconds(`${snapshot}/${list}`));
  console.log(`| ${list.replace(baseline.id, 'ID')} | ${times[0].toFixed(1)} | ${percentile(times.slice(1), 0.5)} |`);
}

const polled = { '/metrics': [], [`/api/v1/targets/${target}/snapshots/latest`]: [] };
let capturing = true;
const captures = (async () => {
  for (let i = 0; i < 3; i++) await daemon.snapshot(target);
  capturing = false;
})();
while (capturing) {
  for (const [path, times] of Object.entries(polled)) times.push(await milliseconds(path));
  await new Promise((done) => setTimeout(done, 10));
}
await captures;

console.log('\nWhile three captures run\n\n| Route | Requests | Median, ms | 99th percentile, ms |\n|---|---|---|---|');
for (const [path, times] of Object.entries(polled)) {
  console.log(
    `| ${path.replace(target, 'ID')} | ${times.length} | ${percentile(times, 0.5)} | ${percentile(times, 0.99)} |`,
  );
}
await Promise.all([daemon.stop(), program.stop()]);
