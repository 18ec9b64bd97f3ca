// Each way that `dotnet publish` can package a program. The runtime packs and compilers come from NuGet.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { FIRST_METHOD } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { provideMuslLibraries } from '../support/deployments.mjs';
import { Child, scratchDirectory } from '../support/process.mjs';
import { assertExactSnapshot, capabilitiesOf, own } from '../support/reach.mjs';
import { NEWEST_RUNTIME, dotnetRoot } from '../support/target.mjs';

const PROJECT = `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
  <OutputType>Exe</OutputType><TargetFramework>net${NEWEST_RUNTIME}.0</TargetFramework>
  <ImplicitUsings>true</ImplicitUsings><InvariantGlobalization>true</InvariantGlobalization>
</PropertyGroup></Project>`;

const PROGRAM = `namespace Known;
class Added
{
    static Added[] kept;
    static void Main()
    {
        Console.WriteLine(Environment.Version);
        while (Console.ReadLine() is string line)
        {
            int count = line == "drop" ? 0 : int.Parse(line["add ".Length..]);
            kept = Enumerable.Range(0, count).Select(_ => new Added()).ToArray();
            Console.WriteLine(kept.Length);
        }
    }
}`;

async function publishAndWatch(t, properties, { platform = '--use-current-runtime', prepare } = {}) {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'Published.csproj'), PROJECT);
  writeFileSync(join(cwd, 'Program.cs'), PROGRAM);
  const flags = ['--disable-build-servers', '--self-contained', platform, '--output', 'out'];
  execFileSync(join(dotnetRoot(), 'dotnet'), ['publish', ...flags, ...properties.map((each) => `-p:${each}=true`)], {
    cwd,
  });

  const target = own(t, new Child([join(cwd, 'out/Published')], { cwd, env: { TMPDIR: cwd, ...prepare?.(cwd) } }));
  const version = await target.readLine();
  const daemon = own(t, await startDaemon({ pids: [target.pid], args: ['--dac-dir', join(cwd, 'bin')] }));
  const { name, runtime } = await daemon.target(target.pid);
  assert.equal(name, 'Published');
  assert.ok(runtime, 'it is known to be .NET');
  return { target, daemon, version, runtime, can: await capabilitiesOf(daemon, target.pid) };
}

test('self-contained and ReadyToRun is captured with a short pause', async (t) => {
  const { target, daemon, version, runtime } = await publishAndWatch(t, ['PublishReadyToRun']);
  assert.equal(runtime.version, version);
  const { capture } = await assertExactSnapshot(daemon, target, target.pid);
  assert.equal(capture.method, FIRST_METHOD);
});

test('single-file is captured with a short pause', async (t) => {
  const { target, daemon, version, runtime, can } = await publishAndWatch(t, ['PublishSingleFile']);
  assert.equal(runtime.version, version);
  assert.ok(can.heap_copy.available, can.heap_copy.reason);
  assert.equal((await assertExactSnapshot(daemon, target, target.pid)).capture.method, FIRST_METHOD);
});

/** Makes a musl program run here: on a copy of Debian's musl, under the name that Alpine gives it. */
function provideMusl(cwd) {
  const loader = 'ld-musl-x86_64.so.1';
  copyFileSync(`/lib/${loader}`, join(cwd, loader));
  const program = readFileSync(join(cwd, 'out/Published'));
  program.write(`${loader}\0`, program.indexOf(`/lib/${loader}`));
  writeFileSync(join(cwd, 'out/Published'), program);
  return provideMuslLibraries(cwd);
}

test('musl is captured with a short pause, and can be collected', async (t) => {
  const options = { platform: '--runtime=linux-musl-x64', prepare: provideMusl };
  const { target, daemon, can } = await publishAndWatch(t, [], options);
  assert.ok(can.heap_copy.available, can.heap_copy.reason);
  const { capture } = await assertExactSnapshot(daemon, target, target.pid);
  assert.equal(capture.method, FIRST_METHOD);
  assert.ok((await daemon.post(`/targets/${target.pid}/gc`)).collections >= 1);
});

test('NativeAOT gives its regions, and says why not its heap', async (t) => {
  const { target, daemon, can } = await publishAndWatch(t, ['PublishAot']);
  assert.match(can.heap_events.reason, /NativeAOT/);
  const { capture, live_bytes, memory } = await daemon.snapshot(target.pid);
  assert.deepEqual([capture.complete, live_bytes], [false, null]);
  assert.ok(memory.resident_bytes > 0);
});

test('NativeAOT with EventSourceSupport can be collected', async (t) => {
  const { target, daemon } = await publishAndWatch(t, ['PublishAot', 'EventSourceSupport']);
  assert.ok((await daemon.post(`/targets/${target.pid}/gc`)).collections >= 1);
});
