// What packaging/ holds for Prometheus and Grafana, run by a real Prometheus against two daemons.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { Child, ROOT, eventually, run, scratchDirectory } from '../support/process.mjs';
import { endLater, startKnownHeap, writeCertificate } from './helpers.mjs';

const directory = scratchDirectory();
const file = (name) => join(directory, name);
cpSync(join(ROOT, 'packaging/prometheus'), directory, { recursive: true });
writeFileSync(file('heapwatch-ca.pem'), await writeCertificate(directory, 'fleet'));
writeFileSync(file('heapwatch-metrics.token'), 'one-token-for-the-whole-fleet\n');

async function startHost(name) {
  const env = { DOTNET_GCHeapHardLimit: '0x20000000' };
  const program = await startKnownHeap({ args: ['full_gc_ms=1000'], env });
  const args = [
    ...['--tls-cert', file('cert.pem'), '--tls-key', file('key.pem'), '--max-pause', '10s'],
    ...['--metrics-token-file', file('heapwatch-metrics.token'), '--external-url', `https://${name}.example`],
  ];
  return new URL(endLater(await startDaemon({ pids: [program.pid], interval: '3s', args })).url).host;
}

const hosts = await Promise.all(['one', 'two'].map(startHost));
const config = readFileSync(file('prometheus.yml'), 'utf8')
  .replace(/targets: \[.*\]/, `targets: ${JSON.stringify(hosts)}`)
  .replace('scrape_interval: 30s', 'scrape_interval: 1s');
writeFileSync(file('prometheus.yml'), config);
const prometheus = endLater(
  new Child([
    ...['prometheus', '--config.file', file('prometheus.yml'), '--storage.tsdb.path', file('data')],
    ...['--web.listen-address', '127.0.0.1:0'],
  ]),
);
const [, address] = await prometheus.waitFor(/msg="Listening on".* address=(127\.0\.0\.1:[1-9]\d*)/);

async function query(expression) {
  const response = await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query: expression })}`);
  const { data, error } = await response.json();
  assert.equal(error, undefined);
  return data.result;
}

test('the alert rules pass their tests', async () => {
  const { code, stdout, stderr } = await run(['promtool', 'test', 'rules', file('alerts_test.yml')]);
  assert.equal(code, 0, stdout + stderr);
});

test('one token scrapes both daemons over TLS, and a query spans them', async () => {
  const tokens = 'sum(heapwatch_type_live_objects{type="Known.Token"})';
  await eventually(async () => (await query(tokens))[0]?.value[1] === '200000', { what: 'both heaps' });
});

test('every metric that a rule names exists, but for those of an exit', async () => {
  const names = readFileSync(file('alerts.yml'), 'utf8').match(/\bheapwatch_\w+/g);
  for (const name of new Set(names).values()) {
    if (name !== 'heapwatch_target_exits_total')
      await eventually(async () => (await query(name)).length, { what: name });
  }
});

test("each of the Grafana dashboard's queries has data, and each table links to its host", async () => {
  const { panels, templating } = JSON.parse(readFileSync(join(ROOT, 'packaging/grafana/fleet.json'), 'utf8'));
  const [, metric, label] = templating.list[1].query.match(/^label_values\((\w+), (\w+)\)$/);
  assert.equal((await query(metric))[0].metric[label], 'KnownHeap');

  for (const { title, type, targets } of panels) {
    const expression = targets[0].expr.replaceAll('$service', '.+').replaceAll('$__rate_interval', '1m');
    const series = await eventually(() => query(expression).then((found) => found.length && found), { what: title });
    if (type === 'table') assert.match(series[0].metric.url, /^https:\/\/(one|two)\.example/);
  }
});
