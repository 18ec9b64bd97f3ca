/* The figures of a target's latest snapshot. Its age is among them, so that none is silently stale. */
#include <stdlib.h>

#include "analysis/classes.h"
#include "analysis/verdicts.h"
#include "api/metrics/metrics.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/intern.h"
#include "base/text.h"
#include "model/findings.h"
#include "model/memory.h"
#include "model/unmanaged.h"
#include "store/snapshot.h"

/* These bound the series of a target, as docs/monitoring.md states. */
#define MAX_CLASSES 20
#define MAX_MODULES 10
#define MAX_FINDING_KINDS 20

static void add_capture(struct exposition *out, const struct snapshot_entry *entry)
{
	exposition_add(out,
		       METRIC("heapwatch_snapshot_info", "Always 1. The label tells how the heap was read."),
		       LABELS({ "method", *entry->method ? entry->method : "none" }), 1);
	exposition_add_real(out, METRIC("heapwatch_snapshot_age_seconds", "Age of the latest snapshot."),
			    NULL, (double)MAX(clock_wall_ms() - entry->taken_at, 0) / 1000);
	exposition_add_real(out,
			    METRIC("heapwatch_snapshot_pause_seconds", "How long it stopped the target."),
			    NULL, entry->pause_ms / 1000);
	exposition_add_real(out, METRIC("heapwatch_snapshot_duration_seconds", "How long it took."), NULL,
			    entry->duration_ms / 1000);
	exposition_add(out, METRIC("heapwatch_snapshot_complete", "1 if it lacks no part."), NULL,
		       entry->complete);
}

static void add_memory(struct exposition *out, const struct memory *memory)
{
	for (enum memory_category i = 0; i < CATEGORY_COUNT; i++) {
		const struct label *labels = LABELS({ "category", memory_category_name(i) });
		exposition_add(out,
			       METRIC("heapwatch_memory_resident_bytes", "Resident memory of a category."),
			       labels, memory->categories[i].resident_bytes);
		exposition_add(out,
			       METRIC("heapwatch_memory_committed_bytes", "Committed memory of a category."),
			       labels, memory->categories[i].committed_bytes);
	}
	exposition_add(out, METRIC("heapwatch_malloc_arenas", "glibc's malloc arenas."), NULL,
		       memory->malloc.arenas);
	exposition_add(out, METRIC("heapwatch_malloc_in_use_bytes", "Allocated through malloc."), NULL,
		       memory->malloc.in_use_bytes);
	exposition_add(out,
		       METRIC("heapwatch_malloc_free_resident_bytes", "Freed, but kept resident by malloc."),
		       NULL, memory->malloc.free_resident_bytes);
}

static void add_loh(struct exposition *out, const struct heap *heap)
{
	struct loh_assessment assessment;

	loh_assess(heap, &assessment);
	exposition_add(out, METRIC("heapwatch_loh_fragments", "Holes in the large object heap."), NULL,
		       heap->loh.fragment_count);
	exposition_add(out, METRIC("heapwatch_loh_fragment_bytes", "Their total size."), NULL,
		       heap->loh.fragment_bytes);
	exposition_add(out, METRIC("heapwatch_loh_largest_fragment_bytes", "The largest of them."), NULL,
		       heap->loh.largest_fragment_bytes);
	exposition_add(out, METRIC("heapwatch_loh_unusable_bytes", "In holes too small for a large object."),
		       NULL, heap->loh.unusable_bytes);
	if (assessment.verdict != LOH_VERDICT_UNKNOWN)
		exposition_add(
			out,
			METRIC("heapwatch_loh_verdict", "Fragmentation: 0 is none, 1 possible, 2 severe."),
			NULL, assessment.verdict - LOH_VERDICT_NONE);
}

static void add_heap(struct exposition *out, const struct heap *heap)
{
	exposition_add(out, METRIC("heapwatch_live_bytes", "Size of the live objects."), NULL,
		       heap->live_bytes);
	exposition_add(out, METRIC("heapwatch_live_objects", "Live objects."), NULL, heap->live_objects);
	for (size_t i = 0; i < GENERATION_COUNT; i++) {
		const struct label *labels = LABELS({ "gc_heap_generation", generation_names[i] });
		exposition_add(out,
			       METRIC("heapwatch_generation_live_bytes", "Live objects in a generation."),
			       labels, heap->generations[i].live_bytes);
		exposition_add(out, METRIC("heapwatch_generation_garbage_bytes", "Garbage in a generation."),
			       labels, heap->generations[i].garbage_bytes);
		exposition_add(out,
			       METRIC("heapwatch_generation_free_bytes", "Free space inside a generation."),
			       labels, heap->generations[i].free_bytes);
	}
	add_loh(out, heap);
	exposition_add(out,
		       METRIC("heapwatch_finalizer_queue_objects", "Objects that wait for their finalizer."),
		       NULL, heap->finalizer_queue_objects);
	exposition_add(out, METRIC("heapwatch_assemblies", "Loaded assemblies, dynamic ones included."), NULL,
		       heap->assembly_count);
	exposition_add(out, METRIC("heapwatch_dynamic_assemblies", "Assemblies emitted at run time."), NULL,
		       heap->dynamic_assembly_count);
}

static bool is_same_series(const struct finding *a, const struct finding *b)
{
	return a->severity == b->severity && text_equal(a->kind, b->kind);
}

static void add_findings(struct exposition *out, const struct findings *all)
{
	const struct finding *findings = all->findings;
	uint64_t totals[SEVERITY_COUNT] = { 0 }, counts[MAX_FINDING_KINDS] = { 0 };
	const struct finding *kinds[MAX_FINDING_KINDS];
	size_t kind_count = 0;

	for (size_t i = 0; i < all->finding_count; i++) {
		size_t at = 0;
		while (at < kind_count && !is_same_series(kinds[at], &findings[i]))
			at++;
		if (at == kind_count && at < MAX_FINDING_KINDS)
			kinds[kind_count++] = &findings[i];
		if (at < kind_count)
			counts[at]++;
		totals[findings[i].severity]++;
	}
	for (size_t i = 0; i < SEVERITY_COUNT; i++)
		exposition_add(out, METRIC("heapwatch_findings", "Findings of a severity."),
			       LABELS({ "severity", severity_names[i] }), totals[i]);
	for (size_t i = 0; i < kind_count; i++)
		exposition_add(out,
			       METRIC("heapwatch_finding", "Findings of a kind. Absent when there is none."),
			       LABELS({ "kind", kinds[i]->kind },
				      { "severity", severity_names[kinds[i]->severity] }),
			       counts[i]);
}

struct module_bytes {
	const char *name;
	uint64_t bytes;
};

static int compare_modules(const void *a, const void *b)
{
	return COMPARE(((const struct module_bytes *)b)->bytes, ((const struct module_bytes *)a)->bytes);
}

/* Two libraries of one name make one series. */
static struct error *add_unmanaged(struct exposition *out, const struct unmanaged *unmanaged)
{
	_cleanup_vector_ VECTOR(struct module_bytes) modules = { 0 };
	_cleanup_intern_ struct intern names = { 0 };

	for (const struct unmanaged_row *row = unmanaged->rows; row < unmanaged->rows + unmanaged->row_count;
	     row++) {
		const char *name = row->kind == UNMANAGED_MODULE ? row->name : unmanaged_kind_name(row->kind);
		uint32_t index;
		if (!is_known(row->bytes))
			continue;
		TRY(intern_add(&names, name, strlen(name), &index));
		TRY_ALLOC(index < modules.count || vector_push(&modules, (struct module_bytes){ name, 0 }));
		modules.items[index].bytes += row->bytes;
	}
	vector_sort(&modules, compare_modules);
	for (size_t i = 0; i < MIN(modules.count, MAX_MODULES); i++)
		exposition_add(
			out,
			METRIC("heapwatch_unmanaged_bytes", "Held by one of the 10 largest native modules."),
			LABELS({ "module", modules.items[i].name }), modules.items[i].bytes);
	return NULL;
}

/* Kept in the cache, so that a scrape need not load and group every type again. */
struct largest_classes {
	struct class items[MAX_CLASSES];
	size_t count;
	struct arena names;
};

static void largest_destroy(void *result)
{
	struct largest_classes *largest = result;
	arena_deinit(&largest->names);
	free(largest);
}
DEFINE_CLEANUP(struct largest_classes *, largest_destroy)

static struct error *find_largest(struct snapshot *snapshot, struct snapshot *baseline, void **ret,
				  size_t *bytes)
{
	_cleanup_(largest_destroyp) struct largest_classes *largest = calloc(1, sizeof(*largest));
	_cleanup_arena_ struct arena arena = { 0 };
	const struct types *types;
	struct classes classes;

	(void)baseline;
	TRY_ALLOC(largest);
	TRY(snapshot_section(snapshot, &types_section, &types));
	TRY(classes_list(types, ALL_GENERATIONS, &arena, &classes));
	largest->count = classes_largest(&classes, MAX_CLASSES, largest->items);
	for (struct class *class = largest->items; class < largest->items + largest->count; class ++) {
		TRY_ALLOC(class->name = arena_strdup(&largest->names, class->name));
		TRY_ALLOC(class->module = arena_strdup(&largest->names, class->module ?: ""));
	}
	*bytes = sizeof(*largest) + largest->names.bytes;
	*ret = TAKE_PTR(largest);
	return NULL;
}

static const struct derivation largest_derivation = { .compute = find_largest, .destroy = largest_destroy };

static struct error *add_classes(struct exposition *out, struct snapshot *snapshot)
{
	const struct largest_classes *largest;

	TRY(snapshot_derive(snapshot, NULL, &largest_derivation, &largest));
	for (const struct class *class = largest->items; class < largest->items + largest->count; class ++) {
		const struct label *labels = LABELS({ "type", class->name }, { "module", class->module });
		exposition_add(out,
			       METRIC("heapwatch_type_live_bytes", "Size of one of the 20 largest types."),
			       labels, class->bytes);
		exposition_add(out, METRIC("heapwatch_type_live_objects", "Its live objects."), labels,
			       class->count);
	}
	return NULL;
}

/* While a new snapshot is being examined, the one before stands in, so that an alert does not flap. */
static struct error *add_latest_findings(struct exposition *out, struct store *store,
					 const struct target_info *target, struct snapshot *latest)
{
	_cleanup_snapshot_ struct snapshot *previous = NULL;
	const struct findings *findings;
	struct snapshot_entry entry;

	TRY(snapshot_optional_section(latest, &findings_section, &findings));
	if (!findings && !snapshot_entry(latest)->examined && target->snapshot_count > 1) {
		TRY(store_snapshot_resolve(store, target->entry.id, "previous", &entry));
		TRY(snapshot_open(store, entry.id, &previous));
		TRY(snapshot_optional_section(previous, &findings_section, &findings));
	}
	if (findings)
		add_findings(out, findings);
	return NULL;
}

struct error *metrics_of_snapshot(struct exposition *out, struct store *store,
				  const struct target_info *target)
{
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;
	const struct memory *memory;
	const struct unmanaged *unmanaged;
	const struct heap *heap;

	if (!*target->latest_snapshot.id)
		return NULL;
	add_capture(out, &target->latest_snapshot);
	TRY(snapshot_open(store, target->latest_snapshot.id, &snapshot));
	TRY(snapshot_optional_section(snapshot, &memory_section, &memory));
	if (memory)
		add_memory(out, memory);
	TRY(add_latest_findings(out, store, target, snapshot));
	TRY(metrics_of_series(out, snapshot));
	TRY(snapshot_optional_section(snapshot, &unmanaged_section, &unmanaged));
	if (unmanaged)
		TRY(add_unmanaged(out, unmanaged));
	TRY(snapshot_optional_section(snapshot, &heap_section, &heap));
	if (!heap)
		return NULL;
	add_heap(out, heap);
	return add_classes(out, snapshot);
}
