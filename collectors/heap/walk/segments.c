/* The heap's address space: its segments, and which addresses in them start objects. */
#include "base/parallel.h"
#include "heap/walk/walk.h"

#include <inttypes.h>

#define ADDRESS_LIMIT ((uint64_t)1 << 48)
#define MAX_SEGMENT_BYTES (32 * GIB - 8)
#define MAX_HEAP_BYTES (4096 * GIB)

/* Segments and spans both start with their address. */
static int compare_starts(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct error *add_segment(struct walk *walk, struct runtime_range *range)
{
	struct graph *graph = &walk->model.graph;
	const struct graph_segment *previous = graph->segments + graph->segment_count;
	if (range->kind > RUNTIME_RANGE_FROZEN || range->start % 8 || range->used_end % 8 ||
	    range->start < 8 || range->used_end < range->start || range->end < range->used_end ||
	    range->end > ADDRESS_LIMIT)
		return error_new(ERROR_INCONSISTENT, "the heap segment at 0x%" PRIx64 " makes no sense",
				 range->start);
	range->committed_end = MIN(MAX(range->committed_end, range->used_end), range->end);
	uint64_t size = range->used_end - range->start;
	if (!size)
		return NULL;
	if (graph->segment_count && range->start < previous[-1].start + previous[-1].size_bytes)
		return error_new(ERROR_INCONSISTENT, "two heap segments overlap at 0x%" PRIx64, range->start);
	walk->heap_bytes += size;
	if (size > MAX_SEGMENT_BYTES || walk->heap_bytes > MAX_HEAP_BYTES)
		return error_new(ERROR_LIMIT,
				 "the heap has a segment of 32 GiB or more, or is larger than 4 TiB");
	graph->segments[graph->segment_count++] = (struct graph_segment){ .start = range->start,
									  .size_bytes = size,
									  .generation = range->kind };
	return NULL;
}

struct error *walk_plan(struct walk *walk)
{
	struct layout_heap *layout = &walk->layout;
	struct graph *graph = &walk->model.graph;
	if (!layout->segment_count)
		return error_new(ERROR_INCONSISTENT, "the runtime lists no heap segment");
	qsort(layout->segments, layout->segment_count, sizeof(*layout->segments), compare_starts);
	if (layout->allocation_context_count)
		qsort(layout->allocation_contexts, layout->allocation_context_count,
		      sizeof(*layout->allocation_contexts), compare_starts);
	TRY_ALLOC(graph->segments =
			  arena_new(&walk->model.arena, struct graph_segment, layout->segment_count));
	for (size_t i = 0; i < layout->segment_count; i++)
		TRY(add_segment(walk, &layout->segments[i]));
	return NULL;
}

struct error *walk_reserve_columns(struct walk *walk, size_t objects, size_t edges)
{
	struct graph *graph = &walk->model.graph;
	TRY(graph_builder_init(&walk->builder, graph, &walk->model.arena, objects, edges));
	TRY_ALLOC(walk->edge_high_bits = arena_new(&walk->arena, uint16_t, edges));

	struct start_bits *starts =
		arena_new(&walk->arena, struct start_bits, walk->heap_bytes / 256 + graph->segment_count);
	TRY_ALLOC(starts &&
		  (walk->starts = arena_new(&walk->arena, struct start_bits *, graph->segment_count)));
	for (size_t i = 0; i < graph->segment_count; i++) {
		walk->starts[i] = starts;
		starts += graph->segments[i].size_bytes / 256 + 1;
	}
	return NULL;
}

const struct graph_segment *walk_segment_at(const struct walk *walk, uint64_t address)
{
	const struct graph_segment *segment = walk->model.graph.segments;
	for (size_t count = walk->model.graph.segment_count; count > 1; count -= count / 2)
		segment += segment[count / 2].start <= address ? count / 2 : 0;
	return address - segment->start < segment->size_bytes ? segment : NULL;
}

/* Where to look for the object that starts at an address. `bit` is 0 if none can. */
struct start_query {
	const struct start_bits *group;
	uint32_t bit, first_object;
};

static inline struct start_query query_in(const struct walk *walk, const struct graph_segment *segment,
					  uint64_t address)
{
	static const struct start_bits none;
	if (!segment || address % 8)
		return (struct start_query){ &none, 0, 0 };
	uint64_t word = (address - segment->start) / 8;
	return (struct start_query){ &walk->starts[segment - walk->model.graph.segments][word / 32],
				     (uint32_t)1 << word % 32, segment->first_object };
}

static inline uint32_t answer_query(struct start_query query)
{
	uint32_t bits = query.group->bits;
	uint32_t object = query.first_object + query.group->before +
			  (uint32_t)__builtin_popcount(bits & (query.bit - 1));
	return bits & query.bit ? object : NO_OBJECT;
}

uint32_t walk_object_at(const struct walk *walk, uint64_t address)
{
	return answer_query(query_in(walk, walk_segment_at(walk, address), address));
}

/*
 * References point all over the heap, so a batch of them is looked up at once, to overlap the cache misses.
 */
static void resolve_part(void *context, struct part part)
{
	enum { BATCH = 128, HINTS = 16384, HINT_SHIFT = 22 };
	const struct walk *walk = context;
	const struct graph_segment *segments = walk->model.graph.segments;
	uint32_t *edges = walk->model.graph.edges;
	uint32_t hints[HINTS] = { 0 }; /* for each 4 MiB, the segment that was last found there */
	for (size_t first = part.first; first < part.end; first += BATCH) {
		struct start_query queries[BATCH];
		size_t count = MIN(part.end - first, BATCH);
		for (size_t i = 0; i < count; i++) {
			uint64_t address = (uint64_t)walk->edge_high_bits[first + i] << 32 | edges[first + i];
			uint32_t *hint = &hints[(address >> HINT_SHIFT) % HINTS];
			const struct graph_segment *segment = &segments[*hint];
			if (address - segment->start >= segment->size_bytes &&
			    (segment = walk_segment_at(walk, address)))
				*hint = (uint32_t)(segment - segments);
			queries[i] = query_in(walk, segment, address);
			__builtin_prefetch(queries[i].group);
		}
		for (size_t i = 0; i < count; i++)
			edges[first + i] = answer_query(queries[i]);
	}
}

void walk_resolve_edges(struct walk *walk)
{
	run_in_parts(walk->model.graph.edge_count, resolve_part, walk);
}
