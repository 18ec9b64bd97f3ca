/* Each object's retained size: its own, with all that only it keeps alive. And walks down the dominator tree.
 */
#pragma once

#include "analysis/dominator_tree.h"
#include "analysis/small_numbers.h"

struct dominators {
	struct dominator_tree tree;
	struct small_numbers retained_words; /* by object */
	uint64_t live_bytes;
	/* The objects that retain over half of those form a chain. This is its last, or NO_OBJECT. */
	uint32_t deepest_dominant;
};

/* A vertex other than the top, during a walk. */
struct visit {
	uint32_t vertex;
	uint32_t tags[2]; /* the visitor's own. They begin as the immediate dominator's, and as 0 under the
			     top */
	uint64_t bytes;	  /* its own when it is entered, and its retained size when it is left */
};

/* Between entering and leaving a vertex, a walk visits all that it dominates. */
struct dominator_visitor {
	struct error *(*enter)(struct dominator_visitor *visitor, struct visit *visit);
	void (*leave)(struct dominator_visitor *visitor, const struct visit *visit);
};

/* It makes one walk, which `visitor`, unless that is NULL, shares. */
struct error *dominators_compute(const struct graph *graph, struct dominator_visitor *visitor,
				 struct arena *arena, struct dominators *ret);
struct error *dominators_walk(const struct graph *graph, const struct dominators *dominators,
			      struct dominator_visitor *visitor);

/* 0 for garbage. */
static inline uint64_t dominators_retained(const struct dominators *dominators, uint32_t object)
{
	return 8 * small_numbers_get(&dominators->retained_words, object);
}

/* A live object's immediate dominator, given any of its referrers. It is no object if a root, or several,
 * hold it. */
static inline uint32_t dominators_holder(const struct dominators *dominators, uint32_t object,
					 uint32_t referrer)
{
	const struct dominator_tree *tree = &dominators->tree;
	return ranked_set_has(&tree->joins, object) ? tree->holders[ranked_set_rank(&tree->joins, object)]
						    : referrer;
}
