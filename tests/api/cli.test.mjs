import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { childrenOf, descendantsOf } from '../support/capture.mjs';
import { startDaemon } from '../support/daemon.mjs';
import { BINARY, Child, OWN_PID_NAMESPACE, eventually, run, scratchDirectory } from '../support/process.mjs';
import { own, startSmallHeap } from '../support/reach.mjs';
import { NEWEST_RUNTIME, targetCommand } from '../support/target.mjs';

const heapwatch = (...args) => run([BINARY, ...args]);
const localDaemon = () => ['--listen', '127.0.0.1:0', '--state-dir', scratchDirectory()];
const isRunning = (pid) => existsSync(`/proc/${pid}/fd/2`);
/** A command line whose output goes to a terminal. */
const onTerminal = (command) => [
  'script',
  '--quiet',
  '--return',
  '--command',
  `exec ${command.join(' ')}`,
  '/dev/null',
];

async function assertFails(status, pattern, ...args) {
  const { code, stdout, stderr } = await heapwatch(...args);
  assert.match(stderr, pattern);
  assert.deepEqual([code, stdout], [status, '']);
}

describe('the command line', { concurrency: 3 }, () => {
  test('help covers every command, and the manual, the docs and the completion cover every flag', async () => {
    assert.match((await heapwatch('--version')).stdout, /^heapwatch \d+\.\d+\.\d+\n$/);
    const commands = [...(await heapwatch('--help')).stdout.matchAll(/^ {2}(\w+) {2}/gm)].map(([, name]) => name);
    assert.deepEqual(commands, ['serve', 'run', 'snapshot', 'ps', 'diff', 'report', 'paths', 'open', 'link', 'token']);

    const manual = await run(['groff', '-man', '-Tascii', '-ww', '-rLL=999n', '-P-cbou', 'packaging/heapwatch.1']);
    assert.equal(manual.stderr, '');
    const docs = readFileSync('docs/command-line.md', 'utf8');
    const complete = async (...words) => {
      const script = `. packaging/heapwatch.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _heapwatch "$1" "\${@: -1}" "\${@: -2:1}"; echo "\${COMPREPLY[@]}"`;
      return (await run(['bash', '-c', script, 'bash', BINARY, ...words])).stdout.trim().split(' ');
    };
    for (const command of commands) {
      const { stdout } = await heapwatch(command, '--help');
      assert.match(stdout, new RegExp(`Examples:\n.*heapwatch ${command}`));
      const flags = stdout.match(/(?<=^ {2})--[a-z-]+/gm);
      for (const flag of flags) assert.ok(manual.stdout.includes(flag) && docs.includes(flag), `${flag} is documented`);
      assert.deepEqual(await complete(command, '--'), flags);
    }
    assert.deepEqual(await complete('s'), ['serve', 'snapshot']);
    assert.deepEqual(await complete('snapshot', '--method', 'c'), ['copy']);
  });

  test('a mistake is named, with status 2; a failure has status 1', async () => {
    const config = join(scratchDirectory(), 'heapwatch.conf');
    writeFileSync(config, '\ufeffinterval = 5 min\r\nmax_puase = 1s\r\n');
    const serve = ['serve', '--pid', process.pid, ...localDaemon()];
    await assertFails(2, /Usage/);
    await assertFails(2, /no command "watch"/, 'watch');
    await assertFails(2, /did you mean --interval\?/, ...serve, '--intervall=1m');
    await assertFails(2, /--interval needs a value/, ...serve, '--interval');
    await assertFails(2, /--max-disk: .*lots/, ...serve, '--max-disk', 'lots');
    await assertFails(2, /line 2: unknown key "max_puase"; did you mean "max-pause"/, ...serve, '--config', config);
    await assertFails(2, /--json is not a flag of this command/, ...serve, '--json');
    await assertFails(2, /snapshot needs PID/, 'snapshot');
    await assertFails(2, /PID: .*\\x1b/, 'snapshot', '\x1b[2J');
    await assertFails(2, /not HOST:PORT/, ...serve, '--listen', '127.0.0.1:99999');
    await assertFails(2, /--tls-cert and --tls-key, or --insecure-http/, ...serve, '--listen', '0.0.0.0:0');
    await assertFails(2, /go together/, ...serve, '--tls-key', config);
    await assertFails(1, /no-token: No such file/, ...serve, '--read-token-file', `${config}.no-token`);
    await assertFails(1, /cannot create the state directory/, ...serve, '--state-dir', join(config, 'state'));
    await assertFails(1, /there is no process 2147483000/, 'snapshot', 2147483000);
    await assertFails(127, /cannot run .*no-such-program/, 'run', ...localDaemon(), './no-such-program');
    await assertFails(126, /Permission denied/, 'run', ...localDaemon(), config);
  });

  test('link and token give what the daemon uses, and only a terminal is shown the link', async (t) => {
    const tokenFile = join(scratchDirectory(), 'fleet.token');
    writeFileSync(tokenFile, '\ufeff provisioned-token-0123456789 \r\n');
    const target = own(t, new Child(['sleep', '600']));
    const daemon = own(t, await startDaemon({ pids: [target.pid], args: ['--read-token-file', tokenFile] }));
    const state = ['--state-dir', daemon.stateDir];
    assert.equal((await heapwatch('link', ...state)).stdout, `${daemon.url}/#token=${daemon.token()}\n`);
    assert.equal((await heapwatch('token', '--read', ...state)).stdout, 'provisioned-token-0123456789\n');
    assert.equal((await daemon.request('GET', '/targets', { token: 'provisioned-token-0123456789' })).status, 200);
    assert.equal((await daemon.stop()).code, 0);
    await assertFails(1, /no heapwatch is running/, 'link', ...state);
    assert.equal((await heapwatch('token', '--metrics', ...state)).stdout, `${daemon.token('metrics')}\n`);

    const attended = own(t, new Child(onTerminal([BINARY, 'serve', '--pid', target.pid, '--listen', '0', ...state])));
    assert.equal((await attended.waitFor(/http:\/\/127\.0\.0\.1:\d+\/#token=(\S+)\s/))[1], daemon.token());
    attended.process.stdin.write('\x03');
    assert.equal((await attended.finished()).code, 0);
  });

  test('run passes on input, output, signals and the exit status', async (t) => {
    const script =
      'trap "echo usr1" USR1; trap "exit 42" TERM; read -r line; echo "$line"; while :; do sleep 0.1; done';
    const daemon = own(t, await startDaemon({ program: ['sh', '-c', script], args: ['--exit-with-program'] }));
    assert.equal(await daemon.ask('hello'), 'hello');
    daemon.process.kill('SIGUSR1');
    assert.equal(await daemon.readLine(), 'usr1');
    assert.equal((await daemon.stop()).code, 42);
    const ends = (line) => heapwatch('run', '--exit-with-program', ...localDaemon(), 'sh', '-c', line);
    assert.deepEqual([(await ends('exit 7')).code, (await ends('kill -9 $$')).code], [7, 137]);
  });

  test('run leaves nothing behind, even what detached itself or ignores signals', async (t) => {
    const script = '(setsid sleep 600 &); trap "" INT TERM; sleep 600 & echo started; wait';
    const daemon = own(t, await startDaemon({ program: ['sh', '-c', script], args: ['--stop-timeout', '200ms'] }));
    await daemon.readLine();
    const left = await eventually(() => {
      const all = descendantsOf(daemon.pid);
      return all.filter(({ name }) => name === 'sleep').length === 2 && all;
    });
    assert.equal((await daemon.stop('SIGINT')).code, 0);
    assert.deepEqual(
      left.filter(({ pid }) => isRunning(pid)),
      [],
    );
  });

  test('a killed daemon leaves its program running, and one whose warden is killed says so', async (t) => {
    const first = own(t, await startDaemon({ program: ['cat'] }));
    const [warden] = childrenOf(first.pid);
    process.kill(warden.pid, 'SIGKILL');
    await eventually(async () => (await first.request('GET', '/healthz')).status === 503);
    assert.equal(await first.ask('still here'), 'still here');

    const second = await startDaemon({ program: ['sleep', '600'] });
    t.after(() => second.killGroup());
    const all = descendantsOf(second.pid);
    second.process.kill('SIGKILL');
    await eventually(() => !isRunning(all[0].pid), { what: "the warden's end" });
    assert.ok(isRunning(all.find(({ name }) => name === 'sleep').pid));
  });

  test('snapshot reports and saves; diff compares, and gates on growth', async (t) => {
    const target = await startSmallHeap(t);
    const directory = scratchDirectory();
    const [before, after, env] = [join(directory, 'a'), join(directory, 'b'), { TMPDIR: join(directory, 'tmp') }];
    mkdirSync(env.TMPDIR);
    const command = [BINARY, 'snapshot', target.pid, '--max-pause', '10s'];

    const attended = await run(onTerminal([...command, '--output', before]), { env });
    assert.ok(attended.stdout.includes('\r\x1b[K'), 'a terminal is shown progress');
    assert.match(attended.stdout, new RegExp(`KnownHeap, pid ${target.pid}[^]*Memory[^]*System\\.`));
    await target.ask('add 100000');
    const scripted = await run([...command, '--json', '-o', after], { env });
    assert.deepEqual([scripted.code, scripted.stderr, JSON.parse(scripted.stdout).capture.complete], [0, '', true]);

    const report = JSON.parse(scripted.stdout);
    const sum = (rows) => rows.reduce((total, { bytes }) => total + bytes, 0);
    assert.deepEqual([sum(report.types), sum(report.account.parts)], [report.live_bytes, report.account.total_bytes]);
    assert.ok(report.types.every(({ bytes }, i) => !i || bytes <= report.types[i - 1].bytes));
    assert.ok(Array.isArray(report.findings));

    const { change, types } = JSON.parse((await heapwatch('diff', before, after, '--json')).stdout);
    assert.equal(sum(types.map((type) => type.change)), change.live_bytes);
    const added = types.find(({ name }) => name === 'Known.Added');
    assert.deepEqual([added.baseline.count, added.count, added.change.count], [0, 100000, 100000]);
    assert.ok(change.live_objects >= 100000 && change.live_objects < 100100, `${change.live_objects}`);
    const gate = (size, ...files) => run([BINARY, 'diff', ...files, '--fail-on-growth', size], { env });
    const grown = await gate(change.live_bytes - 1, before, after);
    assert.match(grown.stdout, /Known\.Added/);
    assert.match(grown.stderr, /live objects grew by/);
    assert.deepEqual([grown.code, (await gate(change.live_bytes, before, after)).code], [3, 0]);
    assert.equal((await gate(0, after, before)).code, 0);

    const saved = readFileSync(before);
    assert.equal((await run([BINARY, 'snapshot', 2147483000, '-o', before], { env })).code, 1);
    assert.ok(saved.equals(readFileSync(before)), 'a failure leaves the older file alone');
    assert.equal((await run([...command, '--observe-only'], { env })).code, 0);
    const hurried = await run([...command, '--max-pause', '1ms', '--method', 'copy', '-o', after], { env });
    assert.equal(hurried.code, 4);
    assert.match(hurried.stderr, /the heap part is missing: .*--max-pause/);
    assert.match(hurried.stdout, /warning +The heap could not be read[^]*Resident/);
    assert.doesNotMatch(hurried.stdout, /Take \d more/);
    assert.match((await gate('1GB', before, after)).stderr, /has no heap, so growth cannot be judged/);
    writeFileSync(after, saved.subarray(0, saved.length / 2));
    await assertFails(1, /\/b: /, 'diff', before, after);
    assert.deepEqual(readdirSync(directory, { recursive: true }).sort(), ['a', 'b', 'tmp']);
  });

  test('ps lists .NET processes, with the reason for what would not work', async (t) => {
    const script = `mkfifo "$TMPDIR/input"; exec 3<>"$TMPDIR/input"
      DOTNET_EnableDiagnostics=0 "$@" <&3 & read -r _; "$0" ps --json | tr -d '\n'; echo; "$0" ps`;
    const command = ['sh', '-c', script, BINARY, ...targetCommand('KnownHeap', { args: ['objects=10'] })];
    const shell = own(t, new Child([...OWN_PID_NAMESPACE, ...command], { env: { TMPDIR: scratchDirectory() } }));
    await shell.readLine();
    const [only, ...others] = JSON.parse(await shell.ask(''));
    assert.deepEqual([only.name, parseInt(only.runtime.version), others], ['KnownHeap', NEWEST_RUNTIME, []]);
    const { stdout } = await shell.finished();
    assert.match(stdout, new RegExp(`^ *${only.pid} +KnownHeap .* (precopy|fork|copy) +no +no$`, 'm'));
    assert.match(stdout, /lacks .*force_gc.*\n.*\n.*DOTNET_EnableDiagnostics=0/);
  });
});
