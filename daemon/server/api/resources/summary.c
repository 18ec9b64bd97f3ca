#include "api/resources/summary.h"

#include <string.h>

#include "analysis/account.h"
#include "analysis/breakdown.h"
#include "analysis/verdicts.h"
#include "api/value.h"
#include "base/text.h"
#include "model/capture.h"
#include "model/gc_activity.h"
#include "model/memory.h"
#include "model/types.h"

/* The sections that a summary reads, with every figure unknown in place of one that is absent. */
struct figures {
	const struct capture *capture;
	const struct memory *memory;
	const struct heap *heap;
	const struct resources *resources;
	const struct gc_activity *gc_activity; /* NULL if absent */
	bool has_memory, has_heap;
	struct resources no_resources;
	struct memory no_memory;
	struct heap no_heap;
};

static struct error *load_figures(struct snapshot *snapshot, struct figures *ret)
{
	TRY(snapshot_section(snapshot, &capture_section, &ret->capture));
	TRY(snapshot_optional_section(snapshot, &memory_section, &ret->memory));
	TRY(snapshot_optional_section(snapshot, &heap_section, &ret->heap));
	TRY(snapshot_optional_section(snapshot, &resources_section, &ret->resources));
	TRY(snapshot_optional_section(snapshot, &gc_activity_section, &ret->gc_activity));
	record_init_unknown(resources_section.record, &ret->no_resources);
	ret->resources = ret->resources ?: &ret->no_resources;
	ret->has_memory = ret->memory;
	ret->has_heap = ret->heap;
	record_init_unknown(memory_section.record, &ret->no_memory);
	record_init_unknown(heap_section.record, &ret->no_heap);
	ret->memory = ret->memory ?: &ret->no_memory;
	ret->heap = ret->heap ?: &ret->no_heap;
	return NULL;
}

/* A figure that has the same name in the model and in the API. */
#define COPY(object, from, member) value_set(object, #member, value_number((from)->member))

static json_t *describe_memory(const struct figures *figures)
{
	const struct memory *memory = figures->memory;
	json_t *object = json_object(), *categories = json_array();

	for (enum memory_category category = 0; figures->has_memory && category < CATEGORY_COUNT;
	     category++) {
		json_t *item = json_pack("{s:s}", "category", memory_category_name(category));
		COPY(&item, &memory->categories[category], resident_bytes);
		COPY(&item, &memory->categories[category], committed_bytes);
		COPY(&item, &memory->categories[category], reserved_bytes);
		value_append(&categories, item);
	}
	COPY(&object, memory, resident_bytes);
	COPY(&object, memory, private_bytes);
	COPY(&object, memory, committed_bytes);
	COPY(&object, memory, swap_bytes);
	COPY(&object, memory, gc_resident_bytes);
	value_set(&object, "categories", categories);
	return object;
}

static json_t *describe_generations(const struct heap *heap)
{
	json_t *object = json_object();

	for (size_t i = 0; i < GENERATION_COUNT; i++) {
		json_t *item = json_object();
		COPY(&item, &heap->generations[i], size_bytes);
		COPY(&item, &heap->generations[i], live_bytes);
		COPY(&item, &heap->generations[i], garbage_bytes);
		COPY(&item, &heap->generations[i], free_bytes);
		COPY(&item, &heap->generations[i], live_objects);
		value_set(&object, generation_names[i], item);
	}
	return object;
}

static json_t *describe_loh(const struct heap *heap)
{
	struct loh_assessment assessment;
	json_t *object = json_object();

	loh_assess(heap, &assessment);
	COPY(&object, &heap->generations[GENERATION_LOH], size_bytes);
	COPY(&object, &heap->loh, fragment_count);
	COPY(&object, &heap->loh, fragment_bytes);
	COPY(&object, &heap->loh, largest_fragment_bytes);
	COPY(&object, &heap->loh, unusable_bytes);
	COPY(&object, &heap->loh, threshold_bytes);
	value_set(&object, "verdict", value_text(loh_verdict_name(assessment.verdict)));
	value_set(&object, "verdict_reason", value_text(assessment.reason));
	value_set(&object, "remedy", value_text(assessment.remedy));
	return object;
}

static json_t *describe_assemblies(const struct heap *heap, const struct heap *baseline)
{
	char warning[VERDICT_TEXT_SIZE];

	assemblies_warning(heap, baseline, warning);
	return json_pack("{s:o, s:o, s:o, s:o, s:o}", "count", value_number(heap->assembly_count),
			 "dynamic_count", value_number(heap->dynamic_assembly_count), "from_bytes_count",
			 value_number(heap->bytes_assembly_count), "loader_bytes",
			 value_number(heap->loader_bytes), "warning", value_text(warning));
}

static json_t *describe_malloc(const struct malloc_figures *figures)
{
	json_t *object = json_object();

	COPY(&object, figures, arenas);
	COPY(&object, figures, in_use_bytes);
	COPY(&object, figures, free_bytes);
	COPY(&object, figures, free_resident_bytes);
	value_set(&object, "reason", value_text(figures->reason));
	return object;
}

static json_t *describe_container(const struct container_memory *container)
{
	json_t *object = json_object();

	COPY(&object, container, limit_bytes);
	COPY(&object, container, usage_bytes);
	COPY(&object, container, working_set_bytes);
	COPY(&object, container, page_cache_bytes);
	COPY(&object, container, kernel_bytes);
	return object;
}

static json_t *describe_gc(const struct figures *figures)
{
	const struct gc_facts *gc = &figures->heap->gc;
	json_t *object =
		json_pack("{s:o, s:o}", "server", gc->heap_count ? json_boolean(gc->server) : json_null(),
			  "heap_count", value_number(gc->heap_count ?: UNKNOWN));

	COPY(&object, gc, committed_bytes);
	COPY(&object, gc, hard_limit_bytes);
	return object;
}

static json_t *describe_gc_activity(const struct gc_activity *activity)
{
	if (!activity)
		return json_null();
	struct gc_totals totals = gc_activity_total(activity);
	json_t *pauses = json_array();
	for (size_t band = 0; band < GC_PAUSE_BANDS; band++)
		value_append(&pauses,
			     json_pack("{so so}", "up_to_ms",
				       value_real(known_share(gc_pause_band_limit_ns(band), 1000000)),
				       "count", value_number(activity->bands[band].count)));
	return json_pack("{so so so so so so so}", "window_seconds",
			 value_real((double)activity->window_ns / 1e9), "count",
			 value_number(totals.collections), "full_count",
			 value_number(totals.full_collections), "paused_percent",
			 value_real(100 * totals.paused_share), "longest_pause_ms",
			 value_real((double)totals.longest_pause_ns / 1e6), "allocated_bytes_per_second",
			 value_real(totals.allocated_bytes_per_second), "pauses", pauses);
}

static json_t *describe_kinds(const struct kind_count *counts, const char *const *names, size_t kind_count)
{
	json_t *list = json_array();
	for (size_t i = 0; i < kind_count; i++)
		value_append(&list,
			     json_pack("{ss so}", "name", names[i], "count", value_number(counts[i].count)));
	return list;
}

static json_t *describe_resources(const struct figures *figures)
{
	const struct resources *resources = figures->resources;
	json_t *object = json_object();
	COPY(&object, resources, thread_count);
	COPY(&object, resources, mapping_count);
	COPY(&object, resources, file_mapping_count);
	value_set(&object, "waiting_async_count", value_number(figures->heap->waiting_async_methods));
	value_set(&object, "descriptor_count", value_number(resources->descriptors.count));
	value_set(&object, "descriptors",
		  describe_kinds(resources->descriptors.kinds, descriptor_kind_names, DESCRIPTOR_KIND_COUNT));
	value_set(&object, "handles",
		  describe_kinds(figures->heap->handles, handle_kind_names, HANDLE_KIND_COUNT));
	return object;
}

/* Every part has its place, so that two snapshots subtract. */
static json_t *describe_account(const struct figures *figures)
{
	struct account account = { 0 };
	json_t *list = json_array();
	if (figures->has_memory)
		account_compute(figures->memory, figures->has_heap ? figures->heap : NULL, false, &account);
	for (size_t i = 0; i < PART_COUNT; i++)
		value_append(&list, json_pack("{ss so}", "name", account_terms[i].name, "bytes",
					      account.parts[i].state == ACCOUNT_KNOWN
						      ? json_integer(account.parts[i].bytes)
						      : json_null()));
	return list;
}

static json_t *describe_breakdown(const struct figures *figures)
{
	struct breakdown breakdown;

	if (!figures->has_heap)
		return json_null();
	breakdown_compute(figures->heap, figures->memory, &breakdown);

	json_t *slices = json_array();
	for (size_t i = 0; i < SLICE_COUNT; i++)
		value_append(&slices, json_pack("{s:s, s:o}", "name", breakdown_slice_name(i), "bytes",
						value_number(breakdown.slices[i])));
	return json_pack("{s:o, s:s, s:o}", "total_bytes", value_number(breakdown.total_bytes), "basis",
			 breakdown.basis, "slices", slices);
}

static json_t *describe_figures(const struct figures *figures, const struct heap *baseline)
{
	const struct heap *heap = figures->heap;
	json_t *object = json_object();

	COPY(&object, heap, live_bytes);
	COPY(&object, heap, live_objects);
	COPY(&object, heap, garbage_bytes);
	COPY(&object, heap, stack_only_bytes);
	COPY(&object, heap, finalizer_queue_bytes);
	COPY(&object, heap, garbage_awaiting_finalization_bytes);
	value_set(&object, "memory", describe_memory(figures));
	value_set(&object, "generations", describe_generations(heap));
	value_set(&object, "loh", describe_loh(heap));
	value_set(&object, "assemblies", describe_assemblies(heap, baseline));
	value_set(&object, "malloc", describe_malloc(&figures->memory->malloc));
	value_set(&object, "container", describe_container(&figures->memory->container));
	value_set(&object, "gc", describe_gc(figures));
	value_set(&object, "gc_activity", describe_gc_activity(figures->gc_activity));
	value_set(&object, "resources", describe_resources(figures));
	value_set(&object, "account", describe_account(figures));
	value_set(&object, "breakdown", describe_breakdown(figures));
	return object;
}

static struct error *add_capture(json_t *summary, const struct capture *capture)
{
	json_t *parts = json_array();

	for (size_t i = 0; i < capture->part_count; i++) {
		const struct capture_part *part = &capture->parts[i];
		value_append(&parts, json_pack("{s:o, s:s, s:o}", "name", value_text(part->name), "state",
					       capture_part_state_name(part->state), "reason",
					       value_text(part->reason)));
	}
	json_auto_t *more =
		json_pack("{s:o, s:o}", "method_reason", value_text(capture->method_reason), "parts", parts);
	TRY_ALLOC(!json_object_update(json_object_get(summary, "capture"), more));
	return NULL;
}

/* Whether a member is a size or a count, even when it is null at present. */
static bool is_figure(const char *name)
{
	return text_ends_with(name, "bytes") || text_ends_with(name, "count") ||
	       text_ends_with(name, "objects") || !strcmp(name, "arenas");
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the summary, which is three levels. */
static json_t *difference(json_t *now, json_t *then)
{
	json_t *change = json_is_array(now) ? json_array() : json_object(), *member;
	const char *name;

	for (size_t i = 0; i < json_array_size(now); i++)
		value_append(&change, difference(json_array_get(now, i), json_array_get(then, i)));
	json_object_foreach(now, name, member)
	{
		json_t *earlier = json_object_get(then, name);
		if (json_is_object(member) || json_is_array(member))
			value_set(&change, name, difference(member, earlier));
		else if (json_is_integer(member) && json_is_integer(earlier))
			value_set(&change, name,
				  json_integer(json_integer_value(member) - json_integer_value(earlier)));
		else if (is_figure(name))
			value_set(&change, name, json_null());
		else if (!strcmp(name, "category") || !strcmp(name, "name"))
			value_set(&change, name, json_incref(member));
	}
	return change;
}

/* Gives the whole summary, and its figures alone. */
static struct error *describe(struct snapshot *snapshot, struct snapshot *baseline, json_t **summary,
			      json_t **numbers)
{
	const struct heap *baseline_heap = NULL;
	struct figures figures;

	TRY(load_figures(snapshot, &figures));
	if (baseline)
		TRY(snapshot_optional_section(baseline, &heap_section, &baseline_heap));
	TRY(snapshot_entry_json(snapshot_entry(snapshot), summary));
	TRY(add_capture(*summary, figures.capture));
	*numbers = describe_figures(&figures, baseline_heap);
	TRY_ALLOC(!json_object_update(*summary, *numbers));
	return NULL;
}

struct error *summary_json(struct snapshot *snapshot, struct snapshot *baseline, json_t **ret)
{
	json_auto_t *summary = NULL, *now = NULL, *earlier = NULL, *then = NULL;

	TRY(describe(snapshot, baseline, &summary, &now));
	if (baseline) {
		TRY(error_wrap(describe(baseline, NULL, &earlier, &then), "the baseline"));
		value_set(&summary, "baseline", json_incref(earlier));
		value_set(&summary, "change", difference(now, then));
	}
	TRY_ALLOC(*ret = json_incref(summary));
	return NULL;
}
