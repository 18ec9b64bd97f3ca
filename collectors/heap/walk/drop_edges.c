/* Removes the edges of garbage, and those that do not count. The rest move down in place. */
#include "heap/walk/heap_model.h"

struct dropping {
	const struct graph *old;
	struct packed_reader old_slots;
	struct packer first_edges, slots;
};

/* A block of objects. */
struct block {
	const uint8_t *states;
	size_t count;
	uint32_t first_edges[PACKED_BLOCK + 1];
};

static bool keeps_every_edge(const struct graph *graph, const struct block *block)
{
	uint8_t has_garbage = 0;
	uint32_t highest = 0;
	for (size_t i = 0; i < PACKED_BLOCK; i++)
		has_garbage |= !(block->states[i] & OBJECT_STATE_MASK);
	for (size_t edge = block->first_edges[0], end = block->first_edges[block->count];
	     !has_garbage && edge < end; edge++)
		highest = MAX(highest, graph->edges[edge]);
	return block->count == PACKED_BLOCK && !has_garbage && highest < EDGE_DROPPED;
}

/* Most blocks are such, and need no loop for each object. */
static void move_every_edge(struct dropping *dropping, const struct block *block)
{
	struct packer *slots = &dropping->slots;
	uint32_t *edges = dropping->old->edges, *restrict first_edges = packer_next(&dropping->first_edges);
	uint32_t edge = block->first_edges[0], end = block->first_edges[PACKED_BLOCK],
		 distance = edge - (uint32_t)slots->count;
	for (size_t i = 0; i < PACKED_BLOCK; i++)
		first_edges[i] = block->first_edges[i] - distance;
	packer_commit(&dropping->first_edges, PACKED_BLOCK);
	memmove(edges + slots->count, edges + edge, (size_t)(end - edge) * sizeof(*edges));
	for (size_t part; (part = MIN((size_t)(end - edge), packer_room(slots)));
	     packer_commit(slots, part)) {
		uint32_t *out = packer_next(slots);
		for (size_t i = 0; i < part; i++)
			out[i] = packed_read(&dropping->old_slots, edge++);
	}
}

static void move_some_edges(struct dropping *dropping, const struct block *block)
{
	uint32_t *edges = dropping->old->edges;
	for (size_t i = 0; i < block->count; i++) {
		packer_add(&dropping->first_edges, (uint32_t)dropping->slots.count);
		for (uint32_t edge = block->first_edges[i];
		     block->states[i] & OBJECT_STATE_MASK && edge < block->first_edges[i + 1]; edge++) {
			if (edges[edge] >= EDGE_DROPPED)
				continue;
			edges[dropping->slots.count] = edges[edge];
			packer_add(&dropping->slots, packed_read(&dropping->old_slots, edge));
		}
	}
}

struct error *heap_model_drop_edges(struct heap_model *model, struct arena *arena)
{
	struct graph *graph = &model->graph;
	struct dropping dropping = { graph, .old_slots.packed = &graph->edge_slots };
	TRY(packer_init(&dropping.first_edges, arena, graph->first_edge_count));
	TRY(packer_init(&dropping.slots, arena, graph->edge_count));
	for (size_t first = 0; first < graph->object_count; first += PACKED_BLOCK) {
		struct block block;
		block.states = graph->states + first;
		block.count = MIN(graph->object_count - first, (size_t)PACKED_BLOCK);
		packed_get_block(&graph->first_edges, first, block.first_edges);
		block.first_edges[block.count] = graph_first_edge(graph, (uint32_t)(first + block.count));
		if (keeps_every_edge(graph, &block))
			move_every_edge(&dropping, &block);
		else
			move_some_edges(&dropping, &block);
	}
	packer_add(&dropping.first_edges, (uint32_t)dropping.slots.count);
	packer_finish(&dropping.first_edges);
	packer_finish(&dropping.slots);
	graph->first_edges = dropping.first_edges.packed;
	graph->edge_slots = dropping.slots.packed;
	graph->edge_count = dropping.slots.count;
	return NULL;
}
