#include "model/graph_builder.h"

struct error *graph_builder_init(struct graph_builder *builder, struct graph *graph, struct arena *arena,
				 size_t objects, size_t edges)
{
	builder->graph = graph;
	TRY(packer_init(&builder->types, arena, objects));
	TRY(packer_init(&builder->words, arena, objects));
	TRY(packer_init(&builder->offsets, arena, objects));
	TRY(packer_init(&builder->first_edges, arena, objects + 1));
	TRY(packer_init(&builder->edge_slots, arena, edges));
	graph->types = builder->types.packed;
	graph->words = builder->words.packed;
	graph->offsets = builder->offsets.packed;
	graph->first_edges = builder->first_edges.packed;
	graph->edge_slots = builder->edge_slots.packed;
	TRY_ALLOC(graph->states = arena_new(arena, uint8_t, align_up(objects, PACKED_BLOCK)));
	TRY_ALLOC(graph->edges = arena_new(arena, uint32_t, edges));
	return NULL;
}

uint64_t graph_builder_bytes(const struct graph_builder *builder)
{
	return packer_bytes(&builder->types) + packer_bytes(&builder->words) +
	       packer_bytes(&builder->offsets) + packer_bytes(&builder->first_edges) +
	       packer_bytes(&builder->edge_slots) + builder->types.count * sizeof(*builder->graph->states) +
	       builder->edge_slots.count * sizeof(*builder->graph->edges);
}

void graph_builder_finish(struct graph_builder *builder)
{
	packer_add(&builder->first_edges, (uint32_t)builder->edge_slots.count);
	packer_finish(&builder->types);
	packer_finish(&builder->words);
	packer_finish(&builder->offsets);
	packer_finish(&builder->first_edges);
	packer_finish(&builder->edge_slots);
	builder->graph->object_count = builder->types.count;
	builder->graph->first_edge_count = builder->first_edges.count;
	builder->graph->edge_count = builder->edge_slots.count;
}
