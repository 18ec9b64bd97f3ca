/* What can pile up besides objects, as of a target's latest snapshot. */
#include "api/metrics/metrics.h"

#include "analysis/account.h"
#include "model/gc_activity.h"
#include "store/snapshot.h"

static void add_account(struct exposition *out, const struct memory *memory, const struct heap *heap)
{
	struct account account;
	account_compute(memory, heap, false, &account);
	for (size_t i = 0; i < PART_COUNT; i++)
		if (account.parts[i].state == ACCOUNT_KNOWN)
			exposition_add_real(
				out, METRIC("heapwatch_account_bytes", "A part of the memory account."),
				LABELS({ "part", account_terms[i].name }), (double)account.parts[i].bytes);
}

static void add_resources(struct exposition *out, const struct resources *resources)
{
	exposition_add(out, METRIC("heapwatch_threads", "Threads, managed or not."), NULL,
		       resources->thread_count);
	exposition_add(out, METRIC("heapwatch_mappings", "Memory mappings."), NULL, resources->mapping_count);
	exposition_add(out, METRIC("heapwatch_file_mappings", "Mappings of data files and of shared memory."),
		       NULL, resources->file_mapping_count);
	for (size_t i = 0; i < DESCRIPTOR_KIND_COUNT; i++)
		exposition_add(out, METRIC("heapwatch_descriptors", "Open descriptors of a kind."),
			       LABELS({ "kind", descriptor_kind_names[i] }),
			       resources->descriptors.kinds[i].count);
}

static void add_runtime(struct exposition *out, const struct heap *heap)
{
	for (size_t i = 0; i < HANDLE_KIND_COUNT; i++)
		exposition_add(out, METRIC("heapwatch_gc_handles", "GC handles of a kind."),
			       LABELS({ "kind", handle_kind_names[i] }), heap->handles[i].count);
	exposition_add(out, METRIC("heapwatch_waiting_async_methods", "Async methods that wait."), NULL,
		       heap->waiting_async_methods);
	exposition_add(out,
		       METRIC("heapwatch_assemblies_from_bytes", "Assemblies that were loaded from bytes."),
		       NULL, heap->bytes_assembly_count);
}

struct error *metrics_of_series(struct exposition *out, struct snapshot *snapshot)
{
	const struct memory *memory;
	const struct heap *heap;
	const struct resources *resources;
	const struct gc_activity *activity;
	TRY(snapshot_optional_section(snapshot, &memory_section, &memory));
	TRY(snapshot_optional_section(snapshot, &heap_section, &heap));
	TRY(snapshot_optional_section(snapshot, &resources_section, &resources));
	TRY(snapshot_optional_section(snapshot, &gc_activity_section, &activity));
	if (memory)
		add_account(out, memory, heap);
	if (resources)
		add_resources(out, resources);
	if (heap)
		add_runtime(out, heap);
	exposition_add_real(out,
			    METRIC("heapwatch_gc_allocated_bytes_per_second",
				   "The allocation rate in the minutes before it."),
			    NULL, gc_activity_total(activity).allocated_bytes_per_second);
	return NULL;
}
