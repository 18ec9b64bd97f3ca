/*
 * Semi-NCA (Georgiadis, "Linear-Time Algorithms for Dominators and Related Problems", 2005), with no
 * recursion, and with arrays for the joins alone.
 *
 * The depth-first search passes every object, but gives a position only to the top and the joins. Each other
 * vertex belongs to the nearest of those above it, its head. A join's semidominator and dominators may be any
 * vertices, but all lie on the search's way down to it, so their depths order them. An edge to a join that
 * has been found before bounds its semidominator at once, by the vertex at which the two ways part. Only if
 * the edge comes from a later head is it stored, since the joins on the way to that head may lower the bound.
 *
 * The last step climbs by jump pointers, because a long list whose items are also in a table would make the
 * plain climb quadratic.
 */
#include "analysis/dominator_tree.h"

#include "base/cleanup.h"
#include "base/parallel.h"
#include "base/units.h"
#include "base/vector.h"

enum { TOP = 1, PREFETCHED_EDGES = 4, NEAR_AHEAD = 16, FAR_AHEAD = 48, NOTE_BATCH = 64 };

/* A vertex on the way down to a join: its depth in the high half, and itself in the low. */
typedef uint64_t ancestor;

/* An edge from a later head. Those into one position form a list. */
struct late_edge {
	uint32_t from, next;
};

/* A vertex on the search's way. */
struct frame {
	uint32_t vertex, head;
	uint32_t last_position; /* that had been given once it was entered */
	struct edge_range rest;
};

struct work {
	const struct graph *graph;
	struct ranked_set joins;
	uint32_t *positions; /* by rank; 0 until it is found */
	uint32_t end;	     /* one past the last position */
	/* By position: */
	struct head {
		ancestor bound; /* its semidominator, and in the end its immediate dominator */
		uint32_t depth;
		uint32_t first_late; /* in the last step, its jump pointer */
	} * heads;
	uint32_t *
		parents; /* the head of its parent in the search, and in the end of its immediate dominator */
	uint32_t *least, *links;

	/* Edges wait here until what they change has come into the cache. */
	struct note {
		ancestor parting;
		uint32_t from, to;
	} notes[NOTE_BATCH];
	size_t note_count;

	const struct arena *arena;
	size_t spare_bytes; /* under its limit, for these lists */
	VECTOR(struct frame) way;
	VECTOR(struct late_edge) late; /* from 1 */
	VECTOR(uint32_t) climb;
};

static void work_deinit(struct work *work)
{
	vector_deinit(&work->way);
	vector_deinit(&work->late);
	vector_deinit(&work->climb);
}

struct error *dominators_too_large(const struct arena *arena)
{
	return error_new(ERROR_BUSY,
			 "finding this snapshot's retained sizes takes over %s, and heapwatch uses at most "
			 "half of the memory that is free: "
			 "try again later, or export it and import it on another machine",
			 units_size(arena->limit).text);
}

/* Until they are counted, `members_before` has the bits of the objects that have had a referrer. */
static inline void add_referrer(const struct ranked_set *joins, uint32_t object)
{
	struct ranked_word *word = &joins->words[object / 32];
	word->bits |= word->members_before & UINT32_C(1) << object % 32;
	word->members_before |= UINT32_C(1) << object % 32;
}

static uint32_t find_joins(const struct graph *graph, struct ranked_set joins)
{
	for (size_t i = 0; i < graph->root_count; i++)
		add_referrer(&joins, graph->roots[i].object);
	for (uint32_t edge = 0, end = (uint32_t)graph->edge_count; edge < end; edge++) {
		ranked_set_prefetch(&joins, graph_target_ahead(graph, edge, FAR_AHEAD));
		add_referrer(&joins, graph_edge_target(graph, edge));
	}
	return ranked_set_count(&joins);
}

static inline ancestor ancestor_at(const struct work *work, size_t depth)
{
	return (uint64_t)depth << 32 | work->way.items[depth].vertex;
}

static inline bool is_far(uint32_t object, uint32_t target)
{
	return target - object + PACKED_BLOCK >= 2 * PACKED_BLOCK;
}

/*
 * Asks for what the next levels will touch, since the search jumps all over the heap. An object's
 * children tend to follow it, so the edges just past its own are likely to be theirs.
 */
static inline void prefetch_beyond(const struct work *work, uint32_t object, uint32_t edge)
{
	const struct graph *graph = work->graph;
	for (size_t end = MIN(graph->edge_count, edge + (size_t)PREFETCHED_EDGES); edge < end; edge++) {
		uint32_t target = graph_edge_target(graph, edge);
		if (is_far(object, target)) {
			ranked_set_prefetch(&work->joins, target);
			graph_prefetch_edges(graph, target);
		}
	}
}

/* As a long array is passed, the same for the edges that follow those of its items. */
static inline void prefetch_for_item(const struct work *work, uint32_t item)
{
	const struct graph *graph = work->graph;
	uint32_t first = graph_first_edge(graph, item);
	for (uint32_t edge = first; edge < first + PREFETCHED_EDGES && edge < graph->edge_count; edge++) {
		uint32_t soon = graph_target_ahead(graph, edge, NEAR_AHEAD),
			 later = graph_target_ahead(graph, edge, FAR_AHEAD);
		ranked_set_prefetch(&work->joins, later);
		if (is_far(item, soon)) {
			graph_prefetch_edges(graph, soon);
			__builtin_prefetch(&work->positions[ranked_set_rank(&work->joins, soon)]);
		}
	}
}

static inline bool enter(struct work *work, uint32_t object, uint32_t head)
{
	struct edge_range edges = graph_edges(work->graph, object);
	if (edges.first == edges.end)
		return true;
	if (is_far(vector_last(&work->way)->vertex, object))
		prefetch_beyond(work, object, edges.first);
	return vector_push(&work->way, (struct frame){ object, head, work->end - 1, edges });
}

static bool apply_notes(struct work *work)
{
	for (const struct note *note = work->notes; note < work->notes + work->note_count; note++) {
		struct head *head = &work->heads[note->to];
		head->bound = MIN(head->bound, note->parting);
		if (note->from > note->to &&
		    !vector_push(&work->late,
				 (struct late_edge){ note->from,
						     TAKE(head->first_late, (uint32_t)work->late.count) }))
			return false;
	}
	work->note_count = 0;
	return true;
}

/* An edge from the end of the way, to a join that has been found before. */
static inline bool note_edge(struct work *work, uint32_t to)
{
	const struct frame *way = work->way.items;
	size_t parting = 0;
	__builtin_prefetch(&work->heads[to]);
	/* If the join is on the way itself, this finds its parent. */
	for (size_t count = work->way.count; count > 1; count -= count / 2)
		parting += way[parting + count / 2].last_position < to ? count / 2 : 0;
	work->notes[work->note_count++] =
		(struct note){ ancestor_at(work, parting), vector_last(&work->way)->head, to };
	return work->note_count < NOTE_BATCH || apply_notes(work);
}

static inline bool follow(struct work *work, uint32_t object, bool uncertain)
{
	uint32_t head = vector_last(&work->way)->head;
	if (!ranked_set_has(&work->joins, object))
		return enter(work, object, head);
	if (uncertain && graph_state(work->graph, object) != OBJECT_ON_STACK)
		return true;
	uint32_t *position = &work->positions[ranked_set_rank(&work->joins, object)];
	if (*position)
		return note_edge(work, *position);
	*position = work->end++;
	work->heads[*position] =
		(struct head){ ancestor_at(work, work->way.count - 1), (uint32_t)work->way.count, 0 };
	work->parents[*position] = head;
	return enter(work, object, *position);
}

static struct error *search(struct work *work)
{
	const struct graph *graph = work->graph;
	TRY_ALLOC(vector_push(&work->late, (struct late_edge){ 0 }) &&
		  vector_push(&work->way, (struct frame){ top_vertex(graph), .head = TOP }));
	for (size_t i = 0; i < graph->root_count; i++) {
		bool uncertain = graph->roots[i].kind == ROOT_STACK;
		struct frame root = { (uint32_t)(graph->object_count + i), TOP,
				      .last_position = work->end - 1 };
		TRY_ALLOC(vector_push(&work->way, root) && follow(work, graph->roots[i].object, uncertain));
		while (work->way.count > 1) {
			struct edge_range *rest = &vector_last(&work->way)->rest;
			if (work->way.count * sizeof(struct frame) +
				    work->late.count * sizeof(struct late_edge) >
			    work->spare_bytes)
				return dominators_too_large(work->arena);
			if (rest->end - rest->first > NEAR_AHEAD)
				prefetch_for_item(work, graph_edge_target(graph, rest->first));
			if (rest->first == rest->end)
				work->way.count--;
			else
				TRY_ALLOC(follow(work, graph_edge_target(graph, rest->first++), uncertain));
		}
	}
	vector_deinit(&work->way);
	TRY_ALLOC(apply_notes(work));
	return NULL;
}

/* Finds the join with the least semidominator on the way up from `start` while positions stay above
 * `current`. Shortens the way. */
static inline bool compress_way(struct work *work, uint32_t start, uint32_t current)
{
	uint32_t *least = work->least, *links = work->links;
	for (uint32_t at = start; links[at] > current; at = links[at]) {
		if (!vector_push(&work->climb, at))
			return false;
	}
	while (work->climb.count) {
		uint32_t at = work->climb.items[--work->climb.count], above = links[at];
		if (work->heads[least[above]].bound < work->heads[least[at]].bound)
			least[at] = least[above];
		links[at] = links[above];
	}
	return true;
}

static struct error *find_semidominators(struct work *work)
{
	for (uint32_t at = work->end - 1; at > TOP; at--) {
		struct head *head = &work->heads[at];
		for (uint32_t edge = head->first_late; edge && head->bound >> 32;
		     edge = work->late.items[edge].next) {
			uint32_t from = work->late.items[edge].from;
			TRY_ALLOC(compress_way(work, from, at));
			head->bound = MIN(head->bound, work->heads[work->least[from]].bound);
		}
		work->least[at] = at;
		work->links[at] = work->parents[at];
	}
	vector_deinit(&work->late);
	return NULL;
}

/* The immediate dominator is the nearest dominator of the parent that is not past the semidominator. */
static void find_immediate_dominators(struct work *work)
{
	struct head *heads = work->heads;
	uint32_t *parents = work->parents, *levels = work->links;
	heads[TOP].first_late = TOP;
	for (uint32_t at = TOP + 1; at < work->end; at++) {
		uint32_t above = parents[at], depth = (uint32_t)(heads[at].bound >> 32);
		for (; heads[above].depth > depth; above = parents[above]) {
			while (heads[heads[above].first_late].depth > depth)
				above = heads[above].first_late;
			heads[at].bound = MIN(heads[at].bound, heads[above].bound);
		}
		parents[at] = above;
		levels[at] = levels[above] + 1;
		/* Skew-binary jumps reach any ancestor in a logarithmic number of steps. */
		uint32_t jump = heads[above].first_late, further = heads[jump].first_late;
		heads[at].first_late =
			levels[above] - levels[jump] == levels[jump] - levels[further] ? further : above;
	}
}

static void name_holders(void *context, struct part part)
{
	const struct work *work = context;
	for (uint32_t *position = work->positions + part.first; position < work->positions + part.end;
	     position++)
		*position = *position ? (uint32_t)work->heads[*position].bound : NO_VERTEX;
}

static struct error *find_holders(const struct graph *graph, const struct dominator_tree *tree, size_t count,
				  const struct arena *arena)
{
	size_t spare_bytes =
		subtract_or_zero(arena->limit ?: SIZE_MAX,
				 arena->bytes + count * (sizeof(struct head) + 3 * sizeof(uint32_t)));
	if (!spare_bytes)
		return dominators_too_large(arena);
	_cleanup_arena_ struct arena scratch = { 0 };
	_cleanup_(work_deinit) struct work work = {
		.graph = graph,
		.joins = tree->joins,
		.positions = tree->holders,
		.end = TOP + 1,
		.arena = arena,
		.spare_bytes = spare_bytes,
		.heads = arena_new(&scratch, struct head, count + TOP + 1),
		.parents = arena_new(&scratch, uint32_t, count + TOP + 1),
		.least = arena_new(&scratch, uint32_t, count + TOP + 1),
		.links = arena_new(&scratch, uint32_t, count + TOP + 1),
	};
	TRY_ALLOC(work.heads && work.parents && work.least && work.links);
	TRY(search(&work) ?: find_semidominators(&work));
	find_immediate_dominators(&work);
	run_in_parts(count, name_holders, &work);
	return NULL;
}

/* Each holder's joins come in address order. */
static struct error *list_held(const struct graph *graph, struct dominator_tree *tree, size_t count,
			       struct arena *arena)
{
	TRY_ALLOC(ranked_set_init(&tree->holding, arena, top_vertex(graph) + (size_t)1));
	for (size_t i = 0; i < count; i++) {
		if (tree->holders[i] != NO_VERTEX)
			ranked_set_add(&tree->holding, tree->holders[i]);
	}
	size_t holder_count = ranked_set_count(&tree->holding);
	uint32_t *first = tree->first_held = arena_new(arena, uint32_t, holder_count + 2);
	TRY_ALLOC(first && (tree->held = arena_new(arena, uint32_t, count)));
	for (size_t i = 0; i < count; i++) {
		if (tree->holders[i] != NO_VERTEX)
			first[ranked_set_rank(&tree->holding, tree->holders[i]) + 2]++;
	}
	for (size_t i = 2; i < holder_count + 2; i++)
		first[i] += first[i - 1];
	const uint32_t *holder = tree->holders;
	for (size_t i = 0; i < tree->joins.word_count; i++) {
		for (uint32_t bits = tree->joins.words[i].bits; bits; bits &= bits - 1, holder++) {
			if (*holder != NO_VERTEX)
				tree->held[first[ranked_set_rank(&tree->holding, *holder) + 1]++] =
					(uint32_t)(32 * i + __builtin_ctz(bits));
		}
	}
	return NULL;
}

struct error *dominator_tree_compute(const struct graph *graph, struct arena *arena,
				     struct dominator_tree *ret)
{
	if (graph->object_count + graph->root_count + TOP + 1 >= UINT32_MAX ||
	    graph->edge_count + graph->root_count >= UINT32_MAX)
		return error_new(ERROR_LIMIT, "the heap has over four billion objects or references");
	TRY_ALLOC(ranked_set_init(&ret->joins, arena, graph->object_count));
	size_t count = find_joins(graph, ret->joins);
	TRY_ALLOC(ret->holders = arena_new(arena, uint32_t, count + 1));
	TRY(find_holders(graph, ret, count, arena));
	return list_held(graph, ret, count, arena);
}
