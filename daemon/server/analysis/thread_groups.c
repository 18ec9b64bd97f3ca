#include "analysis/thread_groups.h"

#include "analysis/heap_view.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/intern.h"
#include "base/text.h"
#include "base/unknown.h"
#include "base/util.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void describe_stack(const struct call_stack *calls, struct buffer *out)
{
	if (!calls->count)
		buffer_puts(out, calls->is_known ? "(no managed code)" : "(stack unknown)");
	for (size_t i = 0; i < calls->count; i++)
		buffer_printf(out, "%s%s", i ? " < " : "", calls->methods[i]);
}

static const char *telling_method(const struct call_stack *calls)
{
	if (calls->own_method)
		return calls->own_method;
	/* A library's thread goes by where it began, which inlining does not change. */
	for (size_t i = calls->count; i--;)
		if (!text_starts_with(calls->methods[i], "System."))
			return calls->methods[i];
	return calls->count ? calls->methods[0] : NULL;
}

static const char *without_numbers(const char *name, struct arena *arena)
{
	char *copy = arena_strdup(arena, name ?: ""), *out = copy;
	for (const char *at = copy; at && *at; at++)
		if (!isdigit((unsigned char)at[0]) || !isdigit((unsigned char)at[1]))
			*out++ = isdigit((unsigned char)*at) ? '#' : *at;
	if (out)
		*out = 0;
	return copy;
}

/* Breadth first through objects that only stacks reach, each of them once. */
static uint64_t reach_from(const struct graph *graph, uint32_t root, bool *seen, uint32_t *queue)
{
	uint64_t bytes = 0;
	size_t length = !seen[root];
	queue[0] = root;
	seen[root] = true;
	for (size_t next = 0; next < length; next++) {
		bytes += graph_bytes(graph, queue[next]);
		for_each_edge(edge, graph, queue[next]) {
			uint32_t to = graph_edge_target(graph, edge);
			if (graph_state(graph, to) == OBJECT_ON_STACK && !TAKE(seen[to], true))
				queue[length++] = to;
		}
	}
	return bytes;
}

struct held {
	struct thread_group *group;
	uint32_t object;
};

static int larger_group_first(const void *first, const void *second)
{
	const struct held *a = first, *b = second;
	return COMPARE(b->group->count, a->group->count) ?: COMPARE(a->group, b->group) ?: COMPARE(a->object, b->object);
}

static struct error *weigh_stacks(const struct graph *graph, const struct map *by_tid,
				  struct thread_group *groups)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	_cleanup_vector_ VECTOR(struct held) roots = { 0 };
	bool *seen = arena_new(&scratch, bool, graph->object_count);
	uint32_t *queue = arena_new(&scratch, uint32_t, graph->object_count + 1);
	TRY_ALLOC(seen && queue);
	for (const struct root *root = graph->roots; root < graph->roots + graph->root_count; root++) {
		const uint64_t *index = root->kind == ROOT_STACK ? map_find(by_tid, root->thread) : NULL;
		TRY_ALLOC(!index || vector_push(&roots, (struct held){ &groups[*index], root->object }));
	}
	vector_sort(&roots, larger_group_first);
	uint64_t most = 0;
	vector_for_each(root, &roots) {
		uint64_t bytes = reach_from(graph, root->object, seen, queue);
		if (!root->group->held_bytes || bytes > most) {
			most = bytes;
			root->group->example = root->object;
		}
		root->group->held_bytes += bytes;
	}
	return NULL;
}

static int more_threads_first(const void *a, const void *b)
{
	return COMPARE(((const struct thread_group *)b)->count, ((const struct thread_group *)a)->count);
}

struct member {
	const struct managed_thread *thread;
	struct call_stack calls;
};

static int deeper_first(const void *first, const void *second)
{
	const struct member *a = first, *b = second;
	return COMPARE(b->calls.count, a->calls.count) ?: COMPARE(a->thread, b->thread);
}

/* The index of the one group whose stack this is an inlined form of; else `count`. */
static size_t fuller_group(const struct thread_group *groups, size_t count, const struct call_stack *calls)
{
	size_t found = count;
	for (size_t i = 0; i < count; i++) {
		if (!call_stack_is_inlined_form(calls, &groups[i].calls))
			continue;
		if (found < count)
			return count;
		found = i;
	}
	return found;
}

static struct error *add_thread(struct thread_group *group, const struct managed_thread *thread,
				struct arena *arena)
{
	if (!group->count++) {
		group->name = thread->name;
	} else if (group->name && !text_equal(group->name, thread->name)) {
		const char *name = without_numbers(thread->name, arena),
			   *others = without_numbers(group->name, arena);
		TRY_ALLOC(name && others);
		group->name = text_equal(name, others) ? name : NULL;
	}
	return NULL;
}

struct error *thread_groups_list(const struct managed_threads *threads, const struct graph *graph,
				 struct arena *arena, struct thread_group **ret, size_t *ret_count)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	_cleanup_intern_ struct intern stacks = { 0 };
	_cleanup_map_ struct map by_tid = { 0 };
	size_t total = threads->thread_count, count = 0;
	struct thread_group *groups = *ret = arena_new(arena, struct thread_group, total);
	struct member *members = arena_new(&scratch, struct member, total);
	size_t *group_of_stack = arena_new(&scratch, size_t, total);
	TRY_ALLOC(groups && members && group_of_stack);
	for (size_t i = 0; i < total; i++) {
		members[i].thread = &threads->threads[i];
		TRY(call_stack_of(threads, members[i].thread, arena, &members[i].calls));
	}
	qsort(members, total, sizeof(*members), deeper_first);

	for (const struct member *member = members; member < members + total; member++) {
		_cleanup_buffer_ struct buffer stack = { 0 };
		size_t known = stacks.keys.count;
		uint32_t index;
		describe_stack(&member->calls, &stack);
		TRY(buffer_check(&stack) ?: intern_add(&stacks, stack.data, stack.size, &index));
		if (index == known)
			group_of_stack[index] = fuller_group(groups, count, &member->calls);
		struct thread_group *group = &groups[group_of_stack[index]];
		if (group == &groups[count]) {
			groups[count++] =
				(struct thread_group){ member->calls, arena_strdup(arena, stack.data),
						       .held_bytes = graph ? 0 : UNKNOWN,
						       .example = UNKNOWN };
			TRY_ALLOC(group->stack);
			group->method = telling_method(&group->calls) ?: group->stack;
		}
		TRY(add_thread(group, member->thread, arena));
		TRY_ALLOC(map_put(&by_tid, member->thread->tid, group_of_stack[index]));
	}
	*ret_count = count;
	TRY(graph ? weigh_stacks(graph, &by_tid, groups) : NULL);
	qsort(groups, count, sizeof(*groups), more_threads_first);
	return NULL;
}
