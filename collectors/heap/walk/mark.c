/*
 * Liveness. Kinds of root are taken from the surest to the least sure, and the first to reach an object names
 * its state.
 */
#include "heap/walk/heap_model.h"

#include <inttypes.h>

/* A flag of `states` while marking: garbage that a finalizer will see. */
enum { OBJECT_AWAITS_FINALIZER = 0x20, REACHED = OBJECT_STATE_MASK | OBJECT_AWAITS_FINALIZER };

struct marker {
	struct graph *graph;
	uint32_t *pending; /* room for every object */
	uint32_t broken;   /* an object with an edge to no object, or NO_OBJECT */
};

/* Breadth first: the queue shows which objects come next, so their edges can be fetched ahead. */
static void mark_from(struct marker *marker, uint32_t root, uint8_t state)
{
	enum { AHEAD = 8 };
	uint8_t *states = marker->graph->states;
	const uint32_t *first_edges = marker->graph->first_edges, *edges = marker->graph->edges;
	uint32_t *next = marker->pending, *last = next;
	if (states[root] & REACHED)
		return;
	states[root] |= state;
	for (*last++ = root; next < last; next++) {
		if (last - next > (ptrdiff_t)2 * AHEAD) {
			__builtin_prefetch(&first_edges[next[(ptrdiff_t)2 * AHEAD]]);
			__builtin_prefetch(&edges[first_edges[next[AHEAD]]]);
		}
		for (uint32_t i = first_edges[*next], end = first_edges[*next + 1]; i < end; i++) {
			uint32_t to = edges[i];
			if (to >= EDGE_DROPPED) {
				marker->broken = to == NO_OBJECT ? *next : marker->broken;
			} else if (!(states[to] & REACHED)) {
				states[to] |= state;
				*last++ = to;
			}
		}
	}
}

static int compare_roots(const void *left, const void *right)
{
	const struct root *a = left, *b = right;
	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	if (a->object != b->object)
		return COMPARE(a->object, b->object);
	if (a->thread != b->thread)
		return COMPARE(a->thread, b->thread);
	return strcmp(a->name ?: "", b->name ?: "");
}

static uint8_t state_for(enum root_kind kind)
{
	return kind == ROOT_STACK	      ? OBJECT_ON_STACK
	       : kind == ROOT_FINALIZER_QUEUE ? OBJECT_FINALIZING
					      : OBJECT_ROOTED;
}

/* Frozen objects are never freed, and compiled code refers to them by address. */
static struct error *add_frozen_roots(struct heap_model *model)
{
	const struct graph *graph = &model->graph;
	for (size_t i = 0; i < graph->segment_count; i++) {
		const struct graph_segment *segment = &graph->segments[i];
		uint32_t end =
			segment->generation == GENERATION_FROZEN ? graph_segment_end(graph, segment) : 0;
		for (uint32_t object = segment->first_object; object < end; object++)
			TRY_ALLOC(vector_push(&model->roots,
					      (struct root){ .object = object, .kind = ROOT_FROZEN }));
	}
	return NULL;
}

static struct error *mark_roots(struct marker *marker, struct heap_model *model)
{
	struct graph *graph = &model->graph;
	TRY(add_frozen_roots(model));
	vector_sort(&model->roots, compare_roots);
	TRY_ALLOC(graph->roots = arena_new(&model->arena, struct root, model->roots.count));
	vector_for_each(root, &model->roots) {
		enum object_state before = graph_state(graph, root->object);
		if ((graph->root_count && !compare_roots(root, &graph->roots[graph->root_count - 1])) ||
		    (root->kind == ROOT_FROZEN && before != OBJECT_GARBAGE) ||
		    (root->kind == ROOT_STACK && before != OBJECT_GARBAGE && before != OBJECT_ON_STACK))
			continue;
		graph->roots[graph->root_count++] = *root;
		if (root->kind == ROOT_PINNED_HANDLE)
			graph->states[root->object] |= OBJECT_PINNED;
		mark_from(marker, root->object, state_for(root->kind));
		/* A stale word on a stack can revive garbage, whose references may point anywhere. */
		if (marker->broken != NO_OBJECT && root->kind != ROOT_STACK)
			return error_new(ERROR_INCONSISTENT,
					 "the heap was inconsistent: the %s at 0x%" PRIx64
					 " refers to no object",
					 model->types.types[graph->types[marker->broken]].name,
					 graph_address(graph, marker->broken));
	}
	return NULL;
}

/* Drops the edges that do not count and the flags of marking. Returns the bytes that await a finalizer. */
static uint64_t tidy(struct graph *graph)
{
	uint32_t *first_edges = graph->first_edges, *edges = graph->edges;
	uint16_t *slots = graph->edge_slots;
	uint8_t *states = graph->states;
	uint64_t awaiting_bytes = 0;
	uint32_t kept = 0;
	for (uint32_t object = 0, count = (uint32_t)graph->object_count; object < count; object++) {
		uint8_t state = states[object];
		uint32_t from = first_edges[object],
			 end = state & OBJECT_STATE_MASK ? first_edges[object + 1] : from;
		first_edges[object] = kept;
		for (; from < end; from++) {
			edges[kept] = edges[from];
			slots[kept] = slots[from];
			kept += edges[from] < EDGE_DROPPED;
		}
		if (state & OBJECT_AWAITS_FINALIZER)
			awaiting_bytes += graph_bytes(graph, object);
		states[object] = state & (OBJECT_STATE_MASK | OBJECT_PINNED);
	}
	first_edges[graph->object_count] = kept;
	graph->edge_count = kept;
	return awaiting_bytes;
}

struct error *heap_model_mark(struct heap_model *model)
{
	struct graph *graph = &model->graph;
	_cleanup_arena_ struct arena scratch = { 0 };
	struct marker marker = { graph, arena_new(&scratch, uint32_t, graph->object_count), NO_OBJECT };
	TRY_ALLOC(marker.pending);
	TRY(mark_roots(&marker, model));
	for (uint32_t object = 0; object < graph->object_count; object++) {
		if (graph->states[object] & OBJECT_WANTS_FINALIZER)
			mark_from(&marker, object, OBJECT_AWAITS_FINALIZER);
	}
	model->heap.garbage_awaiting_finalization_bytes = tidy(graph);
	return NULL;
}
