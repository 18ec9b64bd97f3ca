#include "analysis/async_calls.h"

#include "analysis/owners.h"
#include "analysis/retention.h"
#include "analysis/wait_sources.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/intern.h"
#include "base/text.h"
#include "model/async_method.h"
#include "model/method_name.h"

/* A deeper stack is cut, and a run of tasks such as WhenAll's is followed only so far. */
enum { MAX_FRAMES = 64, MAX_HOPS = 6 };
#define NO_CALL UINT32_MAX

struct call {
	uint32_t box;
	struct async_wait wait;
	uint32_t caller; /* an index, or NO_CALL */
	bool awaits_call;
};

struct survey {
	const struct heap_view *view;
	struct arena *arena;
	VECTOR(struct call) calls;
	struct map awaiters; /* an awaited object -> a call */
	struct map sources;  /* see wait_sources_find() */
	struct intern keys;  /* numbers the groups */
	VECTOR(struct async_group) groups;
	uint32_t *group_numbers; /* by object: a box's group + 1 */
};

static void survey_deinit(struct survey *survey)
{
	vector_deinit(&survey->calls);
	map_deinit(&survey->awaiters);
	map_deinit(&survey->sources);
	intern_deinit(&survey->keys);
	vector_deinit(&survey->groups);
}

static struct error *find_calls(struct survey *survey, const bool *boxes)
{
	const struct heap_view *view = survey->view;
	for (uint32_t object = 0; object < view->graph->object_count; object++) {
		if (!boxes[graph_type(view->graph, object)])
			continue;
		struct call call = { object, async_wait_of(view->graph, view->types, view->counts, object),
				     .caller = NO_CALL };
		if (call.wait.await)
			TRY_ALLOC(map_put(&survey->awaiters, call.wait.awaited, survey->calls.count) &&
				  vector_push(&survey->calls, call));
	}
	map_remove(&survey->awaiters, NO_OBJECT);
	return NULL;
}

/* The task that is told when this one ends. Of several, the first. */
static uint32_t continuation_of(const struct heap_view *view, uint32_t task)
{
	uint32_t next = view_follow(view, task, "m_continuationObject"),
		 items = view_follow(view, next, "_items");
	if (items != NO_OBJECT && graph_first_edge(view->graph, items) < graph_end_edge(view->graph, items))
		next = graph_edge_target(view->graph, graph_first_edge(view->graph, items));
	uint32_t wrapped = view_follow(view, next, "m_action");
	return wrapped == NO_OBJECT ? next : wrapped;
}

static void link_callers(struct survey *survey)
{
	vector_for_each(call, &survey->calls) {
		const uint64_t *caller = NULL;
		for (uint32_t task = call->box, hop = 0; !caller && task != NO_OBJECT && hop < MAX_HOPS;
		     hop++, task = continuation_of(survey->view, task))
			caller = map_find(&survey->awaiters, task);
		if (caller && &survey->calls.items[*caller] != call) {
			call->caller = (uint32_t)*caller;
			survey->calls.items[*caller].awaits_call = true;
		}
	}
}

static uint32_t source_of(const struct survey *survey, const struct call *call)
{
	uint32_t awaited = call->wait.awaited;
	/* WaitAsync with a timeout or a token wraps the task that it waits for. */
	const uint64_t *source =
		map_find(&survey->sources, awaited)
			?: map_find(&survey->sources, view_follow(survey->view, awaited, "_task"));
	return source ? (uint32_t)*source : NO_OBJECT;
}

/* Sets what each of these calls waits on. */
static struct error *describe_waits(struct survey *survey, struct arena *scratch, const char **ret)
{
	size_t count = survey->calls.count;
	uint32_t *things = arena_new(scratch, uint32_t, count);
	TRY_ALLOC(things);
	for (size_t i = 0; i < count; i++) {
		const struct call *call = &survey->calls.items[i];
		uint32_t source = source_of(survey, call);
		things[i] = call->awaits_call ? NO_OBJECT : source == NO_OBJECT ? call->wait.awaited : source;
	}
	TRY(owners_name(survey->view, things, count, scratch, ret));
	for (size_t i = 0; i < count; i++) {
		const struct call *call = &survey->calls.items[i];
		TRY_ALLOC(call->awaits_call ||
			  (ret[i] = wait_describe(survey->view, call->wait.awaited, source_of(survey, call),
						  ret[i], scratch)));
	}
	return NULL;
}

static struct error *new_group(struct survey *survey, const struct call *const *stack, size_t depth,
			       const char *waits_on)
{
	struct arena *arena = survey->arena;
	struct async_frame *frames = arena_new(arena, struct async_frame, depth);
	struct async_group group = { frames, depth, .waits_on = arena_strdup(arena, waits_on),
				     .example = stack[0]->box };
	_cleanup_buffer_ struct buffer text = { 0 };
	TRY_ALLOC(frames && group.waits_on);
	for (size_t i = 0; i < depth; i++) {
		_cleanup_buffer_ struct buffer method = { 0 };
		const char *type = view_type(survey->view, stack[i]->box)->name;
		frames[i].await = stack[i]->wait.await;
		TRY_ALLOC(frames[i].method = arena_strdup(arena, method_name_of_state_machine(&method, type)
									 ? buffer_text(&method)
									 : type));
		if (!group.method && !is_framework_name(frames[i].method))
			group.method = frames[i].method;
		buffer_printf(&text, "%s%s (await %u)", i ? " < " : "", frames[i].method, frames[i].await);
	}
	group.method = group.method ?: frames->method;
	TRY_ALLOC((group.stack = arena_strdup(arena, buffer_text(&text))) &&
		  vector_push(&survey->groups, group));
	return NULL;
}

static struct error *add_stack(struct survey *survey, const struct call *call, const char *waits_on)
{
	const struct call *stack[MAX_FRAMES];
	_cleanup_buffer_ struct buffer key = { 0 };
	size_t depth = 0;
	uint32_t index;
	for (; call && depth < MAX_FRAMES;
	     call = call->caller == NO_CALL ? NULL : &survey->calls.items[call->caller]) {
		stack[depth++] = call;
		buffer_u32(&key, graph_type(survey->view->graph, call->box));
		buffer_u32(&key, call->wait.await);
	}
	buffer_puts(&key, waits_on);
	TRY(buffer_check(&key) ?: intern_add(&survey->keys, key.data, key.size, &index));
	if (index == survey->groups.count)
		TRY(new_group(survey, stack, depth, waits_on));
	survey->groups.items[index].count++;
	for (size_t i = 0; i < depth; i++)
		survey->group_numbers[stack[i]->box] = survey->group_numbers[stack[i]->box] ?: index + 1;
	return NULL;
}

struct error *async_groups_list(const struct heap_view *view, const struct dominators *dominators,
				struct arena *arena, struct async_groups *ret)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	_cleanup_(survey_deinit) struct survey survey = {
		view, arena, .group_numbers = arena_new(&scratch, uint32_t, view->graph->object_count)
	};
	const bool *boxes = view_pick_types(view, is_state_machine_box, &scratch);
	TRY_ALLOC(boxes && survey.group_numbers);
	TRY(find_calls(&survey, boxes));
	link_callers(&survey);
	TRY(wait_sources_find(view, &survey.sources));

	const char **waits = arena_new(&scratch, const char *, survey.calls.count);
	TRY_ALLOC(waits);
	TRY(describe_waits(&survey, &scratch, waits));
	for (size_t i = 0; i < survey.calls.count; i++)
		TRY(survey.calls.items[i].awaits_call ? NULL
						      : add_stack(&survey, &survey.calls.items[i], waits[i]));
	/* Calls that await each other in a circle have no innermost. */
	vector_for_each(call, &survey.calls)
		TRY(survey.group_numbers[call->box] || call->caller == NO_CALL
			    ? NULL
			    : add_stack(&survey, call, "another async call"));

	uint64_t *totals = arena_new(&scratch, uint64_t, survey.groups.count + 1);
	TRY_ALLOC(totals);
	if (survey.groups.count)
		TRY(retention_total_groups(
			view->graph, dominators,
			(struct object_groups){ survey.group_numbers, NULL, survey.groups.count + 1 },
			totals));
	for (size_t i = 0; i < survey.groups.count; i++)
		survey.groups.items[i].retained_bytes = totals[i + 1];
	ret->count = survey.groups.count;
	TRY_ALLOC(ret->groups = vector_to_arena(&survey.groups, arena));
	return NULL;
}
