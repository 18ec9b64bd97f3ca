// Notices, to receivers on loopback.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { startDaemon } from '../support/daemon.mjs';
import { BINARY, eventually, run, scratchDirectory } from '../support/process.mjs';
import { receiver } from '../support/receiver.mjs';
import { startValuables } from '../support/valuables.mjs';
import { during } from '../support/watched.mjs';

async function watch(t, programs, args, stateDir) {
  const env = { no_proxy: '127.0.0.1' };
  const daemon = during(t, await startDaemon({ pids: programs.map(({ pid }) => pid), args, stateDir, env }));
  for (const { pid } of programs) await daemon.target(pid);
  return daemon;
}

async function snapshots(daemon, program, command, count) {
  for (let i = 0; i < count; i++) {
    await program.ask(command);
    await daemon.get(`/snapshots/${(await daemon.snapshot(program.pid)).id}/findings`);
  }
}

describe('notices', { concurrency: 2 }, () => {
  test('a leak in two replicas is told once, across a restart, and so is its end', async (t) => {
    const { posts, url } = await receiver(t);
    const file = join(scratchDirectory(), 'webhooks');
    writeFileSync(file, `\ufeff# On call\r\n\r\n${url}\r\n`, 'utf16le');
    const replicas = [await startValuables(t), await startValuables(t)];
    const args = ['--webhook-file', file, '--external-url', 'https://ops.example/hw'];
    const first = await watch(t, replicas, args);
    for (const replica of replicas) await snapshots(first, replica, 'grow 40000', 3);
    await eventually(async () => (await first.get('/status')).webhooks[0].sent);
    await first.stop();

    const [began] = posts;
    assert.deepEqual(
      [began.event, began.path, began.type, began.target.name, began.finding.severity, began.mrkdwn],
      ['began', '/secret?a=1,2', 'application/json', 'Valuables', 'warning', false],
    );
    assert.equal(began.link, `https://ops.example/hw/#/targets/${began.target.id}/summary`);
    assert.match(began.text, /^Warning: Valuables on .*\n.*Valuables\.Program\.cache.*\nRemedy: .*\nhttps:/);

    const second = await watch(t, replicas, args, first.stateDir);
    await snapshots(second, replicas[0], 'clear', 3);
    await snapshots(second, replicas[1], 'grow 40000', 1);
    await second.stop();
    assert.equal(posts.length, 1);
    const third = await watch(t, replicas, args, first.stateDir);
    await snapshots(third, replicas[1], 'clear', 3);
    await eventually(() => posts.length > 1);
    await third.stop();
    assert.deepEqual(
      posts.map(({ event, finding }) => [event, finding.id]),
      [
        ['began', began.finding.id],
        ['ended', began.finding.id],
      ],
    );
  });

  test('stopping the replica that leaks ends nothing, until a later run shows that it is mended', async (t) => {
    const { posts, url } = await receiver(t);
    const [leaking, sound, later] = [await startValuables(t), await startValuables(t), await startValuables(t)];
    const first = await watch(t, [leaking, sound], ['--webhook', url]);
    await snapshots(first, sound, 'grow 0', 3);
    await snapshots(first, leaking, 'grow 40000', 3);
    await eventually(() => posts.length);
    const { id } = await first.target(leaking.pid);
    await leaking.stop();
    await eventually(async () => (await first.get(`/targets/${id}`)).exit);
    await first.stop();
    assert.equal(posts.length, 1);
    await snapshots(await watch(t, [sound, later], ['--webhook', url], first.stateDir), later, 'grow 0', 3);
    assert.equal((await eventually(() => posts[1])).event, 'ended');
  });

  test('a dead receiver delays no other, a busy one is tried again, and no redirect is followed', async (t) => {
    const elsewhere = await receiver(t);
    const hanging = await receiver(t, () => undefined);
    const moved = await receiver(t, () => [307, { location: elsewhere.url }]);
    const busy = await receiver(t, (count) => [count === 1 ? 503 : 200]);
    const program = await startValuables(t);
    const args = [hanging, moved, busy].flatMap(({ url }) => ['--webhook', url]);
    const daemon = await watch(t, [program], args);
    await snapshots(daemon, program, 'grow 40000', 3);
    const webhooks = await eventually(async () => {
      const { webhooks } = await daemon.get('/status');
      return webhooks[2].sent && webhooks[1].dropped && webhooks;
    });
    assert.deepEqual(
      webhooks.map(({ waiting, sent, dropped }) => [waiting, sent, dropped]),
      [
        [1, 0, 0],
        [0, 0, 1],
        [0, 1, 0],
      ],
    );
    assert.match(webhooks[1].last_error, /307/);
    assert.deepEqual([busy.posts.length, busy.posts[0].id, elsewhere.posts.length], [2, busy.posts[1].id, 0]);
    await daemon.stop();
    assert.doesNotMatch(daemon.stderr + JSON.stringify(webhooks), /secret/);

    const before = hanging.posts.length;
    await watch(t, [program], args, daemon.stateDir);
    await eventually(() => hanging.posts.length > before);
    assert.equal(hanging.posts.at(-1).id, busy.posts[0].id);
  });

  test('a warning that becomes critical is told again, once', async (t) => {
    const { posts, url } = await receiver(t);
    const program = await startValuables(t, { env: { DOTNET_GCHeapHardLimit: (160 << 20).toString(16) } });
    const daemon = await watch(t, [program], ['--webhook', url]);
    await snapshots(daemon, program, 'grow 40000', 3);
    const { finding } = await eventually(() => posts.find(({ finding }) => finding.kind === 'growing_type'));
    const severity = async () =>
      (await daemon.get(`/targets/${program.pid}/snapshots/latest/findings`)).items[0].severity;
    while ((await severity()) !== 'critical') await snapshots(daemon, program, 'grow 25000', 1);
    const critical = await eventually(() =>
      posts.find((post) => post.event === 'critical' && post.finding.id === finding.id),
    );
    assert.match(critical.text, /^Critical: Valuables on .*\n.*Valuables\.Program\.cache/);
    await snapshots(daemon, program, 'grow 1000', 1);
    await daemon.stop();
    assert.deepEqual(
      posts.filter((post) => post.finding.id === finding.id).map((post) => [post.event, post.finding.severity]),
      [
        ['began', 'warning'],
        ['critical', 'critical'],
      ],
    );
  });

  test('a bad webhook stops the daemon, and is not repeated', async () => {
    const { code, stderr } = await run([BINARY, 'serve', '--pid', process.pid, '--webhook', 'hooks.example/secret']);
    assert.match(stderr, /--webhook: .*https:/);
    assert.deepEqual([code, stderr.includes('secret')], [2, false]);
  });
});
