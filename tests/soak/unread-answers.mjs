// Clients that ask for large answers and never read them hold a bounded amount of the daemon's memory.
import assert from 'node:assert/strict';
import { get } from 'node:http';
import { startDaemon } from '../support/daemon.mjs';
import { eventually } from '../support/process.mjs';
import { startTarget } from '../support/target.mjs';

const LIMIT_BYTES = 512 * 2 ** 20;
const program = startTarget('KnownHeap');
await program.readLine();
await program.ask('add 5000000');
const daemon = await startDaemon({ pids: [program.pid] });
const { id } = await daemon.snapshot((await daemon.target(program.pid)).id);
await program.stop();

const url = `${daemon.url}/api/v1/snapshots/${id}/export?format=gcdump`;
const headers = { authorization: `Bearer ${daemon.token()}` };
const ask = () => new Promise((done, fail) => get(url, { headers, agent: false }, done).on('error', fail));

const unread = [await ask()];
const bytes = Number(unread[0].headers['content-length']);
while (unread.length * bytes <= LIMIT_BYTES) unread.push(await ask());
assert.ok(unread.every(({ statusCode }) => statusCode === 200));
assert.equal((await ask()).resume().statusCode, 503);
assert.equal((await daemon.get(`/snapshots/${id}`)).id, id);

for (const response of unread) response.destroy();
await eventually(async () => (await ask()).destroy().statusCode === 200);
console.log(`After ${unread.length} unread answers of ${bytes} bytes the next was refused, until they were dropped.`);
await daemon.stop();
