// Real programs, kept busy.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Child, ROOT, eventually, run, scratchDirectory } from './process.mjs';
import { dotnetRoot, startTarget } from './target.mjs';

const POWERSHELL_WORK = `Write-Output ready; while ($true) {
  1..200 | ForEach-Object { [pscustomobject]@{ Id = $_; Name = "row $_" } } | Sort-Object Name |
    ConvertTo-Json | ConvertFrom-Json | Group-Object { $_.Id % 7 } | Out-String | Out-Null }`;

/** Each gives its process and, unless it keeps itself busy, one round of work for it. */
export const PROGRAMS = {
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
