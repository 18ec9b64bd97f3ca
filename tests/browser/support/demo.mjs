import { startDaemon } from '../../support/daemon.mjs';
import { targetCommand } from '../../support/target.mjs';

/** The leaking shop under `heapwatch run`, with the recordings of `make demo`. */
export async function startDemo(options) {
  const args = ['--record', 'identity,allocations,unmanaged'];
  const daemon = await startDaemon({ program: targetCommand('Shop'), args, ...options });
  await daemon.waitFor(/^ready /m);
  return { daemon, shop: await daemon.target('Shop') };
}
