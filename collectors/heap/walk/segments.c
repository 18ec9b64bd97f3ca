/* The heap's address space: its segments, and which addresses in them start objects. */
#include "heap/walk/parallel.h"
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

const struct graph_segment *walk_segment_at(const struct walk *walk, uint64_t address)
{
	const struct graph_segment *segment = walk->model.graph.segments;
	for (size_t count = walk->model.graph.segment_count; count > 1; count -= count / 2)
		segment += segment[count / 2].start <= address ? count / 2 : 0;
	return address - segment->start < segment->size_bytes ? segment : NULL;
}

static inline uint32_t object_in(const struct graph_segment *segment, const struct start_bits *starts,
				 uint64_t address)
{
	uint64_t word = (address - segment->start) / 8;
	struct start_bits group = starts[word / 32];
	uint32_t bit = (uint32_t)1 << word % 32;
	if (address % 8 || !(group.bits & bit))
		return NO_OBJECT;
	return segment->first_object + group.before + (uint32_t)__builtin_popcount(group.bits & (bit - 1));
}

uint32_t walk_object_at(const struct walk *walk, uint64_t address)
{
	const struct graph_segment *segment = walk_segment_at(walk, address);
	return segment ? object_in(segment, walk->starts[segment - walk->model.graph.segments], address)
		       : NO_OBJECT;
}

struct edge_share {
	const struct walk *walk;
	size_t first, end;
};

static void *resolve_share(void *argument)
{
	const struct edge_share *share = argument;
	const struct walk *walk = share->walk;
	const struct graph_segment *segments = walk->model.graph.segments, *near = segments;
	uint32_t *edges = walk->model.graph.edges;
	for (size_t i = share->first; i < share->end; i++) {
		uint64_t address = (uint64_t)walk->edge_high_bits[i] << 32 | edges[i];
		const struct graph_segment *segment =
			address - near->start < near->size_bytes ? near : walk_segment_at(walk, address);
		edges[i] =
			segment ? object_in(segment, walk->starts[segment - segments], address) : NO_OBJECT;
		near = segment ?: near;
	}
	return NULL;
}

void walk_resolve_edges(struct walk *walk)
{
	size_t count = walk->model.graph.edge_count;
	struct edge_share low = { walk, 0, count / 2 }, high = { walk, count / 2, count };
	run_in_parallel(resolve_share, &low, &high);
}
