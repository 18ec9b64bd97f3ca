#include "analysis/roots.h"

void root_describe(const struct root *root, struct buffer *out)
{
	static const struct {
		const char *named, *unnamed;
	} words[ROOT_KIND_COUNT] = {
		[ROOT_STATIC] = { "static", "static storage" },
		[ROOT_THREAD_STATIC] = { "thread static", "thread-static storage" },
		[ROOT_STRONG_HANDLE] = { "strong handle", "strong handle" },
		[ROOT_PINNED_HANDLE] = { "pinned handle", "pinned handle" },
		[ROOT_FINALIZER_QUEUE] = { "finalizer queue", "finalizer queue" },
		[ROOT_STACK] = { "stack of thread", "stack of a thread" },
	};
	if (root->name)
		buffer_printf(out, "%s %s", words[root->kind].named, root->name);
	else
		buffer_puts(out, words[root->kind].unnamed);
}

const char *slot_describe(const struct type *type, uint32_t slot)
{
	if (slot == SLOT_DEPENDENT_HANDLE)
		return "(dependent handle)";
	if (slot == SLOT_LOADER_ALLOCATOR)
		return "(collectible type)";
	return type_field_name(type, slot);
}
