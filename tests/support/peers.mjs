// Microsoft's own tools, from NuGet, for the benchmarks and the cross-checks.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run } from './process.mjs';
import { dotnetRoot } from './target.mjs';

export const PEERS = join(ROOT, '.tools/peers');
export const PEER_PATIENCE_MS = 600_000;
export const PEER_ENVIRONMENT = {
  DOTNET_ROOT: dotnetRoot(),
  DOTNET_ROLL_FORWARD: 'Major',
  DOTNET_CLI_TELEMETRY_OPTOUT: '1',
};

/** Runs `dotnet` with these arguments, unless `path` is there already, and gives `path`. */
export async function setUpPeer(path, args) {
  if (existsSync(path)) return path;
  console.error(`Installing ${path}`);
  const options = { env: PEER_ENVIRONMENT, timeout: PEER_PATIENCE_MS };
  const { code, stdout, stderr } = await run([join(dotnetRoot(), 'dotnet'), ...args], options);
  assert.equal(code, 0, stdout + stderr);
  return path;
}

/** The path of a tool such as dotnet-gcdump. */
export const installTool = (name) => setUpPeer(join(PEERS, name), ['tool', 'install', '--tool-path', PEERS, name]);
