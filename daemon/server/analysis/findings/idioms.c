/*
 * What a run of framework types on a path means: who then counts as the owner, and the remedy. A new idiom is
 * a row here, and a case in tests/targets/Casebook.
 */
#include <string.h>

#include "analysis/findings/idiom_owners.h"
#include "base/text.h"
#include "base/units.h"

/* A bounded holder that would fill more than this, or than half of the limit, is as bad as one with no bound.
 */
#define HARMLESS_BYTES (2 * GIB)

/* The first row that fits wins. */
static const struct idiom {
	const char *type_pattern;
	const char *field; /* through which the path must leave that type; NULL for any */
	owner_finder *find_owner;
	const char *before, *after; /* around the owner's name */
	const char *remedy;
	struct fill (*find_bound)(const struct heap_view *view, uint32_t object); /* optional */
} idioms[] = {
	{ "*.ChangeTracking.Internal.StateManager", NULL, context_of_tracker,
	  "the change tracker of the long-lived DbContext in ", "",
	  .remedy = "Use a DbContext for one unit of work, from a scope or an IDbContextFactory. If it must "
		    "last, query with AsNoTracking and call ChangeTracker.Clear." },
	{ "Microsoft.EntityFrameworkCore.Internal.ServiceProviderCache", NULL, if_above,
	  "EF Core's cache of service providers", "",
	  .remedy = "Give every DbContext the same options: create its logger factory, interceptors and data "
		    "source once. EF Core keeps a provider for each distinct set." },
	{ "Microsoft.Extensions.Logging.LoggerFactoryScopeProvider.Scope", NULL, if_linked,
	  "logging scopes that were never disposed, in ", "",
	  .remedy =
		  "Dispose what BeginScope returns, with `using`. Each open scope keeps the one before it." },
	{ "Microsoft.Extensions.Logging.LoggerExternalScopeProvider.Scope", NULL, if_linked,
	  "logging scopes that were never disposed, in ", "",
	  .remedy = "Dispose what BeginScope or Push returns, with `using`. Each open scope keeps the one "
		    "before it." },
	{ "Serilog.Context.EnricherStack", NULL, if_linked,
	  "LogContext properties that were never popped, in ", "",
	  .remedy = "Dispose what LogContext.PushProperty returns, with `using`." },
	{ "Microsoft.Extensions.Logging.LoggerFactory", "_loggers", if_above,
	  "the logger factory, which keeps a logger for each category", "",
	  .remedy = "Keep category names fixed. Put an id in a scope or in the message, and not in the name "
		    "that CreateLogger is given." },
	{ "Microsoft.Extensions.Options.OptionsMonitor<*>", "_onChange", if_above, "IOptionsMonitor.OnChange",
	  "",
	  .remedy = "Dispose what OnChange returns, or call it only from a singleton. Elsewhere, read "
		    "CurrentValue." },
	{ "Microsoft.Extensions.Options.OptionsCache<*>", NULL, if_above, "the cache of named options", "",
	  .remedy = "Keep the names of options and of HttpClients fixed, or call "
		    "IOptionsMonitorCache.TryRemove when one is done with." },
	{ "Polly.Registry.*Registry*", NULL, if_one, "the Polly registry in ",
	  ", which keeps a pipeline for each key",
	  .remedy = "Use a few fixed keys, and pass what varies in the context. The registry never drops a "
		    "pipeline." },
	{ "System.Diagnostics.DiagnosticListener", NULL, if_many,
	  "DiagnosticListeners that were never disposed", "",
	  .remedy = "Create each DiagnosticListener once, or dispose it. The runtime lists them all." },
	{ "System.Diagnostics.DiagnosticListener", "_subscriptions", if_one,
	  "subscriptions to the DiagnosticListener ", "", .remedy = "Dispose what Subscribe returns." },
	{ "System.Diagnostics.ActivitySource", NULL, if_many, "ActivitySources that were never disposed", "",
	  .remedy =
		  "Keep each ActivitySource in a static field, or dispose it. The runtime lists them all." },
	{ "System.Diagnostics.TraceListenerCollection", NULL, if_above, "a list of trace listeners", "",
	  .remedy = "Add each listener once, or remove it from Trace.Listeners when it is done with." },
	{ "System.Net.Http.Headers.HttpRequestHeaders", NULL, if_one,
	  "the default headers of the HttpClient in ", "",
	  .remedy = "Set headers that vary on each HttpRequestMessage. DefaultRequestHeaders.Add appends to "
		    "the earlier values." },
	{ "System.Threading.Tasks.Dataflow.*Block<*>", NULL, if_one, "the dataflow block ",
	  ", which is filled faster than it is emptied",
	  .remedy = "Check that what follows it still takes items. Then set its BoundedCapacity, and await "
		    "SendAsync." },
	{ "System.Collections.Concurrent.BlockingCollection<*>", NULL, if_one, "the BlockingCollection ",
	  ", which is filled faster than it is read",
	  .remedy = "Check that its consumer still runs. Then construct it with a boundedCapacity, so that "
		    "Add waits." },
	{ "System.IO.Pipelines.Pipe", NULL, if_one, "the pipe ", ", whose data is never consumed",
	  .remedy = "Pass the end of what was handled to AdvanceTo as `consumed`. Data that is only examined "
		    "stays in the pipe." },
	{ "System.Reactive.Subjects.ReplaySubject<*>", NULL, if_one, "the ReplaySubject ",
	  ", which keeps every item", .remedy = "Construct it with a buffer size or a time window." },
	{ "System.Reactive.Subjects.*Subject<*>", NULL, if_one, "subscriptions to ", "",
	  .remedy = "Dispose what Subscribe returns." },
	{ "System.Xml.NameTable", NULL, if_one, "the NameTable in ",
	  ", which keeps every name that it has seen",
	  .remedy = "Do not share a NameTable between documents whose names vary. Leave "
		    "XmlReaderSettings.NameTable unset." },
	{ "System.Data.DataTable", NULL, if_one, "the DataTable in ", "",
	  .remedy = "Remove the rows that are done with, or Clear the table. A row that was only deleted "
		    "stays until AcceptChanges." },
	{ "System.Linq.Enumerable.*", NULL, if_wrapping, "the query in ",
	  ", which is built on its earlier self",
	  .remedy = "Call ToList or ToArray before you store it. Each LINQ operator keeps its source and its "
		    "lambda, and runs only when it is enumerated." },
	{ "System.Text.StringBuilder", NULL, if_linked_in_field, "the StringBuilder ",
	  ", which is only appended to",
	  .remedy = "Clear it after each use, or write the text out as it comes." },
	{ "System.Diagnostics.Activity", NULL, if_chained,
	  "activities that were never stopped, chained through an AsyncLocal in ", "",
	  .remedy = "Dispose each Activity, with `using`. One that is left running stays Activity.Current, "
		    "and the "
		    "next one keeps it as its parent." },
	{ "System.Threading.ThreadLocal<*>.LinkedSlot*", NULL, if_slots_multiply, "the ThreadLocal ",
	  ", which is never disposed",
	  .remedy = "Dispose the ThreadLocal with its owner, or share one static ThreadLocal. A value that "
		    "refers back "
		    "to the owner keeps both alive for as long as its thread runs." },
	{ "System.Threading.ThreadLocal<*>.LinkedSlot", NULL, thread_local_field,
	  "the value of the ThreadLocal ", ", which only grows",
	  .remedy = "Clear that value after each use. A pool's thread keeps it for as long as the thread "
		    "runs." },
	{ "*.ServiceProviderEngineScope", "_disposables", if_scope_lasts, "the service scope in ",
	  ", which keeps each disposable service that it made",
	  .remedy = "This scope lasts too long. Create and dispose one for each unit of work, inside the "
		    "loop." },
	{ "*.ServiceProviderEngineScope", "_disposables", if_disposables_multiply, "",
	  ", which keeps each disposable service that it made",
	  .remedy = "Resolve these services from a scope of their own (CreateScope), and dispose that. The "
		    "root "
		    "provider keeps every disposable transient until the program ends." },
	{ "Microsoft.Extensions.Caching.Memory.MemoryCache", NULL, if_entry_swells,
	  "an entry of the MemoryCache in ", ", whose value keeps growing",
	  .remedy = "Trim that value, or give each item an entry of its own. A cache counts an entry's Size "
		    "once, when it is added." },
	{ "Microsoft.Extensions.Caching.Memory.MemoryCache", NULL, field_of, "the MemoryCache in ", "",
	  .remedy = "Bound the cache: it needs both a SizeLimit and a Size on each entry, or entries that "
		    "expire soon.",
	  cache_fill },
	{ "System.Threading.SemaphoreSlim", NULL, if_waiters_multiply, "calls that wait on the semaphore ",
	  "",
	  .remedy = "Release the semaphore in a finally block, and give WaitAsync a timeout or a token. If "
		    "no permit "
		    "is lost, calls arrive faster than it lets them through." },
	{ "System.Threading.Channels.*Channel<*>", "_items", field_of, "the channel ",
	  ", which is filled faster than it is read",
	  .remedy = "Check that its reader still runs. Then use Channel.CreateBounded, so that writers wait, "
		    "or add readers.",
	  channel_fill },
	{ "System.Diagnostics.Metrics.Meter", NULL, if_many, "Meters that were never disposed", "",
	  .remedy = "Create each Meter once, or get it from IMeterFactory, or dispose it. The runtime lists "
		    "every "
		    "Meter, with its instruments and their callbacks." },
	{ "System.Threading.AsyncLocalValueMap*", NULL, if_in_one_context, "an AsyncLocal in the context of ",
	  "",
	  .remedy = "Clear the AsyncLocal when its work ends. Start timers and long tasks under "
		    "ExecutionContext.SuppressFlow, so that they do not keep a request's values." },
	{ "System.Runtime.CompilerServices.*StateMachineBox<*>", NULL, if_awaits_itself,
	  "a chain of calls to ", ", each of which awaits another",
	  .remedy = "If the method repeats by awaiting itself, use a loop: no call ends until the last one "
		    "does. If each call waits its turn, find out why the first does not end." },
	{ "System.Threading.Tasks.Task*", "m_continuationObject", if_continuations_multiply,
	  "continuations of the task in ", ", which has not completed",
	  .remedy = "Complete that task, or stop adding to it: wait with WaitAsync and a token, which takes "
		    "its "
		    "continuation off again." },
	{ "*", NULL, if_dependent, "a ConditionalWeakTable, whose keys are in ", "",
	  .remedy = "A value lives for as long as its key. Let go of the keys, or remove their entries from "
		    "the "
		    "table." },
	{ "System.String", NULL, if_interned, "the runtime's table of interned strings", "",
	  .remedy = "Do not call String.Intern on values that vary: the runtime never frees them. Use a "
		    "dictionary "
		    "that you can clear." },
	{ "*", NULL, if_rooted_by_handle, "", "GCHandles that are never freed",
	  .remedy = "Call Free on each GCHandle, in a finally block or in Dispose. Until then it keeps its "
		    "object "
		    "alive." },
	{ "System.Threading.ThreadPoolWorkQueue*", NULL, if_work_multiplies, "the thread pool's queue",
	  ", which is filled faster than its threads take work",
	  .remedy = "See in the Threads view what the pool's threads do, and await where they block. Then "
		    "limit how much is started at once, with Parallel.ForEachAsync or a bounded channel." },
	{ "System.Collections.*Queue<*>", NULL, if_own_field, "the queue ",
	  ", which is filled faster than it is read",
	  .remedy = "Check that its reader still runs. Then bound the queue, so that writers wait or old "
		    "items go." },
};

/*
 * Only the steps since the application last held the path count, by a field or by an async method's local: a
 * service that happens to be reached through a cache is no cache entry. Nor do those before a DI singleton.
 * Gives the first of them.
 */
static size_t steps_that_own(const struct examination *exam, const struct growth *growth,
			     const struct path_group **steps)
{
	size_t first = 0;
	for (size_t i = 0; i < growth->group->depth; i++) {
		const struct type *type = &exam->now->types->types[steps[i]->type];
		if ((!is_framework_name(type->name) && !type->is_array) ||
		    text_starts_with(view_field_into(&exam->view, steps[i + 1]) ?: "", "StateMachine."))
			first = i + 1;
		else if (steps[i]->singleton)
			first = i;
	}
	return first;
}

static struct ownership apply(struct examination *exam, const struct growth *growth,
			      const struct idiom *idiom, const struct path_group *step, const char *owner)
{
	/* "the singleton X" stands alone. */
	bool is_whole = step->singleton && text_starts_with(owner, "the singleton ");
	struct ownership ownership = { phrase(exam, "%s%s%s", is_whole ? "" : idiom->before, owner,
					      idiom->after),
				       idiom->remedy, .is_idiom = true };
	struct fill fill = idiom->find_bound ? idiom->find_bound(&exam->view, step->example)
					     : (struct fill){ UNKNOWN, UNKNOWN };
	double share = known_share(fill.count, fill.capacity);
	if (share == 0)
		ownership.remedy =
			"It has a SizeLimit, but its entries count for nothing. Give each a Size above 0.";
	/* A bound on the entries says nothing of what grows inside them. */
	if (!(share > 0) || !growth->objects || growth->group->count / 2 > fill.count)
		return ownership;
	const struct findings_input *input = exam->input;
	uint64_t room = input->limit_use_count ? input->limit_uses[input->limit_use_count - 1].limit_bytes / 2
					       : UNKNOWN;
	uint64_t full_bytes = (uint64_t)fmin((double)growth->held_bytes / share, 0x1p62);
	ownership.is_bounded = full_bytes <= MIN(room, HARMLESS_BYTES);
	ownership.remedy = phrase(
		exam,
		ownership.is_bounded
			? "This is no leak: it is bounded, and %.0f%% full. When full it will hold about %s."
			: "Its bound is too high: it is %.2f%% full, and when full it would hold about %s. "
			  "Lower the bound.",
		100 * share, units_size(full_bytes).text);
	return ownership;
}

static bool is_mostly_captured_context(const struct examination *exam, const struct growth *growth)
{
	const struct path_group *at = growth->group;
	while ((at = largest_child(exam, at)) && at->reached_bytes > growth->group->reached_bytes / 4 * 3)
		if (text_equal(group_type_name(exam, at), "System.Threading.ExecutionContext"))
			return true;
	return false;
}

struct ownership ownership_of(struct examination *exam, const struct growth *growth)
{
	const struct path_group *steps[PATH_MAX_STEPS];
	size_t count = paths_steps(exam->input->paths, growth->subject, steps);
	size_t first = steps_that_own(exam, growth, steps);
	for (const struct idiom *idiom = idioms; idiom < idioms + ARRAY_SIZE(idioms); idiom++) {
		for (size_t i = first; i < count; i++) {
			if (!text_glob(idiom->type_pattern, group_type_name(exam, steps[i])) ||
			    (idiom->field &&
			     (i + 1 == count ||
			      !text_equal(idiom->field, view_field_into(&exam->view, steps[i + 1])))))
				continue;
			const char *owner = idiom->find_owner(exam, growth, steps[i]);
			if (owner)
				return apply(exam, growth, idiom, steps[i], owner);
		}
	}
	const char *field = field_above(exam, growth, growth->group);
	if (is_mostly_captured_context(exam, growth))
		return (struct ownership){
			phrase(exam, "%s, mostly through the ExecutionContext that each one captured", field),
			.remedy = phrase(exam,
					 "Start their timers and tasks under ExecutionContext.SuppressFlow, "
					 "so that they do not keep a request's AsyncLocal values. Then see "
					 "whether %s needs them all.",
					 field)
		};
	bool is_own = holder_of(exam, growth->group).own;
	const char *method = is_own ? NULL : method_with_local(exam, steps[0]);
	if (method)
		return (struct ownership){ phrase(exam, "the %s in %s", group_label(exam, steps[0]),
						  root_phrase(exam, steps[0])),
					   .remedy = phrase(
						   exam,
						   "Look for that local in %s and its callers. Clear it in "
						   "each turn of the loop, or handle each item as it comes.",
						   method) };
	if (!is_own)
		return (struct ownership){ field, .remedy = "That is a part of .NET or of a library. Find "
							    "where your code creates or registers "
							    "these objects, "
							    "with the allocations recording if need be, and "
							    "dispose or unregister them there." };
	return (struct ownership){
		field, .remedy = phrase(
			       exam,
			       "Remove entries from %s when they are no longer needed, or give it a size "
			       "limit or an "
			       "expiry. If it is a bounded cache that is still filling, this ends by itself.",
			       field)
	};
}
