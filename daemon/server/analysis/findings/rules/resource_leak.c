/* What piles up besides objects: threads, descriptors, mappings, assemblies, GC handles and async calls.
 */
#include "analysis/async_calls.h"
#include "analysis/findings/rule.h"
#include "analysis/thread_groups.h"
#include "base/text.h"
#include "base/units.h"
#include "base/unknown.h"

static uint64_t threads(const struct examined *snapshot, unsigned part)
{
	(void)part;
	return snapshot->resources ? snapshot->resources->thread_count : UNKNOWN;
}

static uint64_t descriptors(const struct examined *snapshot, unsigned kind)
{
	return snapshot->resources ? snapshot->resources->descriptors.kinds[kind].count : UNKNOWN;
}

static uint64_t mappings(const struct examined *snapshot, unsigned part)
{
	(void)part;
	return snapshot->resources ? snapshot->resources->file_mapping_count : UNKNOWN;
}

static uint64_t assemblies(const struct examined *snapshot, unsigned part)
{
	(void)part;
	return snapshot->heap ? snapshot->heap->bytes_assembly_count : UNKNOWN;
}

static uint64_t handles(const struct examined *snapshot, unsigned kind)
{
	return snapshot->heap ? snapshot->heap->handles[kind].count : UNKNOWN;
}

static uint64_t async_methods(const struct examined *snapshot, unsigned part)
{
	(void)part;
	return snapshot->heap ? snapshot->heap->waiting_async_methods : UNKNOWN;
}

static const char *commonest_stack(struct examination *exam)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	struct thread_group *groups = NULL;
	size_t count = 0;
	_cleanup_error_ struct error *err =
		exam->input->threads
			? thread_groups_list(exam->input->threads, NULL, &scratch, &groups, &count)
			: NULL;
	if (err || !count || !groups->calls.count)
		return "";
	uint64_t alike = 0;
	for (size_t i = 0; i < count; i++)
		alike += text_equal(groups[i].method, groups->method) ? groups[i].count : 0;
	return phrase(exam, "; %s are in %s", units_count(alike).text, groups->method);
}

static const char *async_detail(struct examination *exam)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	struct async_groups all = { 0 };
	_cleanup_error_ struct error *err =
		exam->view.graph && exam->view.counts
			? async_groups_list(&exam->view, exam->input->dominators, &scratch, &all)
			: NULL;
	const struct async_group *most = err ? NULL : all.groups;
	for (size_t i = 1; most && i < all.count; i++)
		most = all.groups[i].count > most->count ? &all.groups[i] : most;
	if (!most || !all.count)
		return "";
	return phrase(exam, "; %s calls wait in %s, on %s", units_count(most->count).text, most->method,
		      most->waits_on);
}

static const char *thread_detail(struct examination *exam)
{
	const struct resources *now = exam->now->resources;
	if (!now->thread_name_count)
		return commonest_stack(exam);
	/* The kernel may have cut it after a space. */
	char *name = arena_strdup(exam->arena, now->thread_names->name);
	return phrase(exam, "; %s are named %s%s", units_count(now->thread_names->count).text,
		      name ? text_trim(name) : "", commonest_stack(exam));
}

static const char *mapping_detail(struct examination *exam)
{
	const struct resources *now = exam->now->resources;
	if (!now->file_mapping_group_count)
		return "";
	return phrase(exam, "; %s map %s, with %s resident", units_count(now->file_mappings->count).text,
		      now->file_mappings->name, units_size(now->file_mappings->resident_bytes).text);
}

static const char *assembly_detail(struct examination *exam)
{
	uint64_t bytes = exam->now->heap->loader_bytes;
	return is_known(bytes)
		       ? phrase(exam, "; all assemblies take %s of loader memory", units_size(bytes).text)
		       : "";
}

static const struct series {
	const char *kind, *things;
	uint64_t (*count)(const struct examined *snapshot, unsigned part);
	unsigned part;
	uint64_t least_gain;
	const char *(*detail)(struct examination *exam); /* may be NULL */
	const char *link, *remedy;
	bool of_objects; /* a finding about the heap may explain it */
} all_series[] = {
	{ "thread_leak", "Threads", threads, 0, 100, thread_detail, "threads",
	  .remedy = "Dispose whatever starts these threads, such as a logger factory or a client, or create "
		    "it once. "
		    "If they are the pool's, something blocks them: look for .Result and .Wait()." },
	{ "descriptor_leak", "Sockets", descriptors, DESCRIPTOR_SOCKET, 200, NULL, NULL,
	  .remedy = "Dispose each connection. Share one HttpClient, or use IHttpClientFactory: each new one "
		    "opens "
		    "connections of its own. If clients are just connecting, this ends by itself." },
	{ "descriptor_leak", "Open files", descriptors, DESCRIPTOR_FILE, 200, NULL, NULL,
	  .remedy = "Dispose each FileStream, reader and writer, with `using`." },
	{ "descriptor_leak", "Pipes", descriptors, DESCRIPTOR_PIPE, 200, NULL, NULL,
	  .remedy = "Dispose each Process with redirected streams, and each pipe stream." },
	{ "descriptor_leak", "File watchers", descriptors, DESCRIPTOR_INOTIFY, 30, NULL, NULL,
	  .remedy = "Dispose each FileSystemWatcher. A configuration that is built with reloadOnChange has "
		    "one, so "
		    "build it once." },
	{ "descriptor_leak", "Descriptors of shared memory", descriptors, DESCRIPTOR_SHARED_MEMORY, 200, NULL,
	  NULL, .remedy = "Dispose each MemoryMappedFile." },
	{ "descriptor_leak", "Descriptors of other kinds", descriptors, DESCRIPTOR_OTHER, 200, NULL, NULL,
	  .remedy = "Look in /proc/PID/fd for what they are, such as eventfd or epoll, and close each that "
		    "native code opens." },
	{ "mapping_leak", "Mappings of files and of shared memory", mappings, 0, 50, mapping_detail,
	  "regions",
	  .remedy = "Dispose each view of a MemoryMappedFile, and pair each AcquirePointer with "
		    "ReleasePointer." },
	{ "assembly_leak", "Assemblies that were loaded from bytes", assemblies, 0, 50, assembly_detail,
	  "assemblies",
	  .remedy = "Compile or load each script once and keep it, or load it into a collectible "
		    "AssemblyLoadContext "
		    "and unload that. Other assemblies are never unloaded." },
	{ "handle_leak", "Strong GC handles", handles, HANDLE_STRONG, 2000, NULL, "",
	  "Call Free on each GCHandle, in a finally block or in Dispose.", true },
	{ "handle_leak", "Pinned GC handles", handles, HANDLE_PINNED, 2000, NULL, "",
	  "Call Free on each pinned GCHandle, and dispose each MemoryHandle from Pin.", true },
	{ "handle_leak", "Weak GC handles", handles, HANDLE_WEAK, 20000, NULL, "",
	  "Call Free on each weak GCHandle, and drop each WeakReference that is no longer needed. Every GC "
	  "visits them all.",
	  true },
	{ "handle_leak", "GC handles whose objects have gone", handles, HANDLE_EMPTY, 20000, NULL, "",
	  "Call Free on each weak GCHandle, and drop each WeakReference whose target has gone. The handle "
	  "outlives its object.",
	  true },
	{ "handle_leak", "Dependent GC handles", handles, HANDLE_DEPENDENT, 20000, NULL, "",
	  "Dispose each DependentHandle, or let go of the keys of a ConditionalWeakTable.", true },
	{ "async_leak", "Async methods that wait", async_methods, 0, 2000, async_detail, "async",
	  "Find out why what they wait for does not complete, and give the wait a timeout or a token. If it "
	  "does complete, calls arrive faster than they end.",
	  true },
};

/* A growth that is reported, and has about as many objects. */
static bool is_part_of_growth(const struct examination *exam, uint64_t gain)
{
	for (size_t i = 0; i < exam->growth_count; i++)
		if (!exam->growths[i].trend.stepwise && exam->growths[i].held_objects >= gain / 8)
			return true;
	return was_reported(exam, "dynamic_assembly_leak") || was_reported(exam, "assembly_leak") ||
	       was_reported(exam, "thread_leak");
}

/* A ConditionalWeakTable keeps the handles of dead keys, and a dead WeakReference its own, until a full GC.
 */
static uint64_t handles_that_a_gc_frees(const struct types *types)
{
	enum { ENTRY_BYTES = 16 };
	uint64_t count = 0;
	for (size_t i = 0; types && i < types->type_count; i++) {
		const struct type *type = &types->types[i];
		if (text_glob("System.Runtime.CompilerServices.ConditionalWeakTable<*>.Entry[]", type->name))
			count += (type->live.bytes + type->garbage.bytes) / ENTRY_BYTES;
		else if (!type->is_array && text_starts_with(type->name, "System.WeakReference"))
			count += type->garbage.count;
	}
	return count;
}

static void examine_series(struct examination *exam, const struct series *series)
{
	const struct findings_input *input = exam->input;
	uint64_t counts[FINDINGS_MAX_SNAPSHOTS] = { 0 };
	struct trend trend;
	for (size_t i = 0; i < input->snapshot_count; i++)
		counts[i] = series->count(&input->snapshots[i], series->part);
	const char *part = series->count == descriptors ? descriptor_kind_names[series->part]
			   : series->count == handles	? handle_kind_names[series->part]
							: NULL;
	const char *id = part ? phrase(exam, "%s-%s", series->kind, part) : series->kind;
	/* These rise and fall with the load, so only a large share counts. */
	uint64_t count = counts[input->snapshot_count - 1],
		 least_gain = MAX(series->least_gain, was_warned_of(exam, id) ? 0 : count / 2);
	if (!trend_find(input, counts, least_gain, &trend) || trend.stepwise ||
	    (series->of_objects && is_part_of_growth(exam, trend.gain)))
		return;
	if (series->count == handles && (series->part == HANDLE_EMPTY || series->part == HANDLE_WEAK) &&
	    handles_that_a_gc_frees(exam->now->types) >= trend.gain / 2)
		return;
	struct draft *draft =
		report_cause(exam, series->kind, SEVERITY_WARNING, 0,
			     phrase(exam, "%s pile up: %s now, %s more over %zu snapshots%s", series->things,
				    units_count(count).text, units_count(trend.gain).text, trend.snapshots,
				    series->detail ? series->detail(exam) : ""),
			     series->remedy);
	draft->finding.id = id;
	draft->lull_since_ms = trend.lull_since_ms;
	show_count(draft, series->things, count, series->link);
	show_count(draft, "Gained", trend.gain, series->link);
}

void resource_leak(struct examination *exam)
{
	for (size_t i = 0; i < ARRAY_SIZE(all_series); i++)
		if (!all_series[i].of_objects)
			examine_series(exam, &all_series[i]);
}

void unexplained_resources(struct examination *exam)
{
	for (size_t i = 0; i < ARRAY_SIZE(all_series); i++)
		if (all_series[i].of_objects)
			examine_series(exam, &all_series[i]);
}
