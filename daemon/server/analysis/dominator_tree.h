/*
 * The dominator tree of the live objects: one vertex dominates another if every path from the top to
 * the other leads through it. The roots are vertices too, so a static field retains its object only
 * if nothing else reaches that. What only a stack word reaches may be stale, so its references never
 * take an object away from a certain holder.
 *
 * A vertex is an object, object_count + the index of a root, or the top. Most objects have one referrer,
 * which is then their immediate dominator, so the tree stores only the others: the joins.
 */
#pragma once

#include "analysis/ranked_set.h"
#include "model/graph.h"

#define NO_VERTEX UINT32_MAX

struct dominator_tree {
	struct ranked_set joins;
	uint32_t *holders; /* by a join's rank, its immediate dominator; NO_VERTEX if no root reaches it */
	/* The same the other way: the holder of rank i has the joins from held[first_held[i]] up to the
	 * next's. */
	struct ranked_set holding;
	uint32_t *first_held, *held;
};

static inline uint32_t top_vertex(const struct graph *graph)
{
	return (uint32_t)(graph->object_count + graph->root_count);
}

/* ERROR_BUSY if its scratch memory and its result together would pass the arena's limit. */
struct error *dominator_tree_compute(const struct graph *graph, struct arena *arena,
				     struct dominator_tree *ret);

/* That error. */
struct error *dominators_too_large(const struct arena *arena);
