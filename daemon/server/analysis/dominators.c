#include "analysis/dominators.h"

#include "base/cleanup.h"
#include "base/vector.h"

enum { PREFETCH_AHEAD = 8 };

struct frame {
	struct visit visit;
	struct edge_range edges, held; /* what is left of each */
};

struct walk {
	struct graph graph;
	struct dominator_tree tree;
	struct dominator_visitor *visitor;
	/* Only while sizes are being found: */
	struct dominators *sizes;
	struct arena *arena;
	uint64_t half_bytes;
};

static inline struct edge_range held_by(const struct dominator_tree *tree, uint32_t vertex)
{
	if (!ranked_set_has(&tree->holding, vertex))
		return (struct edge_range){ 0 };
	const uint32_t *first = &tree->first_held[ranked_set_rank(&tree->holding, vertex)];
	return (struct edge_range){ first[0], first[1] };
}

/* The next vertex whose immediate dominator this is, or NO_VERTEX. A root's one edge is its index. */
static inline uint32_t next_child(const struct walk *walk, struct frame *frame)
{
	const struct graph *graph = &walk->graph;
	while (frame->edges.first < frame->edges.end) {
		uint32_t edge = frame->edges.first++;
		if (frame->visit.vertex == top_vertex(graph))
			return (uint32_t)graph->object_count + edge;
		uint32_t object = frame->visit.vertex < graph->object_count ? graph_edge_target(graph, edge)
									    : graph->roots[edge].object;
		if (frame->visit.vertex < graph->object_count)
			ranked_set_prefetch(&walk->tree.joins,
					    graph_target_ahead(graph, edge, 4 * PREFETCH_AHEAD));
		if (frame->edges.end - edge > PREFETCH_AHEAD)
			graph_prefetch_edges(graph, graph_edge_target(graph, edge + PREFETCH_AHEAD));
		if (!ranked_set_has(&walk->tree.joins, object))
			return object;
	}
	return frame->held.first < frame->held.end ? walk->tree.held[frame->held.first++] : NO_VERTEX;
}

static inline struct error *enter(const struct walk *walk, const struct frame *parent, uint32_t vertex,
				  struct frame *ret)
{
	const struct graph *graph = &walk->graph;
	uint32_t root = vertex - (uint32_t)graph->object_count;
	bool is_object = vertex < graph->object_count;
	ret->visit = parent->visit;
	ret->visit.vertex = vertex;
	ret->visit.bytes = is_object ? graph_bytes(graph, vertex) : 0;
	ret->edges = is_object ? graph_edges(graph, vertex) : (struct edge_range){ root, root + 1 };
	ret->held = held_by(&walk->tree, vertex);
	return walk->visitor ? walk->visitor->enter(walk->visitor, &ret->visit) : NULL;
}

static inline bool leave(const struct walk *walk, const struct visit *visit)
{
	if (walk->visitor)
		walk->visitor->leave(walk->visitor, visit);
	if (!walk->sizes || visit->vertex >= walk->graph.object_count)
		return true;
	if (visit->bytes > walk->half_bytes && walk->sizes->deepest_dominant == NO_OBJECT)
		walk->sizes->deepest_dominant = visit->vertex;
	return small_numbers_set(&walk->sizes->retained_words, walk->arena, visit->vertex, visit->bytes / 8);
}

static struct error *check_room(const struct walk *walk, size_t bytes)
{
	const struct arena *arena = walk->arena;
	return arena && arena->limit && arena->bytes + bytes > arena->limit ? dominators_too_large(arena)
									    : NULL;
}

static struct error *run(const struct walk *walk)
{
	_cleanup_vector_ VECTOR(struct frame) way = { 0 };
	uint32_t top = top_vertex(&walk->graph);
	TRY_ALLOC(vector_push(&way, (struct frame){ { .vertex = top },
						    { 0, (uint32_t)walk->graph.root_count },
						    held_by(&walk->tree, top) }));
	for (;;) {
		if (way.count == way.capacity)
			TRY(check_room(walk, 2 * way.count * sizeof(struct frame)));
		TRY_ALLOC(vector_reserve(&way, way.count + 1));
		struct frame *frame = vector_last(&way);
		uint32_t child = next_child(walk, frame);
		if (child != NO_VERTEX) {
			TRY(enter(walk, frame, child, frame + 1));
			way.count++;
		} else if (--way.count) {
			TRY_ALLOC(leave(walk, &frame->visit));
			frame[-1].visit.bytes += frame->visit.bytes;
		} else {
			return NULL;
		}
	}
}

static uint64_t sum_live_bytes(const struct graph *graph)
{
	uint64_t bytes = 0;
	uint32_t words[PACKED_BLOCK];
	for (uint32_t first = 0; first < graph->object_count; first += PACKED_BLOCK) {
		packed_get_block(&graph->words, first, words);
		for (uint32_t i = 0, end = (uint32_t)MIN(graph->object_count - first, (size_t)PACKED_BLOCK);
		     i < end; i++)
			bytes += graph_is_live(graph, first + i) ? 8 * (uint64_t)words[i] : 0;
	}
	return bytes;
}

struct error *dominators_compute(const struct graph *graph, struct dominator_visitor *visitor,
				 struct arena *arena, struct dominators *ret)
{
	*ret = (struct dominators){ .live_bytes = sum_live_bytes(graph), .deepest_dominant = NO_OBJECT };
	TRY(dominator_tree_compute(graph, arena, &ret->tree));
	TRY_ALLOC(small_numbers_init(&ret->retained_words, arena, graph->object_count));
	return run(&(struct walk){ *graph, ret->tree, visitor, ret, arena, ret->live_bytes / 2 });
}

struct error *dominators_walk(const struct graph *graph, const struct dominators *dominators,
			      struct dominator_visitor *visitor)
{
	return run(&(struct walk){ *graph, dominators->tree, .visitor = visitor });
}
