/*
 * Liveness. Kinds of root are taken from the surest to the least sure, and the first to reach an object names
 * its state.
 */
#include "base/cleanup.h"
#include "base/parallel.h"
#include "heap/walk/heap_model.h"

#include <inttypes.h>

enum { REACHED = OBJECT_STATE_MASK | OBJECT_AWAITS_FINALIZER };

/* With fewer objects waiting than this, further threads cost more than they save. */
#define WIDE_FRONT 100000

struct marker {
	struct graph *graph;
	uint8_t state;	   /* being given */
	uint32_t *pending; /* room for every object */
	size_t next, end;
	uint32_t broken; /* an object with an edge to no object, or NO_OBJECT */
};

/* Objects that one thread has found, on their way to `pending`. */
struct batch {
	size_t count;
	uint32_t objects[1024];
};

static void flush(struct marker *marker, struct batch *batch)
{
	size_t place = __atomic_fetch_add(&marker->end, batch->count, __ATOMIC_RELAXED);
	memcpy(marker->pending + place, batch->objects, TAKE(batch->count, 0) * sizeof(*batch->objects));
}

/* Says whether the object is new, and may have edges to follow. Threads that race all store the same state.
 */
static inline bool reach(uint8_t *state, uint8_t mark, bool shared)
{
	uint8_t before = __atomic_load_n(state, __ATOMIC_RELAXED);
	if (before & REACHED)
		return false;
	if (shared && !(before & OBJECT_IS_LEAF))
		return __atomic_exchange_n(state, before | mark, __ATOMIC_RELAXED) == before;
	__atomic_store_n(state, before | mark, __ATOMIC_RELAXED);
	return !(before & OBJECT_IS_LEAF);
}

/* Breadth first: the queue shows which objects come next, so their edges can be fetched ahead. */
static inline __attribute__((always_inline)) void follow_edges(struct marker *marker, struct part part,
							       bool shared)
{
	enum { AHEAD = 12 };
	const struct graph graph = *marker->graph;
	const uint32_t *objects = marker->pending + marker->next;
	const uint8_t mark = marker->state;
	struct batch batch;
	batch.count = 0;
	for (size_t i = part.first; i < part.end; i++) {
		if (i + AHEAD < part.end)
			graph_prefetch_edges(&graph, objects[i + AHEAD]);
		for_each_edge(edge, &graph, objects[i]) {
			uint32_t to = graph.edges[edge];
			__builtin_prefetch(&graph.states[MIN(graph_target_ahead(&graph, edge, 3 * AHEAD),
							     graph.object_count)]);
			if (to == NO_OBJECT)
				__atomic_store_n(&marker->broken, objects[i], __ATOMIC_RELAXED);
			if (to >= EDGE_DROPPED || !reach(&graph.states[to], mark, shared))
				continue;
			batch.objects[batch.count++] = to;
			if (batch.count == ARRAY_SIZE(batch.objects))
				flush(marker, &batch);
		}
	}
	flush(marker, &batch);
}

static void follow_shared_edges(void *marker, struct part part)
{
	follow_edges(marker, part, true);
}

static void mark_from(struct marker *marker, uint32_t root, uint8_t state)
{
	if (!reach(&marker->graph->states[root], state, false))
		return;
	marker->state = state;
	marker->pending[0] = root;
	marker->next = 0;
	marker->end = 1;
	for (size_t width; (width = marker->end - marker->next); marker->next += width) {
		if (width >= WIDE_FRONT)
			run_in_parts(width, follow_shared_edges, marker);
		else
			follow_edges(marker, (struct part){ .end = width }, false);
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
					 model->types.types[graph_type(graph, marker->broken)].name,
					 graph_address(graph, marker->broken));
	}
	return NULL;
}

struct error *heap_model_mark(struct heap_model *model)
{
	struct graph *graph = &model->graph;
	_cleanup_arena_ struct arena scratch = { 0 };
	struct marker marker = { graph, .pending = arena_new(&scratch, uint32_t, graph->object_count),
				 .broken = NO_OBJECT };
	TRY_ALLOC(marker.pending);
	TRY(mark_roots(&marker, model));
	vector_for_each(object, &model->finalizable)
		mark_from(&marker, *object, OBJECT_AWAITS_FINALIZER);
	heap_model_keep_states(model, REACHED | OBJECT_PINNED);
	return NULL;
}
