#include "analysis/call_stack.h"

#include "analysis/owners.h"
#include "base/text.h"

#include <string.h>

/* The import generator's inner function, which has the name of its wrapper before this. */
#define GENERATED_IMPORT ".__PInvoke"
/* More missing frames in a row are more likely another way to the same place. */
enum { MAX_INLINED_RUN = 3 };

struct error *call_stack_of(const struct managed_threads *all, const struct managed_thread *thread,
			    struct arena *arena, struct call_stack *ret)
{
	*ret = (struct call_stack){ arena_new(arena, const char *, thread->frame_count + 1),
				    .is_known = thread->has_stack };
	TRY_ALLOC(ret->methods);
	bool follows_import = false;
	for (size_t i = 0; i < thread->frame_count; i++) {
		const char *method = all->methods[thread->frames[i]];
		if (strstr(method, "IL_STUB"))
			continue;
		bool is_wrapper = follows_import && text_equal(method, ret->methods[ret->count - 1]);
		follows_import = text_ends_with(method, GENERATED_IMPORT);
		if (follows_import)
			TRY_ALLOC(method = arena_strndup(arena, method,
							 strlen(method) - strlen(GENERATED_IMPORT)));
		if (!is_wrapper)
			ret->methods[ret->count++] = method;
		if (!ret->own_method && !is_framework_name(method))
			ret->own_method = method;
	}
	return NULL;
}

bool call_stack_is_inlined_form(const struct call_stack *stack, const struct call_stack *full)
{
	if (!stack->count || stack->count >= full->count ||
	    !text_equal(stack->methods[0], full->methods[0]) ||
	    !text_equal(stack->own_method ?: "", full->own_method ?: ""))
		return false;
	size_t found = 1, missing = 0;
	for (size_t i = 1; i < full->count && missing <= MAX_INLINED_RUN; i++) {
		/* The outermost method has no caller to be inlined into, so it pairs only with the outermost.
		 */
		bool pairs = found < stack->count && (found + 1 == stack->count) == (i + 1 == full->count) &&
			     text_equal(stack->methods[found], full->methods[i]);
		found += pairs;
		missing = pairs ? 0 : missing + 1;
	}
	return found == stack->count && !missing;
}
