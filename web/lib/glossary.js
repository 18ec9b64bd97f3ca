// The tooltip of each term, by the API's word for it.

/** @type {Record<string, string>} */
const GLOSSARY = {
  baseline: 'The earlier snapshot of a comparison. Every change is the current figure less the baseline’s.',
  current: 'The snapshot that the views show.',
  live: 'Objects that a root still reaches. No GC is forced to find them.',
  gen0: 'The youngest objects, which have not yet been through a GC.',
  gen1: 'Objects that have survived one GC.',
  gen2: 'Long-lived objects, which only a full GC collects. Leaks gather here.',
  loh: 'The large object heap: objects of 85,000 bytes or more, unless configured otherwise. It is not compacted by default.',
  poh: 'The pinned object heap: buffers that never move, mostly for I/O.',
  frozen: 'Objects that the runtime never collects, such as string literals.',
  garbage: 'Objects that nothing reaches. A later GC frees them.',
  unused: 'Memory that the GC holds with no object in it: gaps between objects, and empty regions kept for reuse.',
  free: 'Gaps between objects, which the GC can reuse.',
  unmanaged: 'Everything outside the GC’s heaps: malloc, the runtime’s own code and data, libraries and stacks.',
  stack_only: 'Live only because a word on a stack or in a register looks like a reference. Some of it may be garbage.',
  finalizer_queue: 'Objects that wait for their finalizer to run, and what they hold.',
  awaiting_finalization: 'Garbage with a finalizer that the GC has not noticed yet. Freeing it takes two GCs.',
  base_size: 'The objects’ own size.',
  total_size: 'The objects’ own size plus everything that only they keep alive: what freeing them would give back.',
  fragment: 'A hole between large objects. A new object fits only into a hole that is at least its size.',
  unusable: 'Holes too small for any large object.',
  dynamic:
    'Generated while the process runs, as by XmlSerializer or Reflection.Emit. It is never unloaded unless it is collectible.',
  collectible: 'Can be unloaded once nothing refers to it.',
  load_context: 'The AssemblyLoadContext that loaded it.',
  resident: 'In RAM now (RSS).',
  committed: 'Address space that may be used. It takes no RAM until it is touched.',
  private: 'Belongs to this process alone.',
  memory_usage: 'All regions shown, shared memory included. Reserved space counts only while it is shown.',
  limit_used:
    'What counts against the limit: the container’s charge less inactive file cache, or the GC’s committed bytes.',
  limit: 'The nearer of the container’s memory limit and the GC’s hard limit.',
  gc: 'A garbage collection. The taller the tick, the older the generation.',
  pause: 'How long the snapshot stopped the process.',
  fork: 'The process stopped only while a copy-on-write image was made, and that image was read.',
  copy: 'The heap was read out while the process was stopped.',
  events: 'The runtime walked its own heap, during a GC.',

  managed_heap: 'The .NET runtime’s memory: the object heaps, GC bookkeeping, loader heaps and jitted code.',
  heap: 'Memory from malloc, in use or freed and kept.',
  image: 'Executables, native libraries and assemblies.',
  mapped_file: 'Other files that are mapped into memory.',
  shareable: 'Memory that other processes can map too.',
  stack: 'The threads’ stacks.',
  profiler_heap: 'What heapwatch itself put into the process, for the unmanaged recording.',
  other: 'Memory that fits no other category.',
  allocation_base: 'The start of the reservation that the region is part of.',

  identity: 'The same number for an object in both snapshots, however the GC moved it. Needs the identity recording.',
  created: 'Live now, and not in the baseline.',
  active: 'Live in both snapshots.',
  deleted: 'Live in the baseline, and not now.',
  uncertain: 'The only root is a word on a stack that looks like a reference. It may be stale.',
  inclusive: 'Allocated by this code or by anything that it called.',
  exclusive: 'Allocated by this code itself.',
  samples: 'The number of sampled allocations behind the estimate. Few samples give a rough figure.',
  estimate: 'Scaled up from a sample of the allocations, about one for each 100 KB.',
  before_profiling:
    'What malloc had in use when the recording began. It is a fixed figure: it does not fall when those blocks are freed.',
  managed_code: 'Marshal.AllocHGlobal, NativeMemory and the like.',
};

/** @param {string | null | undefined} key */
export const explain = (key) => (key && Object.hasOwn(GLOSSARY, key) ? GLOSSARY[key] : undefined);
