/* What keeps what alive, in totals. It is worked out from the graph after a capture, and outlives it. */
#pragma once

#include "model/graph.h"

/* These numbers are stored. */
enum retention_kind {
	RETENTION_HEAP, /* the top of the tree */
	RETENTION_ROOT,
	RETENTION_TYPE,
	RETENTION_REST, /* the siblings that are too small or too deep to list */
	RETENTION_KIND_COUNT
};

/*
 * The dominator tree, grouped: the objects of one type whose immediate dominators lie in the parent
 * node. One that an object of its own type dominates, as in a linked list, stays in that one's node.
 */
struct retention_node {
	uint32_t parent; /* a lower index; the first node is its own */
	uint32_t kind;	 /* enum retention_kind */
	const char *name;
	uint32_t type;	  /* for RETENTION_TYPE, else NO_TYPE */
	uint32_t example; /* the object that retains most, or NO_OBJECT */
	uint64_t count, bytes;
	uint64_t retained_bytes; /* `bytes`, and the children's retained bytes */
};

struct retention {
	/*
	 * By type: its live objects, with all that only one of them keeps alive. Nothing counts twice. Of
	 * types with one assembly and name, the first has the figure for them all.
	 */
	uint64_t *type_bytes;
	size_t type_count;
	struct retention_node *nodes;
	size_t node_count;
};

extern const struct section_type retention_section;
