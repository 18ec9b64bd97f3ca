#include "analysis/thread_groups.h"

#include "analysis/owners.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/intern.h"
#include "base/text.h"
#include "base/unknown.h"
#include "base/util.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void describe_stack(const struct managed_threads *all, const struct managed_thread *thread,
			   struct buffer *out)
{
	if (!thread->frame_count)
		buffer_puts(out, thread->has_stack ? "(no managed code)" : "(stack unknown)");
	for (size_t i = 0; i < thread->frame_count; i++)
		buffer_printf(out, "%s%s", i ? " < " : "", all->methods[thread->frames[i]]);
}

static const char *own_method(const struct managed_threads *all, const struct managed_thread *thread)
{
	for (size_t i = 0; i < thread->frame_count; i++)
		if (!is_framework_name(all->methods[thread->frames[i]]))
			return all->methods[thread->frames[i]];
	/* A library's thread goes by where it began, which inlining does not change. */
	for (size_t i = thread->frame_count; i--;)
		if (!text_starts_with(all->methods[thread->frames[i]], "System."))
			return all->methods[thread->frames[i]];
	return thread->frame_count ? all->methods[thread->frames[0]] : NULL;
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

struct error *thread_groups_list(const struct managed_threads *threads, const struct graph *graph,
				 struct arena *arena, struct thread_group **ret, size_t *ret_count)
{
	_cleanup_intern_ struct intern stacks = { 0 };
	_cleanup_map_ struct map by_tid = { 0 };
	struct thread_group *groups = *ret = arena_new(arena, struct thread_group, threads->thread_count);
	TRY_ALLOC(groups);
	for (const struct managed_thread *thread = threads->threads;
	     thread < threads->threads + threads->thread_count; thread++) {
		_cleanup_buffer_ struct buffer stack = { 0 };
		const char *name = without_numbers(thread->name, arena);
		uint32_t index;
		describe_stack(threads, thread, &stack);
		TRY(buffer_check(&stack) ?: intern_add(&stacks, stack.data, stack.size, &index));
		TRY_ALLOC(name && map_put(&by_tid, thread->tid, index));
		struct thread_group *group = &groups[index];
		if (!group->count) {
			*group = (struct thread_group){ thread,
							threads->methods,
							arena_strdup(arena, stack.data),
							.name = thread->name,
							.held_bytes = graph ? 0 : UNKNOWN,
							.example = UNKNOWN };
			TRY_ALLOC(group->method = own_method(threads, thread) ?: group->stack);
		} else if (group->name && !text_equal(group->name, thread->name)) {
			group->name = text_equal(name, without_numbers(group->name, arena)) ? name : NULL;
		}
		group->count++;
	}
	*ret_count = stacks.keys.count;
	TRY(graph ? weigh_stacks(graph, &by_tid, groups) : NULL);
	qsort(groups, *ret_count, sizeof(*groups), more_threads_first);
	return NULL;
}
