// Each way that `dotnet publish` can package a program. The runtime packs and compilers come from NuGet.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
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

async function publishAndWatch(t, ...properties) {
  const cwd = scratchDirectory();
  writeFileSync(join(cwd, 'Published.csproj'), PROJECT);
  writeFileSync(join(cwd, 'Program.cs'), PROGRAM);
  const flags = ['--disable-build-servers', '--self-contained', '--use-current-runtime', '--output', 'out'];
  execFileSync(join(dotnetRoot(), 'dotnet'), ['publish', ...flags, ...properties.map((each) => `-p:${each}=true`)], {
    cwd,
  });

  const target = own(t, new Child([join(cwd, 'out/Published')], { env: { TMPDIR: cwd } }));
  const version = await target.readLine();
  const daemon = own(t, await startDaemon({ pids: [target.pid] }));
  const { name, runtime } = await daemon.target(target.pid);
  assert.equal(name, 'Published');
  assert.ok(runtime, 'it is known to be .NET');
  return { target, daemon, version, runtime, can: await capabilitiesOf(daemon, target.pid) };
}

test('self-contained and ReadyToRun is captured by fork', async (t) => {
  const { target, daemon, version, runtime } = await publishAndWatch(t, 'PublishReadyToRun');
  assert.equal(runtime.version, version);
  const { capture } = await assertExactSnapshot(daemon, target, target.pid);
  assert.equal(capture.method, process.arch === 'x64' ? 'fork' : 'copy');
});

test('single-file is captured by events', async (t) => {
  const { target, daemon, version, runtime, can } = await publishAndWatch(t, 'PublishSingleFile');
  assert.equal(runtime.version, version);
  assert.match(can.heap_copy.reason, /single-file/);
  assert.equal((await assertExactSnapshot(daemon, target, target.pid)).capture.method, 'events');
});

test('NativeAOT gives its regions, and says why not its heap', async (t) => {
  const { target, daemon, can } = await publishAndWatch(t, 'PublishAot');
  assert.match(can.heap_events.reason, /NativeAOT/);
  const { capture, live_bytes, memory } = await daemon.snapshot(target.pid);
  assert.deepEqual([capture.complete, live_bytes], [false, null]);
  assert.ok(memory.resident_bytes > 0);
});

test('NativeAOT with EventSourceSupport can be collected', async (t) => {
  const { target, daemon } = await publishAndWatch(t, 'PublishAot', 'EventSourceSupport');
  assert.ok((await daemon.post(`/targets/${target.pid}/gc`)).collections >= 1);
});
