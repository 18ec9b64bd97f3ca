// What being watched with the defaults costs a busy ASP.NET Core service. One mode takes a snapshot every second or
// so of the service's CPU time, and that cost is then spread over the default interval.
import { assertWhole } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { REQUESTS, excess, mean, measureModes, percent } from './lib/busy-service.mjs';

const INTERVAL_SECONDS = 300;
const MAX_OVERHEAD = 0.01;

async function watch({ pid }) {
  const daemon = await startDaemon({ pids: [pid] });
  await daemon.target(pid);
  return { daemon, stop: () => daemon.stop() };
}

async function watchAndCapture({ pid }) {
  const { daemon, stop } = await watch({ pid });
  return { stop, during: async () => assertWhole(await daemon.snapshot(pid)) };
}

const costs = await measureModes({ watched: watch, 'with snapshots': watchAndCapture });
const secondsApart = (mean(costs.plain) * REQUESTS) / 1e6;
const snapshots = (excess(costs, 'with snapshots', 'watched').share * secondsApart) / INTERVAL_SECONDS;
const { share, noise } = excess(costs, 'watched');
const total = share + snapshots;
const verdict = total >= MAX_OVERHEAD ? 'MISSED' : total + noise < MAX_OVERHEAD ? 'Met' : 'Met, but within the scatter';
console.log(`With one core busy and a snapshot every ${INTERVAL_SECONDS} s: ${percent(total)}; goal +1.0%. ${verdict}`);
if (total >= MAX_OVERHEAD) process.exitCode = 1;
