// While the daemon is stopped, the target overflows its event buffer. The profile must say so, and give no object
// from before the loss a stack.
import assert from 'node:assert/strict';
import { startDaemon } from '../support/daemon.mjs';
import { startTarget } from '../support/target.mjs';

const target = startTarget('Allocator');
await target.readLine();
const daemon = await startDaemon({ pids: [target.pid] });
await daemon.target(target.pid);
await daemon.put(`/targets/${target.pid}/recordings/allocations`);
await target.ask('leak 50000');
await target.ask('storm 0');
const whole = await daemon.snapshot(target.pid);

process.kill(daemon.pid, 'SIGSTOP');
await target.ask('storm 22');
process.kill(daemon.pid, 'SIGCONT');
await daemon.snapshot(target.pid); // by its end, the buffer has drained
await target.ask('collect 2');
const lossy = await daemon.snapshot(target.pid);

const leaked = ({ id }) => daemon.get(`/snapshots/${id}/allocations?type=Allocator.Leaked&live=true`);
const [before, after] = [await leaked(whole), await leaked(lossy)];
assert.ok(before.lost_events === 0 && before.totals.samples > 0);
assert.ok(after.lost_events > 0, 'the buffer overflowed');
assert.equal(after.totals.samples, 0);
assert.match(after.notes.join(), new RegExp(`dropped ${after.lost_events} events.*could not be followed`));
console.log(after.notes.join('\n'));
await Promise.all([daemon.stop(), target.stop()]);
