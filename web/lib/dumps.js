// What a snapshot that was read from a dump cannot show.

const OF_A_LIVE_PROCESS = ['memory', 'allocations', 'gc', 'unmanaged', 'page-map'];

/** By the snapshot's method. @type {Record<string, {name: string, lacks: string[]} | undefined>} */
const DUMPS = {
  core: { name: 'core dump', lacks: OF_A_LIVE_PROCESS },
  gcdump: { name: '.gcdump', lacks: [...OF_A_LIVE_PROCESS, 'summary/loh', 'waste', 'async', 'threads', 'assemblies'] },
};

/** Undefined for a snapshot of a live process. @param {Api.Snapshot | undefined} snapshot */
export const dumpOf = (snapshot) => DUMPS[snapshot?.capture.method ?? ''];

/** @param {Api.Snapshot | undefined} snapshot @param {string} view */
export const lacksView = (snapshot, view) => Boolean(dumpOf(snapshot)?.lacks.includes(view));
