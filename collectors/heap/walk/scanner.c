/*
 * Threads stop anywhere, so the heap has gaps: bytes that an allocation has claimed and not yet given a
 * header, or that a background GC is sweeping. A gap ends where a run of valid objects starts. Should
 * that ever skip a live object, marking finds the reference to it and the capture is refused.
 */
#include "heap/walk/scanner.h"

#include "base/cleanup.h"
#include "base/units.h"

#include <inttypes.h>

enum { CONVINCING_RUN = 64, FINALIZER_SUPPRESSED = 0x40000000, FETCHED_AHEAD_BYTES = 1024, STRING_TEXT = 12 };
/* A scanner asks again when its columns have grown by this. */
#define SCRATCH_STEP_BYTES MIB

/* What the first two words of an object say. */
struct head {
	const struct shape *shape; /* NULL if no object starts so; valid until the next head is read */
	uint32_t length;	   /* of an array or a string */
	uint64_t size;		   /* without padding */
};

/* A GC that is marking sets the low bits. */
static inline uint64_t method_table_in(const char *object)
{
	return load_word(object) & ~(uint64_t)7;
}

static inline struct shape *cache_slot(struct scanner *scanner, uint64_t method_table)
{
	return &scanner->shapes[method_table / 32 % SHAPE_CACHE];
}

static inline struct head head_of(const struct shape *shape, const char *object)
{
	uint32_t length = (uint32_t)load_word(object + 8);
	return (struct head){ shape, length, shape->base_size + (uint64_t)shape->component_size * length };
}

static struct head head_at(struct scanner *scanner, uint64_t address)
{
	const char *object = window_span(&scanner->window, address, 16);
	uint64_t method_table = method_table_in(object);
	struct shape *cached = cache_slot(scanner, method_table);
	if (!method_table || method_table >> 48)
		return (struct head){ 0 };
	if (cached->method_table != method_table) {
		const struct shape *shape = walk_segment_at(scanner->walk, method_table)
						    ? NULL
						    : shapes_find(&scanner->walk->shapes, method_table);
		if (!shape)
			return (struct head){ 0 };
		*cached = *shape;
	}
	return head_of(cached, object);
}

static bool starts_valid_run(struct scanner *scanner, uint64_t address, uint64_t limit)
{
	for (int i = 0; i < CONVINCING_RUN && address < limit; i++) {
		struct head head =
			limit - address >= MIN_OBJECT ? head_at(scanner, address) : (struct head){ 0 };
		if (!head.shape)
			return false;
		address += align_up(head.size, 8);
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
static bool has_memory(struct scanner *scanner)
{
	struct scan_memory *memory = scanner->memory;
	uint64_t bytes = scanner->objects.count * sizeof(struct scanned_object) +
			 10 * scanner->targets.count + 8 * scanner->hashes.count;
	if (bytes <= scanner->granted_bytes)
		return true;
	uint64_t more = bytes + SCRATCH_STEP_BYTES - scanner->granted_bytes;
	uint64_t total = __atomic_add_fetch(&memory->scratch_bytes, more, __ATOMIC_RELAXED) + bytes +
			 __atomic_load_n(&memory->graph_bytes, __ATOMIC_RELAXED);
	scanner->granted_bytes += more;
	scanner->was_refused = scanner->walk->max_bytes && total > scanner->walk->max_bytes;
	return !scanner->was_refused;
}

static bool make_room_for_edges(struct scanner *scanner, size_t count)
{
	return has_memory(scanner) && vector_reserve(&scanner->targets, scanner->targets.count + count) &&
	       vector_reserve(&scanner->slots, scanner->slots.count + count);
}

/* For all that so many bytes of the heap can add. An object's hidden edge takes the room of its header. */
static bool make_room(struct scanner *scanner, size_t bytes)
{
	return make_room_for_edges(scanner, bytes / 8) &&
	       vector_reserve(&scanner->objects, scanner->objects.count + bytes / MIN_OBJECT) &&
	       vector_reserve(&scanner->hashes, scanner->hashes.count + bytes / MIN_OBJECT);
}

/* The scanner's edges, as locals for a loop that adds many. */
struct edges {
	uint64_t *targets;
	uint16_t *slots;
	size_t count;
};

static inline struct edges take_edges(const struct scanner *scanner)
{
	return (struct edges){ scanner->targets.items, scanner->slots.items, scanner->targets.count };
}

static inline void keep_edges(struct scanner *scanner, struct edges edges)
{
	scanner->targets.count = scanner->slots.count = edges.count;
}

static inline void put_edge(struct edges *edges, uint64_t target, uint32_t slot, bool counts)
{
	edges->targets[edges->count] = target;
	edges->slots[edges->count] = (uint16_t)slot;
	edges->count += counts;
}

/* Of an object or an array's element that lies in the window, and so has no slot that is too high. */
static inline void put_references(struct edges *edges, const struct shape *shape, const char *start)
{
	for (const uint32_t *slot = shape->references, *end = slot + shape->reference_count; slot < end;
	     slot++) {
		uint64_t target = load_word(start + 8 * (size_t)*slot);
		put_edge(edges, target, *slot, target);
	}
}

static inline void put_elements(struct edges *edges, const struct shape *shape, const char *start,
				size_t count)
{
	for (; count; count--, start += shape->component_size)
		put_references(edges, shape, start);
}

/* `header` matters only if the shape is finalizable. */
static inline struct scanned_object object_of(struct head head, uint64_t offset, size_t first_edge,
					      uint64_t header)
{
	bool wants_finalizer =
		__builtin_expect(head.shape->finalizable, 0) && !(header >> 32 & FINALIZER_SUPPRESSED);
	return (struct scanned_object){ head.shape->id, (uint32_t)(align_up(head.size, 8) / 8),
					(uint32_t)(offset / 8), (uint32_t)first_edge,
					wants_finalizer ? OBJECT_WANTS_FINALIZER
							: -head.size & OBJECT_PADDING_MASK };
}

/*
 * The common case, kept tight: small objects of cached shapes, up to `end`. The first has a header before it,
 * and there is room for them. Gives where they end.
 */
static const char *add_small_objects(struct scanner *scanner, uint64_t address, const char *at,
				     const char *end)
{
	struct scanned_object *object = scanner->objects.items + scanner->objects.count;
	struct edges edges = take_edges(scanner);
	uintptr_t origin = (uintptr_t)at - (address - scanner->segment_start);
	for (size_t size; end - at >= MIN_OBJECT; at += size) {
		const struct shape *shape = cache_slot(scanner, load_word(at));
		struct head head = head_of(shape, at);
		size = align_up(head.size, 8);
		if (__builtin_expect(shape->method_table != method_table_in(at) ||
					     size - 1 >= WINDOW_MAX_SPAN || size > (size_t)(end - at),
				     0))
			break;
		if (shape->is_free)
			continue;
		__builtin_prefetch((const void *)((uintptr_t)at + FETCHED_AHEAD_BYTES));
		*object = object_of(head, (uintptr_t)at - origin, edges.count, load_word(at - 8));
		if (shape->is_string)
			scanner->hashes.items[scanner->hashes.count++] =
				map_hash(at + STRING_TEXT, 2 * (size_t)head.length);
		else if (shape->reference_count && shape->is_array)
			put_elements(&edges, shape, at + shape->base_size - 8, head.length);
		else if (shape->reference_count)
			put_references(&edges, shape, at);
		if (shape->may_be_collectible)
			put_edge(&edges, 0, SLOT_LOADER_ALLOCATOR, true);
		object->state |= edges.count == object->first_edge ? OBJECT_IS_LEAF : 0;
		object++;
	}
	scanner->objects.count = (size_t)(object - scanner->objects.items);
	keep_edges(scanner, edges);
	return at;
}

static bool add_edge(struct scanner *scanner, uint64_t target, uint32_t slot)
{
	return has_memory(scanner) && vector_push(&scanner->targets, target) &&
	       vector_push(&scanner->slots, (uint16_t)slot);
}

/* Word by word, since it may be larger than the window. */
static bool add_references(struct scanner *scanner, const struct shape *shape, uint64_t address)
{
	for (uint32_t i = 0; i < shape->reference_count; i++) {
		uint64_t slot = shape->references[i],
			 target = window_word(&scanner->window, address + 8 * slot);
		if (target && !add_edge(scanner, target, (uint32_t)MIN(slot, SLOT_UNKNOWN)))
			return false;
	}
	return true;
}

static bool add_small_elements(struct scanner *scanner, const struct shape *shape, uint64_t address,
			       size_t count)
{
	if (!make_room_for_edges(scanner, count * shape->reference_count))
		return false;
	struct edges edges = take_edges(scanner);
	put_elements(&edges, shape, window_span(&scanner->window, address, count * shape->component_size),
		     count);
	keep_edges(scanner, edges);
	return true;
}

static bool add_elements(struct scanner *scanner, struct head head, uint64_t address)
{
	const struct shape *shape = head.shape;
	size_t in_a_span = WINDOW_MAX_SPAN / shape->component_size;
	for (size_t first = 0; first < head.length; first += in_a_span ?: 1) {
		uint64_t at = address + shape->base_size - 8 + first * shape->component_size;
		if (!(in_a_span ? add_small_elements(scanner, shape, at, MIN(head.length - first, in_a_span))
				: add_references(scanner, shape, at)))
			return false;
	}
	return true;
}

/* That of a string within one span is its map_hash(). */
static uint64_t hash_string(struct scanner *scanner, uint64_t address, uint32_t length)
{
	uint64_t at = address + STRING_TEXT, end = at + 2 * (uint64_t)length, hash = 0;
	do {
		size_t size = MIN(end - at, WINDOW_MAX_SPAN);
		hash = hash * 0x9e3779b97f4a7c15 + map_hash(window_span(&scanner->window, at, size), size);
	} while ((at += WINDOW_MAX_SPAN) < end);
	return hash;
}

/* The edges that the GC follows though no field holds them. */
static bool add_hidden_edges(struct scanner *scanner, const struct shape *shape, uint64_t address)
{
	for (; scanner->dependent < scanner->dependents_end && scanner->dependent->from <= address;
	     scanner->dependent++) {
		if (scanner->dependent->from == address &&
		    !add_edge(scanner, scanner->dependent->to, SLOT_DEPENDENT_HANDLE))
			return false;
	}
	return !shape->may_be_collectible || add_edge(scanner, 0, SLOT_LOADER_ALLOCATOR);
}

static bool add_any_object(struct scanner *scanner, struct head head, uint64_t address)
{
	const struct shape *shape = head.shape;
	uint64_t header = shape->finalizable ? window_word(&scanner->window, address - 8) : 0;
	return vector_push(&scanner->objects, object_of(head, address - scanner->segment_start,
							scanner->targets.count, header)) &&
	       (!shape->reference_count || (shape->is_array ? add_elements(scanner, head, address)
							    : add_references(scanner, shape, address))) &&
	       (!shape->is_string ||
		vector_push(&scanner->hashes, hash_string(scanner, address, head.length))) &&
	       add_hidden_edges(scanner, shape, address);
}

/* How many bytes from `address` on add_small_objects() may take. A dependent handle's key is not for it. */
static size_t size_at_hand(const struct scanner *scanner, uint64_t address, uint64_t limit)
{
	const struct window *window = &scanner->window;
	uint64_t end = MIN(MIN(limit, window->start + window->size), address + WINDOW_BYTES);
	if (scanner->dependent < scanner->dependents_end)
		end = MIN(end, scanner->dependent->from);
	return address >= window->start + 8 ? subtract_or_zero(end, address) : 0;
}

static bool scan_range(struct scanner *scanner, uint64_t address, uint64_t limit)
{
	while (address + MIN_OBJECT <= limit) {
		struct head head = head_at(scanner, address);
		if (!head.shape || align_up(head.size, 8) > limit - address) {
			address = skip_gap(scanner, address, limit);
			continue;
		}
		if (!head.shape->is_free && !add_any_object(scanner, head, address))
			return false;
		address += align_up(head.size, 8);
		size_t size = size_at_hand(scanner, address, limit);
		if (!make_room(scanner, size))
			return false;
		if (size < MIN_OBJECT)
			continue;
		const char *start = window_span(&scanner->window, address, MIN_OBJECT);
		address += (size_t)(add_small_objects(scanner, address, start, start + size) - start);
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

struct error *error_heap_too_large(const struct walk *walk, const char *how_much, uint64_t bytes)
{
	return error_new(ERROR_LIMIT,
			 "Listing the heap's objects would take %s %s of memory, and heapwatch has %s to "
			 "spare for that. Raise heapwatch's memory limit.",
			 how_much, units_size(bytes).text, units_size(walk->max_bytes).text);
}

static struct error *scan_objects(struct scanner *scanner, uint64_t address, uint64_t limit)
{
	if (scan_range(scanner, address, limit))
		return NULL;
	return scanner->was_refused
		       ? error_heap_too_large(scanner->walk, "more than", scanner->walk->max_bytes)
		       : error_no_memory();
}

void scanner_free_columns(struct scanner *scanner)
{
	vector_deinit(&scanner->objects);
	vector_deinit(&scanner->targets);
	vector_deinit(&scanner->slots);
	vector_deinit(&scanner->hashes);
	__atomic_sub_fetch(&scanner->memory->scratch_bytes, TAKE(scanner->granted_bytes, 0),
			   __ATOMIC_RELAXED);
}

struct error *scanner_scan(struct scanner *scanner, const struct graph_segment *segment)
{
	const struct walk *walk = scanner->walk;
	const struct layout_span *contexts = walk->layout.allocation_contexts;
	size_t context_count = walk->layout.allocation_context_count,
	       dependent_count = walk->dependents.count;
	uint64_t at = segment->start, end = at + segment->size_bytes;

	scanner->objects.count = scanner->targets.count = scanner->slots.count = scanner->hashes.count = 0;
	scanner->segment_start = at;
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
		TRY(scan_objects(scanner, at, context->start));
		at = context->end + MIN_OBJECT;
	}
	TRY(scan_objects(scanner, at, end));
	if (scanner->window.failed_at)
		return error_new(ERROR_GONE, "the heap could not be read at 0x%" PRIx64,
				 scanner->window.failed_at);
	return NULL;
}
