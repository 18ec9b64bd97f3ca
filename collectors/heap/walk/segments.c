/* The heap's address space: its segments, and which addresses in them start objects. */
#include "base/parallel.h"
#include "heap/walk/walk.h"

#include <inttypes.h>

#define ADDRESS_LIMIT ((uint64_t)1 << 48)
#define MAX_SEGMENT_BYTES (32 * GIB - 8)
#define MAX_HEAP_BYTES (4096 * GIB) /* so a place fits 40 bits */
/* The smallest region of the GC's. */
#define HINT_BYTES MIB
enum { HINT_COUNT = 1 << 16 };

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

static size_t hint_index(uint64_t address)
{
	return address / HINT_BYTES % HINT_COUNT;
}

struct error *walk_reserve_columns(struct walk *walk, size_t objects, size_t edges)
{
	struct graph *graph = &walk->model.graph;
	uint64_t places = 32;
	TRY(graph_builder_init(&walk->builder, graph, &walk->model.arena, objects, edges));
	TRY_ALLOC(walk->first_places = arena_new(&walk->arena, uint64_t, graph->segment_count));
	TRY_ALLOC(walk->segment_hints = arena_new(&walk->arena, uint32_t, HINT_COUNT));
	for (uint32_t i = 0; i < graph->segment_count; i++) {
		const struct graph_segment *segment = &graph->segments[i];
		walk->first_places[i] = places;
		places += align_up(segment->size_bytes / 8, 32);
		for (uint64_t at = align_down(segment->start, HINT_BYTES);
		     at < segment->start + segment->size_bytes; at += HINT_BYTES)
			walk->segment_hints[hint_index(at)] = i;
	}
	TRY_ALLOC(places <= UINT32_MAX || (walk->edge_high_bits = arena_new(&walk->arena, uint8_t, edges)));
	TRY_ALLOC(walk->starts = arena_new(&walk->arena, struct start_bits, places / 32));
	walk_note_start(walk->starts, PLACE_DROPPED, EDGE_DROPPED);
	return NULL;
}

const struct graph_segment *walk_segment_at(const struct walk *walk, uint64_t address)
{
	const struct graph_segment *segment = walk->model.graph.segments;
	for (size_t count = walk->model.graph.segment_count; count > 1; count -= count / 2)
		segment += segment[count / 2].start <= address ? count / 2 : 0;
	return address - segment->start < segment->size_bytes ? segment : NULL;
}

static inline uint64_t place_of(const struct walk *walk, uint64_t address)
{
	const struct graph_segment *segments = walk->model.graph.segments;
	size_t index = walk->segment_hints[hint_index(address)];
	if (__builtin_expect(address - segments[index].start >= segments[index].size_bytes || address % 8,
			     0)) {
		const struct graph_segment *segment = walk_segment_at(walk, address);
		if (!segment || address % 8)
			return PLACE_OUTSIDE;
		index = (size_t)(segment - segments);
	}
	return walk->first_places[index] + (address - segments[index].start) / 8;
}

static inline uint32_t object_at_place(const struct start_bits *starts, uint64_t place)
{
	struct start_bits group = starts[place / 32];
	uint32_t up_to_place = group.bits << (31 - place % 32);
	return up_to_place >> 31 ? group.first_object + (uint32_t)__builtin_popcount(up_to_place) - 1
				 : NO_OBJECT;
}

uint32_t walk_object_at(const struct walk *walk, uint64_t address)
{
	return object_at_place(walk->starts, place_of(walk, address));
}

void walk_place_edges(const struct walk *walk, size_t first, const uint64_t *addresses, size_t count)
{
	uint32_t *low_bits = walk->model.graph.edges + first;
	uint8_t *high_bits = walk->edge_high_bits;
	for (size_t i = 0; i < count; i++) {
		uint64_t place = addresses[i] ? place_of(walk, addresses[i]) : PLACE_DROPPED;
		low_bits[i] = (uint32_t)place;
		if (high_bits)
			high_bits[first + i] = (uint8_t)(place >> 32);
	}
}

static inline uint64_t edge_place(const uint32_t *low_bits, const uint8_t *high_bits, size_t edge)
{
	return (high_bits ? (uint64_t)high_bits[edge] << 32 : 0) | low_bits[edge];
}

/* References point all over the heap, so their places are fetched ahead. */
static inline __attribute__((always_inline)) void resolve_edges(const struct walk *walk,
								const uint8_t *high_bits, struct part part)
{
	enum { AHEAD = 32 };
	const struct start_bits *starts = walk->starts;
	uint32_t *edges = walk->model.graph.edges;
	for (size_t i = part.first; i < part.end; i++) {
		if (i + AHEAD < part.end)
			__builtin_prefetch(&starts[edge_place(edges, high_bits, i + AHEAD) / 32]);
		edges[i] = object_at_place(starts, edge_place(edges, high_bits, i));
	}
}

static void resolve_part(void *context, struct part part)
{
	const struct walk *walk = context;
	if (walk->edge_high_bits)
		resolve_edges(walk, walk->edge_high_bits, part);
	else
		resolve_edges(walk, NULL, part);
}

void walk_resolve_edges(struct walk *walk)
{
	run_in_parts(walk->model.graph.edge_count, resolve_part, walk);
}
