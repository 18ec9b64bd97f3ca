/*
 * Scanners take segments in turn. Each fills columns of its own, and appends them to the graph's when the
 * segment before is in. Only the packed columns need that order. A follower then gets the segment.
 */
#include "base/cleanup.h"
#include "base/parallel.h"
#include "heap/walk/scanner.h"

#define PROGRESS_BYTES (16 * MIB)
/* The most that a scanner's columns keep from one segment to the next. */
#define KEPT_SCRATCH_BYTES (8 * MIB)
/* So that the scanners' own columns take little of a tight allowance. */
#define BYTES_FOR_A_SCANNER (16 * KEPT_SCRATCH_BYTES)

struct scan {
	struct walk *walk;
	const struct heap_reader_host *host;
	pthread_mutex_t lock;
	pthread_cond_t appended;
	size_t next_to_scan, next_to_append;
	uint64_t done_bytes, reported_bytes;
	struct scan_memory memory;
	size_t edge_capacity;
	struct scanner *scanners;
	size_t scanner_count;
	struct scan_follower *follower;
	uint32_t *end_objects; /* for each segment that is in */
	struct error *error;
};

/* Where a segment's part of the unpacked columns starts. */
struct claim {
	size_t first_edge, first_string;
};

/* The most memory that a walk holds at any time from its scan to the end of walk_finish(), were it to end
 * here. */
static uint64_t peak_bytes(const struct scan *scan)
{
	const struct walk *walk = scan->walk;
	uint64_t objects = walk->builder.types.count, edges = walk->builder.edge_slots.count,
		 strings = walk->strings.count;
	/* The follower's three columns, and the copy of one. */
	uint64_t counts = 16 * __atomic_load_n(&walk->counts.published_count, __ATOMIC_RELAXED);
	/* Settling packs two columns anew. Beside that, each of these stages has freed its own before the
	 * next begins. */
	uint64_t tidied = packer_bytes(&walk->builder.first_edges) + packer_bytes(&walk->builder.edge_slots);
	uint64_t resolving = (walk->edge_high_bits ? edges : 0) + scan->done_bytes / 32,
		 marking = 4 * objects, duplicates = 20 * strings;
	return graph_builder_bytes(&walk->builder) + 8 * strings + counts +
	       MAX(resolving, tidied + MAX(marking, duplicates));
}

/* Objects take from 24 bytes to gigabytes, so what a heap will cost shows only as it is scanned. */
static struct error *check_memory(struct scan *scan)
{
	struct walk *walk = scan->walk;
	uint64_t bytes = peak_bytes(scan);
	__atomic_store_n(&scan->memory.graph_bytes, bytes, __ATOMIC_RELAXED);
	if (!walk->max_bytes || bytes <= walk->max_bytes)
		return NULL;
	return error_heap_too_large(
		walk, "about",
		(uint64_t)((double)bytes * (double)walk->heap_bytes / (double)scan->done_bytes));
}

static void pack_objects(struct graph_builder *builder, const struct scanned_object *objects, size_t count)
{
	uint32_t first_edge = (uint32_t)builder->edge_slots.count;
	for (size_t part; (part = MIN(count, packer_room(&builder->types))); objects += part, count -= part) {
		uint32_t *types = packer_next(&builder->types), *words = packer_next(&builder->words),
			 *offsets = packer_next(&builder->offsets),
			 *first_edges = packer_next(&builder->first_edges);
		for (size_t i = 0; i < part; i++) {
			types[i] = objects[i].type;
			words[i] = objects[i].words;
			offsets[i] = objects[i].offset;
			first_edges[i] = first_edge + objects[i].first_edge;
		}
		packer_commit(&builder->types, part);
		packer_commit(&builder->words, part);
		packer_commit(&builder->offsets, part);
		packer_commit(&builder->first_edges, part);
	}
}

static void pack_slots(struct packer *packer, const uint16_t *restrict slots, size_t count)
{
	for (size_t part; (part = MIN(count, packer_room(packer))); slots += part, count -= part) {
		uint32_t *restrict out = packer_next(packer);
		for (size_t i = 0; i < part; i++)
			out[i] = slots[i];
		packer_commit(packer, part);
	}
}

/* In the segment's turn. */
static struct error *append_packed(struct scan *scan, const struct scanner *scanner, size_t segment,
				   struct claim *ret)
{
	struct walk *walk = scan->walk;
	struct graph_builder *builder = &walk->builder;
	if (builder->types.count + scanner->objects.count > MAX_GRAPH_ITEMS ||
	    builder->edge_slots.count + scanner->targets.count > scan->edge_capacity)
		return error_new(ERROR_LIMIT, "the heap has more than 4 billion objects or references");
	walk->model.graph.segments[segment].first_object = (uint32_t)builder->types.count;
	pack_objects(builder, scanner->objects.items, scanner->objects.count);
	*ret = (struct claim){ builder->edge_slots.count, walk->strings.count };
	pack_slots(&builder->edge_slots, scanner->slots.items, scanner->slots.count);
	walk->strings.count += scanner->hashes.count;
	if (segment + 1 == walk->model.graph.segment_count)
		graph_builder_finish(builder);
	scan->done_bytes += walk->model.graph.segments[segment].size_bytes;
	return check_memory(scan);
}

static void append_unpacked(const struct scanner *scanner, size_t segment, struct claim claim)
{
	const struct walk *walk = scanner->walk;
	const struct scanned_object *objects = scanner->objects.items;
	struct start_bits *starts = walk->starts;
	uint64_t first_place = walk->first_places[segment];
	uint32_t first_object = walk->model.graph.segments[segment].first_object;
	uint8_t *states = walk->model.graph.states + first_object;
	for (size_t i = 0, count = scanner->objects.count; i < count; i++) {
		walk_note_start(starts, first_place + objects[i].offset, first_object + (uint32_t)i);
		states[i] = objects[i].state;
	}
	walk_place_edges(walk, claim.first_edge, scanner->targets.items, scanner->targets.count);
	if (scanner->hashes.count)
		memcpy(walk->strings.items + claim.first_string, scanner->hashes.items,
		       scanner->hashes.count * sizeof(*walk->strings.items));
}

static struct error *report_progress(struct scan *scan)
{
	if (!scan->host->progress || scan->done_bytes - scan->reported_bytes <= PROGRESS_BYTES)
		return NULL;
	scan->reported_bytes = scan->done_bytes;
	return scan->host->progress(scan->host->context, scan->done_bytes, scan->walk->heap_bytes);
}

/* False once the scan has failed. */
static bool await_turn(struct scan *scan, size_t segment)
{
	LOCK_SCOPE(&scan->lock);
	while (scan->next_to_append != segment && !scan->error)
		pthread_cond_wait(&scan->appended, &scan->lock);
	return !scan->error;
}

/* Consumes `err`. False once the scan has failed. */
static bool end_turn(struct scan *scan, struct error *err)
{
	LOCK_SCOPE(&scan->lock);
	if (scan->error)
		error_destroy(err);
	else if (!(scan->error = err))
		scan->end_objects[scan->next_to_append++] = (uint32_t)scan->walk->builder.types.count;
	pthread_cond_broadcast(&scan->appended);
	return !scan->error;
}

static bool has_segments_left(struct scan *scan)
{
	LOCK_SCOPE(&scan->lock);
	return !scan->error &&
	       __atomic_load_n(&scan->next_to_scan, __ATOMIC_RELAXED) < scan->walk->model.graph.segment_count;
}

/* The first is the caller's own thread, which alone reports. */
static void run_scanner(void *context, size_t index)
{
	struct scan *scan = context;
	struct scanner *scanner = &scan->scanners[index];
	const struct graph *graph = &scan->walk->model.graph;
	for (size_t segment; (segment = __atomic_fetch_add(&scan->next_to_scan, 1, __ATOMIC_RELAXED)) <
			     graph->segment_count;) {
		struct claim claim = { 0 };
		struct stint stint = stint_begin();
		_cleanup_error_ struct error *err = scanner_scan(scanner, &graph->segments[segment]);
		parallel_end_stint(stint);
		if (!await_turn(scan, segment))
			break;
		stint = stint_begin();
		if (!end_turn(scan, TAKE_PTR(err) ?: append_packed(scan, scanner, segment, &claim) ?: index ? NULL : report_progress(scan)))
			break;
		append_unpacked(scanner, segment, claim);
		if (scanner->granted_bytes > KEPT_SCRATCH_BYTES)
			scanner_free_columns(scanner);
		parallel_end_stint(stint);
		while (has_segments_left(scan) && parallel_nap())
			continue;
	}
	scanner_free_columns(scanner);
}

/* Its last objects share a packed block with the first of those that follow. */
static bool is_readable(const struct scan *scan, size_t segment)
{
	return scan->next_to_append == scan->walk->model.graph.segment_count ||
	       (scan->next_to_append > segment &&
		scan->end_objects[scan->next_to_append - 1] >=
			(uint64_t)scan->end_objects[segment] + PACKED_BLOCK);
}

/* Consumes the follower's last error, and waits for the segment. False once the scan has failed or ended. */
static bool await_segment(struct scan *scan, size_t segment, struct error *err)
{
	bool exists = segment < scan->walk->model.graph.segment_count;
	LOCK_SCOPE(&scan->lock);
	if (scan->error)
		error_destroy(err);
	else if ((scan->error = err))
		pthread_cond_broadcast(&scan->appended);
	while (exists && !scan->error && !is_readable(scan, segment))
		pthread_cond_wait(&scan->appended, &scan->lock);
	return exists && !scan->error;
}

static void scan_or_follow(void *context, size_t index)
{
	struct scan *scan = context;
	if (!index) {
		run_in_parallel(scan->scanner_count, run_scanner, scan);
	} else if (scan->follower) {
		struct error *err = scan->follower->begin(scan->follower);
		const struct graph_segment *segments = scan->walk->model.graph.segments;
		for (size_t i = 0; await_segment(scan, i, err); i++)
			err = scan->follower->follow(scan->follower,
						     (struct scanned_segment){ &segments[i],
									       segments[i].first_object,
									       scan->end_objects[i] });
	}
}

struct error *walk_scan_objects(struct walk *walk, const struct memory_reader *heap,
				const struct heap_reader_host *host, struct scan_follower *follower)
{
	struct scan scan = { walk, host, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
			     .follower = follower };
	/* Room for the most that the heap could hold. Only the part that gets used costs memory. */
	size_t object_capacity = MIN(walk->heap_bytes / MIN_OBJECT, MAX_GRAPH_ITEMS);
	scan.edge_capacity = MIN(walk->heap_bytes / 8 + walk->dependents.count, MAX_GRAPH_ITEMS);
	TRY(walk_reserve_columns(walk, object_capacity, scan.edge_capacity));
	TRY_ALLOC(walk->strings.items = arena_new(&walk->string_arena, uint64_t, object_capacity));
	scan.scanner_count = MIN(parallel_threads(),
				 walk->max_bytes ? 2 + walk->max_bytes / BYTES_FOR_A_SCANNER : SIZE_MAX);
	struct scanner *scanners = scan.scanners =
		arena_new(&walk->arena, struct scanner, scan.scanner_count);
	scan.end_objects = arena_new(&walk->arena, uint32_t, walk->model.graph.segment_count);
	TRY_ALLOC(scanners && scan.end_objects);
	for (size_t i = 0; i < scan.scanner_count; i++) {
		scanners[i].memory = &scan.memory;
		scanners[i].walk = walk;
		scanners[i].window.memory = heap;
	}
	run_side_by_side(scan_or_follow, &scan);
	TRY(scan.error);
	if (walk->shapes.exhausted)
		return error_new(ERROR_LIMIT, "the heap has more types than there is memory for");

	if (!walk->model.graph.segment_count)
		graph_builder_finish(&walk->builder);
	walk->model.graph.type_count = (uint32_t)walk->shapes.all.count;
	return NULL;
}
