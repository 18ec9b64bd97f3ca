// tests/soak/Orders, a service on NuGet's libraries.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setUpPeer } from './peers.mjs';
import { Child, ROOT, scratchDirectory } from './process.mjs';
import { dotnetRoot } from './target.mjs';

const OUTPUT = join(ROOT, 'build/targets/Orders');

/** Each has its name, the title that names the cause, and the remedy that fits. */
export const INCIDENTS = [
  ['tracker', /long-lived DbContext in Orders.Catalogue.shop/, /AsNoTracking/],
  ['providers', /EF Core's cache of service providers/, /same options/],
  ['cache', /^Orders.Order grew .*MemoryCache/, /SizeLimit/],
  ['log-context', /never popped, in Orders.Outbox.ExecuteAsync/, /PushProperty/],
  ['pipelines', /Polly|ResiliencePipelineRegistry/, /fixed keys/],
  ['replay', /the ReplaySubject Orders.Prices.Recent/, /buffer size/],
  ['subject', /subscriptions to Orders.Prices.Ticks/, /what Subscribe returns/],
  ['event', /The event Orders.Prices.Changed/, /Unsubscribe/],
  ['stopping', /token source in IHostApplicationLifetime.ApplicationStopping .* 1,6\d\d now/, /Dispose each/],
  ['semaphore', /the semaphore Orders.TokenProvider.gate/, /Release/],
  ['backlog', /the channel Orders.Outbox.Pending/, /CreateBounded/],
  ['root-scope', /^Orders.Exporter grew .* the root service scope/, /CreateScope/],
  ['clients', /^Sockets pile up.* held by static Orders.Checkout.byOrder$/, /HttpClient/],
];

export async function buildOrders() {
  rmSync(OUTPUT, { recursive: true, force: true });
  await setUpPeer(OUTPUT, [
    'build',
    join(ROOT, 'tests/soak/Orders'),
    '-c',
    'Release',
    '-o',
    OUTPUT,
    '--artifacts-path',
    `${OUTPUT}-parts`,
    '--disable-build-servers',
  ]);
}

export const startOrders = (...args) =>
  new Child([join(dotnetRoot(), 'dotnet'), join(OUTPUT, 'Orders.dll'), ...args], {
    env: { TMPDIR: scratchDirectory() },
    cwd: OUTPUT,
  });
