/* Fills a graph's columns, in order: an object, then its edges, then the next object. */
#pragma once

#include "model/graph.h"

struct graph_builder {
	struct graph *graph;
	struct packer types, words, offsets, first_edges, edge_slots;
};

/* Room for so many, and for whole blocks of states. Only the part that gets used costs memory. */
struct error *graph_builder_init(struct graph_builder *builder, struct graph *graph, struct arena *arena,
				 size_t objects, size_t edges);

/* Gives its id. It can be read once PACKED_BLOCK more have been added. */
static inline uint32_t graph_add_object(struct graph_builder *builder, uint32_t type, uint32_t words,
					uint32_t offset, uint8_t state)
{
	uint32_t object = (uint32_t)builder->types.count;
	builder->graph->states[object] = state;
	packer_add(&builder->types, type);
	packer_add(&builder->words, words);
	packer_add(&builder->offsets, offset);
	packer_add(&builder->first_edges, (uint32_t)builder->edge_slots.count);
	return object;
}

/* From the object that was added last. Gives its number. */
static inline size_t graph_add_edge(struct graph_builder *builder, uint32_t target, uint16_t slot)
{
	size_t edge = builder->edge_slots.count;
	builder->graph->edges[edge] = target;
	packer_add(&builder->edge_slots, slot);
	return edge;
}

/* The memory that the columns take so far. */
uint64_t graph_builder_bytes(const struct graph_builder *builder);

/* Sets the graph's counts, and makes all of it readable. */
void graph_builder_finish(struct graph_builder *builder);
