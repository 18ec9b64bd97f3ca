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
	struct scanned_segment *scanned; /* for each segment; zero until it is in */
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

/* Where a scanner's columns go in the graph's. */
struct place {
	size_t object, edge, string;
};

uint64_t walk_peak_bytes(uint64_t heap_bytes, uint64_t objects, uint64_t edges, uint64_t strings)
{
	uint64_t graph = 17 * objects + 6 * edges, hashes = 8 * strings;
	/* Each of these stages has freed its own before the next begins. */
	uint64_t resolving = 2 * edges + heap_bytes / 32, marking = 4 * objects, duplicates = 20 * strings;
	return graph + hashes + MAX(resolving, MAX(marking, duplicates));
}

/* Objects take from 24 bytes to gigabytes, so what a heap will cost shows only as it is scanned. */
static struct error *check_memory(struct scan *scan)
{
	struct walk *walk = scan->walk;
	const struct graph *graph = &walk->model.graph;
	/* The follower's three columns, and the copy of one. */
	uint64_t count_bytes = 16 * __atomic_load_n(&walk->counts.published_count, __ATOMIC_RELAXED);
	uint64_t bytes = count_bytes + walk_peak_bytes(scan->done_bytes, graph->object_count,
						       graph->edge_count, walk->string_count);
	__atomic_store_n(&scan->graph_bytes, bytes, __ATOMIC_RELAXED);
	if (!walk->max_bytes || bytes <= walk->max_bytes)
		return NULL;
	return error_too_large(
		walk, "about",
		(uint64_t)((double)bytes * (double)walk->heap_bytes / (double)scan->done_bytes));
}

static struct error *claim_place(struct scanner *scanner, size_t segment, struct place *ret)
{
	struct walk *walk = scanner->walk;
	struct graph *graph = &walk->model.graph;
	*ret = (struct place){ graph->object_count, graph->edge_count, walk->string_count };
	if (ret->object + scanner->objects.count > MAX_GRAPH_ITEMS ||
	    ret->edge + scanner->edges.count > scanner->scan->edge_capacity)
		return error_new(ERROR_LIMIT, "the heap has more than 4 billion objects or references");
	graph->segments[segment].first_object = (uint32_t)ret->object;
	graph->object_count += scanner->objects.count;
	graph->edge_count += scanner->edges.count;
	walk->string_count += scanner->hashes.count;
	scanner->scan->done_bytes += graph->segments[segment].size_bytes;
	return check_memory(scanner->scan);
}

static void append_columns(const struct scanner *scanner, struct place place)
{
	const struct walk *walk = scanner->walk;
	const struct graph *graph = &walk->model.graph;
	for (size_t i = 0, to = place.object; i < scanner->objects.count; i++, to++) {
		struct scanned_object object = scanner->objects.items[i];
		graph->types[to] = object.type;
		graph->words[to] = object.words;
		graph->offsets[to] = object.offset;
		graph->first_edges[to] = (uint32_t)(place.edge + object.first_edge);
		graph->states[to] = object.state;
	}
	for (size_t i = 0; i < scanner->edges.count; i++)
		walk_store_edge(walk, place.edge + i, scanner->edges.items[i]);
	for (size_t i = 0; i < scanner->hashes.count; i++)
		walk->string_hashes[place.string + i] = scanner->hashes.items[i];
}

/* Waits for the segment's turn. False once the scan has failed. Consumes `err`. */
static bool take_turn(struct scanner *scanner, size_t segment, struct error *err, struct place *ret)
{
	struct scan *scan = scanner->scan;
	LOCK_SCOPE(&scan->lock);
	while (scan->next_to_append != segment && !scan->error)
		pthread_cond_wait(&scan->appended, &scan->lock);
	if (scan->error)
		error_destroy(err);
	else
		scan->error = err ?: claim_place(scanner, segment, ret);
	if (!scan->error && scanner->reports_progress &&
	    scan->done_bytes - scanner->reported_bytes > PROGRESS_BYTES) {
		scanner->reported_bytes = scan->done_bytes;
		scan->error = scan->host->progress(scan->host->context, scan->done_bytes,
						   scanner->walk->heap_bytes);
	}
	scan->next_to_append++;
	pthread_cond_broadcast(&scan->appended);
	return !scan->error;
}

static void announce(struct scanner *scanner, size_t segment, struct place place)
{
	struct scan *scan = scanner->scan;
	LOCK_SCOPE(&scan->lock);
	scan->scanned[segment] =
		(struct scanned_segment){ &scan->walk->model.graph.segments[segment], (uint32_t)place.object,
					  (uint32_t)(place.object + scanner->objects.count) };
	pthread_cond_broadcast(&scan->appended);
}

static void run_scanner(void *scanners, size_t index)
{
	struct scanner *scanner = (struct scanner *)scanners + index;
	for (;;) {
		size_t segment = __atomic_fetch_add(&scanner->scan->next_to_scan, 1, __ATOMIC_RELAXED);
		struct place place = { 0 };
		if (segment >= scanner->walk->model.graph.segment_count ||
		    !take_turn(scanner, segment, scan_segment(scanner, segment), &place))
			break;
		append_columns(scanner, place);
		announce(scanner, segment, place);
		if (scanner->granted_bytes > KEPT_SCRATCH_BYTES)
			free_scratch(scanner);
	}
	free_scratch(scanner);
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
	while (exists && !scan->error && !scan->scanned[segment].segment)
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
		for (size_t segment = 0; await_segment(scan, segment, err); segment++)
			err = scan->follower->follow(scan->follower, scan->scanned[segment]);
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
	scan.scanned = arena_new(&walk->arena, struct scanned_segment, walk->model.graph.segment_count);
	TRY_ALLOC(scanners && scan.scanned);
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

	struct graph *graph = &walk->model.graph;
	graph->first_edges[graph->object_count] = (uint32_t)graph->edge_count;
	graph->first_edge_count = graph->object_count + 1;
	graph->type_count = (uint32_t)walk->shapes.all.count;
	return NULL;
}
