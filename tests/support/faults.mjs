// The textbook faults of tests/targets/Faults.

/** Each has its kind of finding, its name, the title that names the cause, and any recording that it needs. */
export const FAULTS = [
  ['dominant_holder', 'DominantHolder', /^9\d% of the live heap .* held by static Faults.DominantHolder.archive$/],
  ['growing_type', 'GrowingType', /^Faults.Ticket grew by 6,000 objects .* over 3 .* Faults.GrowingType.open$/],
  ['growing_type', 'RestlessService', /^Faults.Ticket grew by 6,000 .* Faults.RestlessService.Service.Seen$/],
  ['event_handler_leak', 'EventHandlerLeak', /event Faults.Theme.Changed .* type Faults.Widget: 6,000 now/],
  ['timer_leak', 'TimerLeak', /keep Faults.Poller alive/],
  ['cancellation_leak', 'CancellationLeak', /static Faults.CancellationLeak.shutdown .* 45,000 now/],
  ['dynamic_assembly_leak', 'DynamicAssemblyLeak', /more keep coming: 75 are named Microsoft.GeneratedCode$/],
  [
    'stuck_load_context',
    'StuckLoadContext',
    /plugin .* static Faults.StuckLoadContext.registered .* Faults.Letter \(3/,
  ],
  ['finalizer_backlog', 'FinalizerBacklog', /still waiting .* Faults.Connection$/],
  ['loh_fragmentation', 'LohFragmentation', /11\d MiB free in (39\d|40\d) holes/],
  ['pinning', 'Pinning', /pinned objects .* Faults.Descriptor$/],
  ['duplicate_strings', 'DuplicateStrings', /waste 13\.\d MiB.* Faults.Address.Country$/],
  ['unmanaged_leak', 'UnmanagedLeak', /managed code grew by 36\.\d MiB .* Faults.UnmanagedLeak.Decode/, 'unmanaged'],
  ['unmanaged_leak', 'UnmanagedLeak', /from malloc grew by 3\d\.\d MiB/],
  ['malloc_retention', 'MallocRetention', /holds on to (8|9)\d\.\d MiB/],
  ['gc_retention', 'GcRetention', /keeps \d{3} MiB of garbage and empty regions/],
  ['pool_retention', 'PoolRetention', /^ArrayPool keeps 2\d\.\d MiB|^ArrayPool keeps 32\.\d MiB/],
];
