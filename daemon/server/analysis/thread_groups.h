/* Threads, grouped by their managed call stack. */
#pragma once

#include "analysis/call_stack.h"
#include "model/graph.h"

struct thread_group {
	struct call_stack calls; /* the fullest form that any of them has */
	const char *stack; /* its methods, innermost first, joined by " < "; or what stands in for them */
	const char *
		method; /* the innermost that is the application's own, else the innermost, else as `stack` */
	const char *name; /* of the threads; NULL if they differ in more than their numbers */
	uint64_t count;
	/* What only stacks reach, or UNKNOWN. What several groups reach counts for the one with most threads.
	 */
	uint64_t held_bytes;
	uint64_t example; /* the object on those stacks through which most is reached, or UNKNOWN */
};

/* The most numerous first. `graph` may be NULL. */
struct error *thread_groups_list(const struct managed_threads *threads, const struct graph *graph,
				 struct arena *arena, struct thread_group **ret, size_t *ret_count);
