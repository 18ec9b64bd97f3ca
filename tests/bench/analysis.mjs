// Retained sizes, findings and pages of lists, on a heap of OBJECTS objects (default ten million).
import { readFileSync } from 'node:fs';
import { assertWhole, descendantsOf, startKnownHeap } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';

const OBJECTS = Number(process.env.OBJECTS ?? 10_000_000);
const RUNS = 3;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const peakBytes = (daemon) =>
  [daemon, ...descendantsOf(daemon.pid)]
    .map(({ pid }) => 1024 * readFileSync(`/proc/${pid}/status`, 'utf8').match(/^VmHWM:\s+(\d+)/m)[1])
    .reduce((a, b) => a + b);

/** Times the analyses that follow a capture, and the slowest answer to another request meanwhile. */
async function analyse(daemon, pid) {
  const snapshot = await daemon.snapshot(pid);
  assertWhole(snapshot);
  let [busy, other] = [true, 0];
  const poller = (async () => {
    for (; busy; await new Promise((done) => setTimeout(done, 20)))
      other = Math.max(other, await time(() => daemon.get(`/snapshots/${snapshot.id}`)));
  })();
  const retained = await time(() => daemon.get(`/snapshots/${snapshot.id}/types?sort=-retained_bytes`));
  const findings = await time(() => daemon.get(`/snapshots/${snapshot.id}/findings`));
  busy = false;
  await poller;
  return { snapshot, retained, findings, other, peak: peakBytes(daemon) / snapshot.live_objects };
}

async function timePages(daemon, pid) {
  await daemon.put(`/targets/${pid}/recordings/identity`);
  const baseline = (await analyse(daemon, pid)).snapshot;
  const base = `/snapshots/${(await analyse(daemon, pid)).snapshot.id}`;
  const [type] = (await daemon.get(`${base}/types?sort=-count`)).items;
  const instances = `types/${type.id}/instances`;
  const [object] = (await daemon.get(`${base}/${instances}`)).items;
  const middle = `offset=${type.count >> 1}`;
  const pages = [
    `types?baseline=${baseline.id}&sort=-change.retained_bytes`,
    instances,
    `${instances}?${middle}`,
    `${instances}?sort=-address&${middle}`,
    `${instances}?sort=identity&${middle}`,
    `${instances}?sort=generation&${middle}`,
    `${instances}?baseline=${baseline.id}`,
    `${instances}?baseline=${baseline.id}&sort=-change.retained_bytes&${middle}`,
    `${instances}?baseline=${baseline.id}&status=created`,
    `types/${type.id}/paths`,
    `objects/${object.id}`,
    `dominators?baseline=${baseline.id}`,
  ];
  console.log(
    `Pages, with ${type.count.toLocaleString('en')} instances in the class (ms: first, then the median of 5)`,
  );
  for (const page of pages) {
    const times = [];
    for (let run = 0; run < 6; run++) times.push(await time(() => daemon.get(`${base}/${page}`)));
    const [first, later] = [times[0], median(times.slice(1))].map((ms) => ms.toFixed(0).padStart(6));
    console.log(`${first} ${later}  ${page.replace(baseline.id, 'B')}`);
  }
  return { base, compared: `${instances}?baseline=${baseline.id}`, instances };
}

/** A new daemon has only the current snapshot's analysis in its cache, as when a baseline has long been unused. */
async function timeColdComparison(stateDir, pid, { base, compared, instances }) {
  for (const query of ['&status=created', '']) {
    const daemon = await startDaemon({ pids: [pid], stateDir });
    await daemon.get(`${base}/${instances}`);
    const ms = await time(() => daemon.get(`${base}/${compared}${query}`));
    console.log(
      `${ms.toFixed(0).padStart(6)} ms for the first comparison${query} with a baseline that is not in the cache`,
    );
    await daemon.stop();
  }
}

const target = await startKnownHeap({ args: [`objects=${OBJECTS}`] });
const runs = [];
for (let run = 0; run <= RUNS; run++) {
  const daemon = await startDaemon({ pids: [target.pid] });
  await daemon.target(target.pid);
  const pages = run === RUNS && (await timePages(daemon, target.pid));
  if (!pages) runs.push(await analyse(daemon, target.pid));
  await daemon.stop();
  if (pages) await timeColdComparison(daemon.stateDir, target.pid, pages);
}
await target.stop();

const figure = (name) =>
  median(runs.map((run) => run[name]))
    .toFixed(0)
    .padStart(6);
console.log(`Medians of ${RUNS}, at ${runs[0].snapshot.live_objects.toLocaleString('en')} live objects`);
console.log(`${figure('retained')} ms from the capture's answer to retained sizes`);
console.log(`${figure('findings')} ms more to the findings, paths from roots included`);
console.log(`${figure('other')} ms for the slowest other request meanwhile`);
console.log(`${figure('peak')} bytes an object at the daemon's peak`);
