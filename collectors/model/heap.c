#include "model/heap.h"

const char *const generation_names[GENERATION_COUNT] = { "gen0", "gen1", "gen2", "loh", "poh", "frozen" };

const char *const handle_kind_names[HANDLE_KIND_COUNT] = { "weak", "strong", "pinned", "dependent", "empty" };

static const struct field generation_fields[] = {
	FIELD(struct generation_totals, size_bytes),	FIELD(struct generation_totals, live_bytes),
	FIELD(struct generation_totals, garbage_bytes), FIELD(struct generation_totals, free_bytes),
	FIELD(struct generation_totals, live_objects),
};
static const struct record_type generation_record = RECORD_TYPE(struct generation_totals, generation_fields);

static const struct field loh_fields[] = {
	FIELD(struct loh_totals, fragment_count),	  FIELD(struct loh_totals, fragment_bytes),
	FIELD(struct loh_totals, largest_fragment_bytes), FIELD(struct loh_totals, unusable_bytes),
	FIELD(struct loh_totals, threshold_bytes),
};
static const struct record_type loh_record = RECORD_TYPE(struct loh_totals, loh_fields);

static const struct field gc_fields[] = {
	FIELD(struct gc_facts, server),
	FIELD(struct gc_facts, regions),
	FIELD(struct gc_facts, conserves_memory),
	FIELD(struct gc_facts, background_gc),
	FIELD(struct gc_facts, heap_count),
	FIELD(struct gc_facts, committed_bytes),
	FIELD(struct gc_facts, free_region_bytes),
	FIELD(struct gc_facts, hard_limit_bytes),
};
static const struct record_type gc_record = RECORD_TYPE(struct gc_facts, gc_fields);

static const struct field heap_fields[] = {
	FIELD(struct heap, live_bytes),
	FIELD(struct heap, live_objects),
	FIELD(struct heap, garbage_bytes),
	FIELD(struct heap, garbage_objects),
	FIELD(struct heap, stack_only_bytes),
	FIELD(struct heap, finalizer_queue_bytes),
	FIELD(struct heap, finalizer_queue_objects),
	FIELD(struct heap, garbage_awaiting_finalization_bytes),
	FIELD(struct heap, duplicate_string_bytes),
	FIELD(struct heap, assembly_count),
	FIELD(struct heap, dynamic_assembly_count),
	FIELD(struct heap, bytes_assembly_count),
	FIELD(struct heap, collectible_assembly_count),
	FIELD(struct heap, loader_bytes),
	FIELD_ARRAY(struct heap, generations, &generation_record),
	FIELD_RECORD(struct heap, loh, &loh_record),
	FIELD_RECORD(struct heap, gc, &gc_record),
	FIELD_ARRAY(struct heap, handles, &kind_count_record),
	FIELD(struct heap, waiting_async_methods),
};
static const struct record_type heap_record = RECORD_TYPE(struct heap, heap_fields);

const struct section_type heap_section = { .name = "heap", .record = &heap_record };

static const struct field fragment_fields[] = {
	FIELD(struct loh_fragment, address),
	FIELD(struct loh_fragment, size_bytes),
	FIELD(struct loh_fragment, offset_bytes),
};
static const struct record_type fragment_record = RECORD_TYPE(struct loh_fragment, fragment_fields);

static const struct field fragments_fields[] = {
	FIELD_LIST(struct loh_fragments, fragments, fragment_count, &fragment_record),
};
static const struct record_type fragments_record = RECORD_TYPE(struct loh_fragments, fragments_fields);

const struct section_type loh_fragments_section = { .name = "loh_fragments", .record = &fragments_record };
