// CAPTURES (500) of each of several busy real programs: none fails, and none has an unnamed type.
// PROGRAMS picks some by name, and METHOD forces one.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { childrenOf } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { Child, ROOT, eventually, run, scratchDirectory } from '../support/process.mjs';
import { dotnetRoot, startTarget } from '../support/target.mjs';

const CAPTURES = Number(process.env.CAPTURES ?? 500);

const POWERSHELL_WORK = `Write-Output ready; while ($true) {
  1..200 | ForEach-Object { [pscustomobject]@{ Id = $_; Name = "row $_" } } | Sort-Object Name |
    ConvertTo-Json | ConvertFrom-Json | Group-Object { $_.Id % 7 } | Out-String | Out-Null }`;

/** Each gives its process and, unless it keeps itself busy, one round of work for it. */
const PROGRAMS = {
  async powershell() {
    const env = { HOME: scratchDirectory(), POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };
    const program = new Child(['pwsh', '-NoProfile', '-NonInteractive', '-Command', POWERSHELL_WORK], { env });
    await program.waitFor(/ready/);
    return { program };
  },
  async compiler() {
    const dotnet = join(dotnetRoot(), 'dotnet');
    const newest = (...path) =>
      join(
        dotnetRoot(),
        ...path,
        readdirSync(join(dotnetRoot(), ...path))
          .sort()
          .at(-1),
      );
    const roslyn = join(newest('sdk'), 'Roslyn/bincore');
    const folder = scratchDirectory();
    const pipe = `heapwatch-test-${process.pid}`;
    const program = new Child([dotnet, join(roslyn, 'VBCSCompiler.dll'), `-pipename:${pipe}`]);
    const work = async () => {
      const compile = [dotnet, join(roslyn, 'csc.dll'), `-shared:${pipe}`, '-unsafe', `-out:${folder}/out.dll`];
      const { code, stdout } = await run([...compile, `@${join(ROOT, 'build/targets/KnownHeap/KnownHeap.rsp')}`]);
      assert.equal(code, 0, stdout);
    };
    await eventually(() => readFileSync('/proc/net/unix', 'utf8').includes(pipe));
    await work();
    return { program, work };
  },
  async service() {
    const program = startTarget('BusyService');
    const url = await program.readLine();
    const get = async () => (await fetch(`${url}/orders/${Math.floor(Math.random() * 1e6)}`)).json();
    return { program, work: () => Promise.all(Array.from({ length: 8 }, get)) };
  },
  async unloader() {
    const program = startTarget('Unloader');
    await program.readLine();
    return { program };
  },
};

async function findFault(daemon, pid) {
  const snapshot = await daemon.snapshot(pid, { method: process.env.METHOD });
  if (!snapshot.capture.complete) return JSON.stringify(snapshot.capture);
  if (snapshot.capture.method === 'events') return snapshot.capture.method_reason;
  const unnamed = await daemon.get(`/snapshots/${snapshot.id}/types?filter=${encodeURIComponent('*<un* type*')}`);
  await daemon.delete(`/snapshots/${snapshot.id}`);
  return unnamed.total ? `unnamed: ${unnamed.items.map(({ name }) => name)}` : null;
}

for (const name of process.env.PROGRAMS?.split(',') ?? Object.keys(PROGRAMS)) {
  test(`${CAPTURES} captures of ${name}`, async (t) => {
    const { program, work } = await PROGRAMS[name]();
    const { pid } = program;
    const daemon = await startDaemon({ pids: [pid] });
    let busy = Boolean(work);
    const working = (async () => {
      while (busy) await work();
    })();
    t.after(async () => {
      busy = false;
      await working.finally(() => Promise.all([daemon.stop(), program.stop()]));
    });
    await daemon.target(pid);
    const faults = [];
    for (let i = 0; i < CAPTURES; i++) faults.push(await findFault(daemon, pid));
    assert.deepEqual(faults.filter(Boolean), []);
    assert.equal(program.status, null);
    assert.deepEqual(childrenOf(pid), []);
  });
}
