/* A thread's managed call stack, less what the JIT's choices add to it. */
#pragma once

#include "base/arena.h"
#include "model/managed_threads.h"

struct call_stack {
	const char **methods; /* innermost first, without the stubs of native calls */
	size_t count;
	bool is_known;
	const char *own_method; /* the innermost that is the application's own, or NULL */
};

struct error *call_stack_of(const struct managed_threads *all, const struct managed_thread *thread,
			    struct arena *arena, struct call_stack *ret);

/*
 * Whether `stack` could be `full` with some calls inlined. Both must stand in the same method, and in the
 * same one of the application's own.
 */
bool call_stack_is_inlined_form(const struct call_stack *stack, const struct call_stack *full);
