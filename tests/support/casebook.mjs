// The faults of tests/targets/Casebook, after public reports, and what their findings should say.
import { startDaemon } from './daemon.mjs';
import { during } from './watched.mjs';

/** Each has its name, the title that names the cause, and the remedy that fits. */
export const CASES = [
  ['Backlog', /by 21,000 objects .* the channel Casebook.Backlog.pending, which is filled faster/, /CreateBounded/],
  ['TwoEnds', /by 18,000 objects .* held by Casebook.TwoEnds.recent$/, /Remove entries from Casebook.TwoEnds.recent/],
  ['Spread', /by 48,000 objects .* static Casebook.Spread.History<T>.entries$/, /Remove entries/],
  ['Cache', /by 15,000 objects .* the MemoryCache in Casebook.Cache.responses$/, /SizeLimit/],
  [
    'Activities',
    /never stopped, chained through an AsyncLocal in Casebook.Activities.ReadLoop$/,
    /Dispose each Activity/,
  ],
  ['ThreadLocals', /the ThreadLocal Casebook.ThreadLocals.Parser.scratch/, /Dispose the ThreadLocal/],
  ['Handles', /by 24,000 objects .* GCHandles that are never freed$/, /Call Free/],
  ['RootScope', /Report grew .* the root service scope in Casebook.RootScope.services/, /CreateScope/],
  ['Waiters', /by 15,000 objects .* wait on the semaphore Casebook.Waiters.gate$/, /Release/],
  ['Continuations', /continuations of the task in Casebook.Continuations.closed/, /WaitAsync/],
  ['WeakTable', /a ConditionalWeakTable, whose keys are in Casebook.WeakTable.keys$/, /Let go of the keys/],
  ['Meters', /Meters that were never disposed$/, /IMeterFactory/],
  ['Interned', /table of interned strings$/, /String.Intern/],
  ['LoopVariable', /held by Casebook.LoopVariable.Loop's local seen$/, /Remove entries/],
  ['Ambient', /an AsyncLocal in the context of Casebook.Ambient.Loop$/, /SuppressFlow/],
  ['Outbox', /the queue Casebook.Outbox.unsent, which is filled faster/, /bound the queue/],
  ['Scripts', /loaded from bytes pile up: 400 now, 300 more/, /collectible/],
  ['Loggers', /^Threads pile up: .* 320 are named Console logger; 320 are in .*ProcessLogQueue$/, /Dispose/],
  ['Views', /^Mappings .* 120 more .* 160 MiB resident$/, /ReleasePointer/],
  ['Sockets', /^Sockets pile up: .* 360 more/, /HttpClient/],
  ['Mapped', /grew by 12\d MiB over 4 snapshots, and no rule explains it$/, /unmanaged recording/],
  ['Singleton', /by 15,000 objects .* held by Casebook.Singleton.Audit.Trail$/, /Remove entries/],
  ['SharedCache', /by 15,000 objects .* the singleton .*MemoryCache$/, /SizeLimit/],
  ['LooseBound', /the channel Casebook.LooseBound.pending/, /^Its bound is too high/],
  [
    'OptionListeners',
    /^The event IOptionsMonitor.OnChange keeps .* Casebook.OptionListeners.Round \(closure\)/,
    /Dispose what OnChange returns/,
  ],
  ['NamedOptions', /the cache of named options$/, /TryRemove/],
  ['Categories', /a logger for each category$/, /category names/],
  ['Scopes', /logging scopes that were never disposed, in Casebook.Scopes.Consume$/, /BeginScope/],
  ['Listeners', /DiagnosticListeners that were never disposed$/, /dispose it/],
  ['Subscriptions', /the DiagnosticListener Casebook.Subscriptions.requests$/, /what Subscribe returns/],
  ['Sources', /ActivitySources that were never disposed$/, /static field/],
  ['Traces', /a list of trace listeners$/, /Trace.Listeners/],
  ['Headers', /default headers of the HttpClient in Casebook.Headers.client$/, /HttpRequestMessage/],
  ['Dataflow', /the dataflow block Casebook.Dataflow.uploads/, /BoundedCapacity/],
  ['Blocking', /the BlockingCollection Casebook.Blocking.work/, /boundedCapacity/],
  ['Unconsumed', /the pipe Casebook.Unconsumed.input/, /AdvanceTo/],
  ['XmlNames', /the NameTable in Casebook.XmlNames.settings/, /Do not share/],
  ['Transcript', /the StringBuilder Casebook.Transcript.log/, /Clear it/],
  [
    'OneEntry',
    /an entry of the MemoryCache in Casebook.OneEntry.recent, whose value keeps growing$/,
    /Trim that value/,
  ],
  ['NoSize', /the MemoryCache in Casebook.NoSize.prices$/, /Size above 0/],
  ['Awaiters', /continuations of the task in Casebook.Awaiters.ready/, /Complete that task/],
  [
    'ThreadBatch',
    /the value of the ThreadLocal static Casebook.ThreadBatch.batch, which only grows$/,
    /Clear that value/,
  ],
  ['Tenants', /static Casebook.Tenants.known, mostly through the ExecutionContext/, /SuppressFlow/],
  ['WorkerScope', /the service scope in Casebook.WorkerScope.scope/, /inside the loop/],
  ['WeakHandles', /^GC handles whose objects have gone pile up: 120,\d+ now/, /Call Free/],
  ['LargeBuffers', /were full ones, caused by large objects$/, /ArrayPool/],
];

/** Likewise. Only the soak runs these, to keep `make test` short. */
export const SOAK_CASES = [
  [
    'ThreadLoop',
    /held by the .*List<Casebook.Payload> in a local variable of thread importer/,
    /in Casebook.ThreadLoop.Import /,
  ],
  ['Recursion', /a chain of calls to Casebook.Recursion.Poll, each of which awaits another$/, /use a loop/],
  ['Deferred', /the query in Casebook.Deferred.open/, /ToList/],
  ['Bag', /by 15,000 objects .* held by Casebook.Bag.spare$/, /Remove entries/],
  ['Reloads', /^The token source in Casebook.Reloads.settings .* 20,000 now/, /what ChangeToken.OnChange returns/],
  ['DeletedRows', /the DataTable in Casebook.DeletedRows.quotes$/, /AcceptChanges/],
  ['Starved', /Casebook.Starved.Round \(closure\) .* the thread pool's queue/, /await where they block/],
  ['Races', /^The token source in Casebook.Races.stopping .* 48,000 now/, /WaitAsync/],
  ['Journal', /^"Mapped files" grew by 120 MiB/, /map only the part/],
];

/** The warnings after each round. */
export async function play(t, program, rounds = 4, { recording, withInfo } = {}) {
  during(t, program);
  await program.readLine();
  const daemon = during(t, await startDaemon({ pids: [program.pid] }));
  await daemon.target(program.pid);
  if (recording) await daemon.put(`/targets/${program.pid}/recordings/${recording}`);
  const lists = [];
  for (let round = 0; round < rounds; round++) {
    await program.ask('');
    const { items } = await daemon.get(`/snapshots/${(await daemon.snapshot(program.pid)).id}/findings`);
    // The cgroup that the tests run in may have a limit.
    lists.push(items.filter(({ severity, kind }) => (withInfo || severity !== 'info') && kind !== 'near_limit'));
  }
  await Promise.all([daemon.stop(), program.stop()]);
  return lists;
}
