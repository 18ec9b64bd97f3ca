/*
 * Waiting async calls, grouped by their logical stack: the method that waits for something other than an
 * async method, then the method that awaits that one, and so on.
 */
#pragma once

#include "analysis/dominators.h"
#include "analysis/heap_view.h"

struct async_frame {
	const char *method;
	uint32_t await; /* at which it waits, from 1 */
};

struct async_group {
	const struct async_frame *frames; /* innermost first */
	size_t frame_count;
	const char *stack;  /* their methods, joined by " < " */
	const char *method; /* the innermost that is the application's own, else the innermost */
	const char *waits_on;
	uint64_t count;
	uint64_t retained_bytes; /* by their state machines. One that several groups share counts for the
				    first */
	uint64_t example;	 /* the box of one of the innermost */
};

struct async_groups {
	struct async_group *groups;
	size_t count;
};

/* The view must have its counts. The result points only into `arena`. */
struct error *async_groups_list(const struct heap_view *view, const struct dominators *dominators,
				struct arena *arena, struct async_groups *ret);
