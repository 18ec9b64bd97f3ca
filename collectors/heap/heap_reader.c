#include "heap/heap_reader.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "heap/values/value_writer.h"
#include "heap/walk/kept_objects.h"
#include "heap/walk/release.h"

enum { PAGE = 4096, STACK_SCAN_NS = 50000 };
#define MAX_SAVED_TYPE_BYTES (16 * MIB)

struct heap_reader {
	struct layout_client client;
	bool has_collectible_types, has_many_collectible, has_met_collectible;
	bool has_unsure_names, is_finished;
	struct walk walk;
	struct release release;
	VECTOR(struct heap_range) ranges;
	VECTOR(struct runtime_range) runtime_ranges;
	struct runtime_memory runtime_memory;
};

struct error *heap_reader_create(const struct heap_reader_host *host, struct heap_source *source,
				 struct heap_reader **ret)
{
	struct heap_reader *reader = calloc(1, sizeof(*reader));
	TRY_ALLOC(reader);
	layout_client_init(&reader->client, host);
	struct error *err = heap_reader_attach(reader, source);
	if (err) {
		heap_reader_destroy(reader);
		if (err->code == ERROR_CORRUPT)
			err->code = ERROR_UNSUPPORTED;
		return err;
	}
	*ret = reader;
	return NULL;
}

void heap_reader_destroy(struct heap_reader *reader)
{
	if (!reader)
		return;
	layout_client_deinit(&reader->client);
	walk_deinit(&reader->walk);
	release_deinit(&reader->release);
	vector_deinit(&reader->ranges);
	vector_deinit(&reader->runtime_ranges);
	free(reader);
}

/* What kills the library in one image may not be there in the next. */
static struct error *as_retryable(struct error *err)
{
	if (err && err->code == ERROR_CORRUPT)
		err->code = ERROR_INCONSISTENT;
	return err;
}

/* Whole pages, from the first object's header on. */
static struct error *list_ranges(struct heap_reader *reader)
{
	const struct graph *graph = &reader->walk.model.graph;
	reader->ranges.count = 0;
	for (size_t i = 0; i < graph->segment_count; i++) {
		const struct graph_segment *segment = &graph->segments[i];
		struct heap_range range = { align_down(segment->start - 8, PAGE),
					    align_up(segment->start + segment->size_bytes, PAGE) };
		if (reader->ranges.count && range.start <= vector_last(&reader->ranges)->end)
			vector_last(&reader->ranges)->end = range.end;
		else
			TRY_ALLOC(vector_push(&reader->ranges, range));
	}
	return NULL;
}

struct error *heap_reader_read_segments(struct heap_reader *reader)
{
	struct walk *walk = &reader->walk;
	walk_deinit(walk);
	walk_init(walk);
	reader->has_unsure_names = reader->is_finished = false;
	TRY(as_retryable(layout_ask(&reader->client, LAYOUT_HEAP, NULL, &walk->arena, &walk->layout)));
	TRY(walk_plan(walk));
	return list_ranges(reader);
}

static int compare_ranges(const void *a, const void *b)
{
	return COMPARE(((const struct runtime_range *)a)->start, ((const struct runtime_range *)b)->start);
}

/* The generations, and whatever else the runtime will list. */
static struct error *read_runtime_memory(struct heap_reader *reader)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct runtime_memory other;
	struct error *err = layout_ask(&reader->client, LAYOUT_MEMORY, NULL, &arena, &other);
	if (err) {
		log_debug("listing the runtime's memory: %s", err->message);
		error_destroy(err);
		other.range_count = 0;
	}
	const struct layout_heap *layout = &reader->walk.layout;
	TRY_ALLOC(vector_reserve(&reader->runtime_ranges, layout->segment_count + other.range_count));
	struct runtime_range *ranges = reader->runtime_ranges.items;
	size_t count = layout->segment_count;
	memcpy(ranges, layout->segments, count * sizeof(*ranges));
	for (size_t i = 0; i < other.range_count; i++) {
		struct runtime_range range = other.ranges[i];
		range.used_end = range.committed_end = range.end;
		if (range.start < range.end && range.kind > RUNTIME_RANGE_FROZEN)
			ranges[count++] = range;
	}
	qsort(ranges, count, sizeof(*ranges), compare_ranges);
	reader->runtime_memory = (struct runtime_memory){ ranges, count };
	return NULL;
}

/* The target runs, and a GC may be rearranging its segments just as they are read. */
static struct error *survey_segments(struct heap_reader *reader, uint64_t *ret_ns)
{
	enum { ATTEMPTS = 100, RETRY_MS = 10 };
	for (int attempt = 1;; attempt++) {
		uint64_t start = clock_monotonic_ns();
		struct error *err = heap_reader_read_segments(reader);
		*ret_ns = clock_monotonic_ns() - start;
		if (!err || err->code != ERROR_INCONSISTENT || attempt == ATTEMPTS)
			return err;
		error_destroy(err);
		clock_sleep_ms(RETRY_MS);
		TRY(layout_client_attach(&reader->client));
	}
}

static struct error *ask_gc_state(struct heap_reader *reader, enum layout_question question,
				  struct heap_gc_state *ret)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct layout_gc_state state;
	TRY(layout_ask(&reader->client, question, NULL, &arena, &state));
	reader->has_collectible_types = state.has_collectible || reader->has_met_collectible;
	reader->has_many_collectible = state.has_many_collectible;
	*ret = (struct heap_gc_state){ state.blocking, state.background };
	return NULL;
}

struct error *heap_reader_prepare(struct heap_reader *reader, struct heap_estimate *ret)
{
	uint64_t layout_ns = 0;
	TRY(survey_segments(reader, &layout_ns));
	TRY(read_runtime_memory(reader));
	TRY(ask_gc_state(reader, LAYOUT_GC_STATE, &(struct heap_gc_state){ 0 }));
	const struct layout_heap *layout = &reader->walk.layout;
	*ret = (struct heap_estimate){
		.heap_bytes = reader->walk.heap_bytes,
		.layout_ns = layout_ns + layout->thread_count * STACK_SCAN_NS,
		.has_many_collectible = reader->has_many_collectible,
	};
	for (size_t i = 0; i < layout->segment_count; i++) {
		const struct runtime_range *segment = &layout->segments[i];
		ret->committed_bytes += segment->committed_end - segment->start;
		ret->young_bytes +=
			segment->kind <= RUNTIME_RANGE_GEN1 ? segment->used_end - segment->start : 0;
	}
	return NULL;
}

struct error *heap_reader_arm(struct heap_reader *reader, struct heap_gc_state *ret)
{
	return ask_gc_state(reader, LAYOUT_ARM, ret);
}

struct error *heap_reader_gc_state(struct heap_reader *reader, struct heap_gc_state *ret)
{
	return ask_gc_state(reader, LAYOUT_GC_STATE, ret);
}

struct error *heap_reader_attach(struct heap_reader *reader, struct heap_source *source)
{
	reader->client.restarts = 0;
	reader->client.source = source;
	return layout_client_attach(&reader->client);
}

struct error *heap_reader_keep_names(struct heap_reader *reader)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct runtime_memory types;
	return reader->has_collectible_types
		       ? as_retryable(layout_ask(&reader->client, LAYOUT_COLLECTIBLE, NULL, &arena, &types))
		       : NULL;
}

struct error *heap_reader_check_kept_names(struct heap_reader *reader)
{
	const struct assemblies *all = &reader->walk.model.assemblies;
	size_t count = 0;
	for (size_t i = 0; i < all->assembly_count; i++)
		count += all->assemblies[i].collectible;
	reader->has_met_collectible |= count > 0;
	reader->has_unsure_names = count > LAYOUT_SURE_COLLECTIBLE;
	if (reader->has_met_collectible && !reader->has_collectible_types)
		return error_new(ERROR_INCONSISTENT,
				 "it loaded a collectible assembly just before the pause");
	return NULL;
}

/* The runtime wipes a collectible type as it unloads it. */
static struct error *save_collectible_types(struct heap_reader *reader)
{
	struct layered_memory *memory = &reader->client.source->memory;
	_cleanup_arena_ struct arena arena = { 0 };
	_cleanup_(saved_memory_deinit) struct saved_memory saved = SAVED_MEMORY_INIT;
	struct runtime_memory types;
	TRY(as_retryable(layout_ask(&reader->client, LAYOUT_COLLECTIBLE, NULL, &arena, &types)));
	uint64_t bytes = 0;
	for (size_t i = 0; i < types.range_count && bytes < MAX_SAVED_TYPE_BYTES; i++) {
		const struct runtime_range *range = &types.ranges[i];
		struct heap_range wanted = { range->start,
					     MIN(range->end, range->start + MAX_SAVED_TYPE_BYTES - bytes) };
		/* Even a blank range costs a read. */
		if (range->kind == RUNTIME_RANGE_LOADER)
			bytes += PAGE + saved_memory_add(&saved, &memory->reader, wanted, true);
	}
	return layered_memory_push_saved(memory, &saved);
}

struct error *heap_reader_read_layout(struct heap_reader *reader)
{
	struct heap_source *source = reader->client.source;
	TRY(heap_reader_read_segments(reader));
	release_deinit(&reader->release);
	reader->release = (struct release){ .source = source, .layout = &reader->walk.layout };
	TRY(release_unused_and_young(&reader->release));
	TRY(source->types_may_change && reader->has_collectible_types ? save_collectible_types(reader)
								      : NULL);
	TRY(walk_read_roots(&reader->walk, &source->memory.reader));
	return walk_read_stacks(&reader->walk, source);
}

void heap_reader_ranges(const struct heap_reader *reader, const struct heap_range **ret, size_t *ret_count)
{
	*ret = reader->ranges.items;
	*ret_count = reader->ranges.count;
}

/* Without its statics a snapshot still has every object, held by the runtime's own handles. */
static struct error *name_statics(struct heap_reader *reader, const struct memory_reader *heap)
{
	struct layout_statics statics;
	struct error *err =
		layout_ask(&reader->client, LAYOUT_STATICS, NULL, &reader->walk.model.arena, &statics);
	if (!err || err->code != ERROR_CORRUPT)
		return err ?: walk_read_statics(&reader->walk, heap, &statics);
	log_failure(err, "static fields will have no names");
	reader->walk.lacks_statics = true;
	return NULL;
}

/* A process that has died reads as nothing, and not as an error. */
static struct error *check_source(const struct layout_client *client)
{
	if (!memory_word(&client->source->memory.reader, client->runtime.string_type))
		return error_new(ERROR_GONE, "the target's memory can no longer be read");
	return NULL;
}

/* Takes from each scanned segment what will be read later, and then releases it. */
struct trail {
	struct scan_follower follower;
	struct heap_reader *reader;
	struct kept_objects kept;
};

/* The runtime's library itself reads objects to find thread statics, so it is asked before any is released.
 */
static struct error *begin_trail(struct scan_follower *follower)
{
	struct trail *trail = CONTAINER_OF(follower, struct trail, follower);
	struct heap_reader *reader = trail->reader;
	TRY(read_runtime_memory(reader));
	release_free_regions(&reader->release, &reader->runtime_memory);
	TRY(name_statics(reader, &trail->kept.memory.reader));
	return keep_rooted_objects(&trail->kept, &reader->client);
}

static struct error *follow_scan(struct scan_follower *follower, struct scanned_segment scanned)
{
	struct trail *trail = CONTAINER_OF(follower, struct trail, follower);
	TRY(keep_scanned_objects(&trail->kept, &trail->reader->client, scanned));
	TRY(walk_read_counts(&trail->reader->walk, &trail->reader->client.source->memory.reader, scanned));
	/* Which values to keep is known only after marking. */
	if (!trail->reader->client.host.values_bytes)
		release_walked(&trail->reader->release, scanned.segment->start);
	return NULL;
}

/* `heap` has only the objects that walk/kept_objects.c lists. */
static struct error *read_details(struct heap_reader *reader, const struct memory_reader *heap)
{
	walk_check_statics(&reader->walk);
	TRY(walk_describe(&reader->walk, &reader->client, heap));
	walk_read_gc_facts(&reader->walk, heap, &reader->client, &reader->runtime_memory);
	TRY(walk_list_frames(&reader->walk, &reader->client));
	return check_source(&reader->client);
}

/* A layout reader that is lost here needs nothing: the next one is given every layer as it starts. */
struct error *heap_reader_share_layers(struct heap_reader *reader)
{
	struct layout_client *client = &reader->client;
	_cleanup_arena_ struct arena arena = { 0 };
	struct layout_runtime same;
	_cleanup_error_ struct error *err = layout_ask(client, LAYOUT_ADD_LAYERS, NULL, &arena, &same);
	return err && err->code == ERROR_CORRUPT ? NULL : TAKE_PTR(err);
}

struct error *heap_reader_walk(struct heap_reader *reader, uint64_t max_bytes)
{
	struct layout_client *client = &reader->client;
	struct walk *walk = &reader->walk;
	const struct memory_reader *memory = &client->source->memory.reader;
	uint64_t values_bytes = MIN(client->host.values_bytes, max_bytes ? max_bytes / 4 : UINT64_MAX);
	walk->max_bytes = max_bytes ? max_bytes - values_bytes : 0;
	TRY(check_source(client));
	TRY(heap_reader_share_layers(reader));
	TRY(shapes_init(&walk->shapes, memory, &client->runtime));
	TRY(walk_refine_stacks(walk, client));

	struct trail trail = { { begin_trail, follow_scan }, reader, kept_objects_over(walk, memory) };

	struct error *err = walk_scan_objects(walk, memory, &client->host, &trail.follower)
				    ?: read_details(reader, &trail.kept.reader);
	kept_objects_deinit(&trail.kept);
	if (!err && client->host.values_bytes)
		err = heap_reader_finish(reader) ?: values_write(&walk->model, client, values_bytes, client->host.values_fd) ?: check_source(client);
	closep(&client->channel);
	return as_retryable(err);
}

struct error *heap_reader_finish(struct heap_reader *reader)
{
	return TAKE(reader->is_finished, true) ? NULL : walk_finish(&reader->walk);
}

/* A type that has been unloaded has no name either, but only garbage. */
static bool has_unnamed_live_type(const struct types *types)
{
	for (const struct type *type = types->types; type < types->types + types->type_count; type++)
		if (type->live.count && text_starts_with(type->name, UNNAMED_TYPE_PREFIX))
			return true;
	return false;
}

void heap_reader_list_gaps(const struct heap_reader *reader, struct buffer *out)
{
	const struct walk *walk = &reader->walk;
	const char *gaps[] = {
		walk->lacks_statics ? "static fields, so what they hold shows as held by handles" : NULL,
		walk->lacks_struct_fields ? "some fields inside structs" : NULL,
		has_unnamed_live_type(&walk->model.types) ? "some types" : NULL,
		reader->has_unsure_names ? "for certain the types of its older collectible assemblies" : NULL,
	};
	for (size_t i = 0; i < ARRAY_SIZE(gaps); i++)
		if (gaps[i])
			buffer_printf(out, "%s%s", out->size ? "; nor " : "", gaps[i]);
}

struct error *heap_reader_write(struct heap_reader *reader, struct snapshot_writer *writer)
{
	return heap_model_write(&reader->walk.model, writer);
}

const struct runtime_memory *heap_reader_runtime_memory(const struct heap_reader *reader)
{
	return reader->runtime_memory.ranges ? &reader->runtime_memory : NULL;
}

uint32_t heap_reader_tuning(const struct heap_reader *reader)
{
	return reader->walk.tuning;
}

const struct assemblies *heap_reader_assemblies(const struct heap_reader *reader)
{
	return &reader->walk.model.assemblies;
}
