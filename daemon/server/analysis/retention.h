/* Sums the dominator tree up by type. */
#pragma once

#include "analysis/dominators.h"
#include "model/retention.h"

/* The tree keeps its largest nodes, to this depth; the rest of each parent's children become one node. */
enum { RETENTION_MAX_NODES = 20000, RETENTION_MAX_DEPTH = 64 };

/* Computes the dominators too, in the same walk. Both results point only into `arena`. */
struct error *retention_compute(const struct graph *graph, const struct types *types, struct arena *arena,
				struct dominators *ret_dominators, struct retention *ret);

/* Each object's group, below `count`, by one of the two arrays. */
struct object_groups {
	const uint32_t *of_object, *of_type;
	size_t count;
};

/* Adds to each group's total what its objects retain, counting nothing twice. */
struct error *retention_total_groups(const struct graph *graph, const struct dominators *tree,
				     struct object_groups groups, uint64_t *totals);

#define NO_NODE UINT32_MAX

/* The node of `other` that has the same names all the way up as this node of `tree`, or NO_NODE. */
uint32_t retention_counterpart(const struct retention *tree, uint32_t node, const struct retention *other);
/* Whether a node that `other` has no counterpart for may lie in one of its RETENTION_REST nodes. */
bool retention_may_hide(const struct retention *tree, uint32_t node, const struct retention *other);
