/*
 * Scanners take segments in turn. Each fills columns of its own, small enough to stay in the
 * cache, and appends them to the graph's when the segment before is in. A follower then gets the segment.
 *
 * Threads stop anywhere, so the heap has gaps: bytes that an allocation has claimed and not yet given a
 * header, or that a background GC is sweeping. A gap ends where a run of valid objects starts. Should
 * that ever skip a live object, marking finds the reference to it and the capture is refused.
 */
#include "base/cleanup.h"
#include "base/parallel.h"
#include "base/units.h"
#include "heap/walk/walk.h"
#include "heap/walk/window.h"

#include <inttypes.h>

enum { SHAPE_CACHE = 4096, CONVINCING_RUN = 64, FINALIZER_SUPPRESSED = 0x40000000 };
#define PROGRESS_BYTES (16 * MIB)
/* A scanner asks again when its own columns have grown by this, and keeps no more than the second afterwards.
 */
#define SCRATCH_STEP_BYTES MIB
#define KEPT_SCRATCH_BYTES (8 * MIB)
/* So that the scanners' own columns take little of a tight allowance. */
#define BYTES_FOR_A_SCANNER (16 * KEPT_SCRATCH_BYTES)

struct scanned_object {
	uint32_t type, words, offset, first_edge;
	uint8_t state;
};

struct scan {
	struct walk *walk;
	const struct heap_reader_host *host;
	pthread_mutex_t lock;
	pthread_cond_t appended;
	size_t next_to_scan, next_to_append;
	uint64_t done_bytes;
	uint64_t graph_bytes,
		scratch_bytes; /* atomic: the graph's peak, were it to end here; the scanners' columns */
	size_t edge_capacity;
	struct scanner *scanners;
	size_t scanner_count;
	struct scan_follower *follower;
	uint32_t *end_objects; /* for each segment that is in */
	struct error *error;
};

struct scanner {
	struct scan *scan;
	struct walk *walk;
	bool reports_progress;
	uint64_t reported_bytes;
	VECTOR(struct scanned_object) objects;
	VECTOR(uint64_t) edges; /* packed */
	VECTOR(uint64_t) hashes;
	uint64_t granted_bytes; /* for those three */
	bool was_refused;
	const struct address_pair *dependent, *dependents_end;
	const struct shape *shapes[SHAPE_CACHE];
	struct window window;
};

/* A GC that is marking sets the low bits of an object's first word. */
static inline const struct shape *shape_at(struct scanner *scanner, uint64_t address)
{
	uint64_t method_table = window_word(&scanner->window, address) & ~(uint64_t)7;
	const struct shape **cached = &scanner->shapes[method_table / 32 % SHAPE_CACHE];
	if (__builtin_expect(*cached && (*cached)->method_table == method_table, 1))
		return *cached;
	if (!method_table || method_table >> 48 || walk_segment_at(scanner->walk, method_table))
		return NULL;
	return *cached = shapes_find(&scanner->walk->shapes, method_table);
}

static inline uint32_t length_of(struct scanner *scanner, const struct shape *shape, uint64_t address)
{
	return shape->component_size ? (uint32_t)window_word(&scanner->window, address + 8) : 0;
}

static inline uint64_t size_of(const struct shape *shape, uint32_t length)
{
	return align_up(shape->base_size + (uint64_t)shape->component_size * length, 8);
}

static bool starts_valid_run(struct scanner *scanner, uint64_t address, uint64_t limit)
{
	for (int i = 0; i < CONVINCING_RUN && address < limit; i++) {
		const struct shape *shape = limit - address >= MIN_OBJECT ? shape_at(scanner, address) : NULL;
		if (!shape)
			return false;
		address += size_of(shape, length_of(scanner, shape, address));
	}
	return address <= limit;
}

static uint64_t skip_gap(struct scanner *scanner, uint64_t address, uint64_t limit)
{
	do
		address += 8;
	while (address < limit && !scanner->window.failed_at && !starts_valid_run(scanner, address, limit));
	return scanner->window.failed_at ? limit : address;
}

/* One segment can be an array of gigabytes. What a scanner gathers is held twice while it is appended. */
static inline bool has_memory(struct scanner *scanner)
{
	uint64_t bytes = scanner->objects.count * sizeof(struct scanned_object) +
			 8 * (scanner->edges.count + scanner->hashes.count);
	if (__builtin_expect(bytes <= scanner->granted_bytes, 1))
		return true;
	struct scan *scan = scanner->scan;
	uint64_t more = bytes + SCRATCH_STEP_BYTES - scanner->granted_bytes;
	uint64_t total = __atomic_add_fetch(&scan->scratch_bytes, more, __ATOMIC_RELAXED) + bytes +
			 __atomic_load_n(&scan->graph_bytes, __ATOMIC_RELAXED);
	scanner->granted_bytes += more;
	scanner->was_refused = scan->walk->max_bytes && total > scan->walk->max_bytes;
	return !scanner->was_refused;
}

static inline bool scan_references(struct scanner *scanner, const struct shape *shape, uint64_t address,
				   uint32_t length)
{
	uint64_t at = shape->is_array ? address + shape->base_size - 8 : address;
	for (uint32_t left = shape->is_array ? length : 1; left; left--, at += shape->component_size) {
		if (!has_memory(scanner) ||
		    !vector_reserve(&scanner->edges, scanner->edges.count + shape->reference_count))
			return false;
		uint64_t *edge = scanner->edges.items + scanner->edges.count;
		for (uint32_t i = 0; i < shape->reference_count; i++) {
			uint64_t slot = shape->references[i],
				 target = window_word(&scanner->window, at + 8 * slot);
			*edge = pack_edge(target, MIN(slot, SLOT_UNKNOWN));
			edge += target != 0;
		}
		scanner->edges.count = (size_t)(edge - scanner->edges.items);
	}
	return true;
}

static bool hash_string(struct scanner *scanner, uint64_t address, uint32_t length)
{
	uint64_t at = address + 12, end = at + 2 * (uint64_t)length, hash = 0;
	for (; at < end; at += WINDOW_MAX_SPAN) {
		size_t size = MIN(end - at, WINDOW_MAX_SPAN);
		hash = hash * 0x9e3779b97f4a7c15 + map_hash(window_span(&scanner->window, at, size), size);
	}
	return vector_push(&scanner->hashes, hash);
}

/* The edges that the GC follows though no field holds them. The loader allocator's is filled in later. */
static bool add_hidden_edges(struct scanner *scanner, const struct shape *shape, uint64_t address)
{
	for (; scanner->dependent < scanner->dependents_end && scanner->dependent->from <= address;
	     scanner->dependent++) {
		if (scanner->dependent->from == address &&
		    !vector_push(&scanner->edges, pack_edge(scanner->dependent->to, SLOT_DEPENDENT_HANDLE)))
			return false;
	}
	return !shape->may_be_collectible ||
	       vector_push(&scanner->edges, pack_edge(0, SLOT_LOADER_ALLOCATOR));
}

static inline bool add_object(struct scanner *scanner, size_t segment, const struct shape *shape,
			      uint64_t address, uint32_t length)
{
	uint32_t offset = (uint32_t)((address - scanner->walk->model.graph.segments[segment].start) / 8);
	walk_note_start(scanner->walk, segment, offset, (uint32_t)scanner->objects.count);

	struct scanned_object object = { shape->id, (uint32_t)(size_of(shape, length) / 8), offset,
					 (uint32_t)scanner->edges.count,
					 -(shape->component_size * length + shape->base_size) &
						 OBJECT_PADDING_MASK };
	if (shape->finalizable && !(window_word(&scanner->window, address - 8) >> 32 & FINALIZER_SUPPRESSED))
		object.state = OBJECT_WANTS_FINALIZER;
	return has_memory(scanner) && vector_push(&scanner->objects, object) &&
	       (!shape->reference_count || scan_references(scanner, shape, address, length)) &&
	       (!shape->is_string || hash_string(scanner, address, length)) &&
	       add_hidden_edges(scanner, shape, address);
}

static bool scan_range(struct scanner *scanner, size_t segment, uint64_t address, uint64_t limit)
{
	while (address + MIN_OBJECT <= limit) {
		const struct shape *shape = shape_at(scanner, address);
		uint32_t length = shape ? length_of(scanner, shape, address) : 0;
		if (!shape || size_of(shape, length) > limit - address) {
			address = skip_gap(scanner, address, limit);
			continue;
		}
		if (!shape->is_free && !add_object(scanner, segment, shape, address, length))
			return false;
		address += size_of(shape, length);
	}
	return true;
}

/* The first item, of an array sorted by its first word, that is not below `address`. */
static const void *first_from(const void *items, size_t count, size_t size, uint64_t address)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		if (*(const uint64_t *)((const char *)items + middle * size) < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low ? (const char *)items + low * size : items;
}

static struct error *error_too_large(const struct walk *walk, const char *how_much, uint64_t bytes)
{
	return error_new(ERROR_LIMIT,
			 "Listing the heap's objects would take %s %s of memory, and heapwatch has %s to "
			 "spare for that. Raise heapwatch's memory limit.",
			 how_much, units_size(bytes).text, units_size(walk->max_bytes).text);
}

static struct error *scan_objects(struct scanner *scanner, size_t segment, uint64_t address, uint64_t limit)
{
	if (scan_range(scanner, segment, address, limit))
		return NULL;
	return scanner->was_refused ? error_too_large(scanner->walk, "more than", scanner->walk->max_bytes)
				    : error_no_memory();
}

static void free_scratch(struct scanner *scanner)
{
	vector_deinit(&scanner->objects);
	vector_deinit(&scanner->edges);
	vector_deinit(&scanner->hashes);
	__atomic_sub_fetch(&scanner->scan->scratch_bytes, TAKE(scanner->granted_bytes, 0), __ATOMIC_RELAXED);
}

static struct error *scan_segment(struct scanner *scanner, size_t index)
{
	const struct walk *walk = scanner->walk;
	const struct layout_span *contexts = walk->layout.allocation_contexts;
	size_t context_count = walk->layout.allocation_context_count,
	       dependent_count = walk->dependents.count;
	uint64_t at = walk->model.graph.segments[index].start,
		 end = at + walk->model.graph.segments[index].size_bytes;

	scanner->objects.count = scanner->edges.count = scanner->hashes.count = 0;
	scanner->window.limit = end;
	scanner->dependent =
		first_from(walk->dependents.items, dependent_count, sizeof(struct address_pair), at);
	scanner->dependents_end =
		dependent_count ? walk->dependents.items + dependent_count : scanner->dependent;
	const struct layout_span *context = first_from(contexts, context_count, sizeof(*contexts), at);
	for (; context_count && context < contexts + context_count && context->start < end; context++) {
		/* A context that is being replaced has one end in the old place and one in the new. */
		if (context->start < at || context->end < context->start || context->end > end ||
		    (context->start | context->end) % 8)
			continue;
		TRY(scan_objects(scanner, index, at, context->start));
		at = context->end + MIN_OBJECT;
	}
	TRY(scan_objects(scanner, index, at, end));
	if (scanner->window.failed_at)
		return error_new(ERROR_GONE, "the heap could not be read at 0x%" PRIx64,
				 scanner->window.failed_at);
	return NULL;
}

/* The most memory that a walk holds at any time from its scan to the end of walk_finish(), were it to end
 * here. */
static uint64_t peak_bytes(const struct scan *scan)
{
	const struct walk *walk = scan->walk;
	uint64_t objects = walk->builder.types.count, edges = walk->builder.edge_slots.count,
		 strings = walk->string_count;
	/* The follower's three columns, and the copy of one. */
	uint64_t counts = 16 * __atomic_load_n(&walk->counts.published_count, __ATOMIC_RELAXED);
	/* Marking packs two columns anew. Beside that, each of these stages has freed its own before the next
	 * begins. */
	uint64_t tidied = packer_bytes(&walk->builder.first_edges) + packer_bytes(&walk->builder.edge_slots);
	uint64_t resolving = 2 * edges + scan->done_bytes / 32, marking = 4 * objects,
		 duplicates = 20 * strings;
	return graph_builder_bytes(&walk->builder) + 8 * strings + counts +
	       MAX(resolving, tidied + MAX(marking, duplicates));
}

/* Objects take from 24 bytes to gigabytes, so what a heap will cost shows only as it is scanned. */
static struct error *check_memory(struct scan *scan)
{
	struct walk *walk = scan->walk;
	uint64_t bytes = peak_bytes(scan);
	__atomic_store_n(&scan->graph_bytes, bytes, __ATOMIC_RELAXED);
	if (!walk->max_bytes || bytes <= walk->max_bytes)
		return NULL;
	return error_too_large(
		walk, "about",
		(uint64_t)((double)bytes * (double)walk->heap_bytes / (double)scan->done_bytes));
}

/* In the segment's turn. */
static struct error *append_segment(struct scanner *scanner, size_t segment)
{
	struct walk *walk = scanner->walk;
	struct graph_builder *builder = &walk->builder;
	const struct scanned_object *objects = scanner->objects.items;
	const uint64_t *edges = scanner->edges.items;
	size_t count = scanner->objects.count;
	if (builder->types.count + count > MAX_GRAPH_ITEMS ||
	    builder->edge_slots.count + scanner->edges.count > scanner->scan->edge_capacity)
		return error_new(ERROR_LIMIT, "the heap has more than 4 billion objects or references");
	walk->model.graph.segments[segment].first_object = (uint32_t)builder->types.count;
	for (size_t i = 0, edge = 0; i < count; i++) {
		graph_add_object(builder, objects[i].type, objects[i].words, objects[i].offset,
				 objects[i].state);
		for (size_t end = i + 1 < count ? objects[i + 1].first_edge : scanner->edges.count;
		     edge < end; edge++)
			walk_add_edge(walk, edges[edge]);
	}
	vector_for_each(hash, &scanner->hashes)
		walk->string_hashes[walk->string_count++] = *hash;
	if (segment + 1 == walk->model.graph.segment_count)
		graph_builder_finish(builder);
	scanner->scan->done_bytes += walk->model.graph.segments[segment].size_bytes;
	return check_memory(scanner->scan);
}

static struct error *report_progress(struct scanner *scanner)
{
	const struct scan *scan = scanner->scan;
	if (!scanner->reports_progress || scan->done_bytes - scanner->reported_bytes <= PROGRESS_BYTES)
		return NULL;
	scanner->reported_bytes = scan->done_bytes;
	return scan->host->progress(scan->host->context, scan->done_bytes, scanner->walk->heap_bytes);
}

/* False once the scan has failed. */
static bool await_turn(struct scan *scan, size_t segment)
{
	LOCK_SCOPE(&scan->lock);
	while (scan->next_to_append != segment && !scan->error)
		pthread_cond_wait(&scan->appended, &scan->lock);
	return !scan->error;
}

/* Consumes `err`. */
static void end_turn(struct scan *scan, struct error *err)
{
	LOCK_SCOPE(&scan->lock);
	if (scan->error)
		error_destroy(err);
	else if (!(scan->error = err))
		scan->end_objects[scan->next_to_append++] = (uint32_t)scan->walk->builder.types.count;
	pthread_cond_broadcast(&scan->appended);
}

static void run_scanner(void *scanners, size_t index)
{
	struct scanner *scanner = (struct scanner *)scanners + index;
	struct scan *scan = scanner->scan;
	for (size_t segment; (segment = __atomic_fetch_add(&scan->next_to_scan, 1, __ATOMIC_RELAXED)) <
			     scan->walk->model.graph.segment_count;) {
		_cleanup_error_ struct error *err = scan_segment(scanner, segment);
		if (!await_turn(scan, segment))
			break;
		end_turn(scan, TAKE_PTR(err) ?: append_segment(scanner, segment) ?: report_progress(scanner));
		if (scanner->granted_bytes > KEPT_SCRATCH_BYTES)
			free_scratch(scanner);
	}
	free_scratch(scanner);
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
		run_in_parallel(scan->scanner_count, run_scanner, scan->scanners);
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
	TRY_ALLOC(walk->string_hashes = arena_new(&walk->string_arena, uint64_t, object_capacity));
	scan.scanner_count = MIN(parallel_threads(),
				 walk->max_bytes ? 2 + walk->max_bytes / BYTES_FOR_A_SCANNER : SIZE_MAX);
	struct scanner *scanners = scan.scanners =
		arena_new(&walk->arena, struct scanner, scan.scanner_count);
	scan.end_objects = arena_new(&walk->arena, uint32_t, walk->model.graph.segment_count);
	TRY_ALLOC(scanners && scan.end_objects);
	for (size_t i = 0; i < scan.scanner_count; i++) {
		scanners[i].scan = &scan;
		scanners[i].walk = walk;
		scanners[i].window.memory = heap;
	}
	scanners[0].reports_progress = host->progress;
	run_side_by_side(scan_or_follow, &scan);
	TRY(scan.error);
	if (walk->shapes.exhausted)
		return error_new(ERROR_LIMIT, "the heap has more types than there is memory for");

	if (!walk->model.graph.segment_count)
		graph_builder_finish(&walk->builder);
	walk->model.graph.type_count = (uint32_t)walk->shapes.all.count;
	return NULL;
}
