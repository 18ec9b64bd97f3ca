// A host that limits a virtual machine's processor time freezes all of it, for tens of milliseconds, when it is busy.
// A real-time bystander on each core tells those freezes from the stalls that a tool causes.
import { availableParallelism } from 'node:os';
import { startNative } from '../../support/target.mjs';

const parse = (text) =>
  [...text.matchAll(/(\d+):(\d+)(?::(\d+))?/g)].map(([, end, length, beyondGcs]) => ({
    start: end - length,
    end: Number(end),
    beyondGcs: Number(beyondGcs),
  }));

const intersect = (some, others) =>
  some
    .flatMap((a) => others.map((b) => ({ start: Math.max(a.start, b.start), end: Math.min(a.end, b.end) })))
    .filter(({ start, end }) => start < end);

export async function watchForFreezes() {
  const bystanders = Array.from({ length: availableParallelism() }, (_, core) =>
    startNative('bystander', { wrapper: ['taskset', '--cpu-list', String(core)] }),
  );
  for (const each of bystanders)
    if ((await each.readLine()) !== 'ready') console.log('Without real-time priority, freezes count as stalls.');
  return {
    /** KnownHeap's longest gap since the last call, less its own GCs and the time that every core was frozen. */
    async ownStallMs(target) {
      const gaps = parse(await target.ask('gaps'));
      const seen = bystanders.map(({ stdout }) => parse(stdout));
      const frozenUs = (gap) =>
        seen
          .reduce((common, own) => intersect(common, own), [gap])
          .reduce((sum, { start, end }) => sum + end - start, 0);
      return Math.max(2000, ...gaps.map((gap) => gap.beyondGcs - frozenUs(gap))) / 1000;
    },
    stop: () => Promise.all(bystanders.map((each) => each.stop())),
  };
}
