#include "analysis/folded_path.h"

#include "analysis/owners.h"
#include "analysis/roots.h"
#include "base/buffer.h"
#include "base/text.h"
#include "base/util.h"

/* The first row that fits a step of the run wins. */
static const struct {
	const char *type_pattern, *meaning;
} meanings[] = {
	{ "System.Threading.ThreadLocal<*", "a ThreadLocal's value" },
	{ "System.Threading.AsyncLocalValueMap*", "an AsyncLocal, in a captured ExecutionContext" },
	{ "*.ChangeTracking.Internal.StateManager", "a DbContext's change tracker" },
	{ "Microsoft.Extensions.Caching.Memory.CacheEntry", "a MemoryCache's entries" },
	{ "System.Threading.SemaphoreSlim.TaskNode", "a semaphore's waiters" },
	{ "System.Threading.CancellationTokenSource.CallbackNode", "a cancellation token's callbacks" },
	{ "System.Threading.Channels.*Channel<*>", "a channel" },
	{ "*.ServiceProviderEngineScope", "a service scope" },
	{ "System.Threading.TimerQueueTimer", "a running timer" },
	{ "System.Threading.ThreadPoolWorkQueue*", "the thread pool's queue" },
	{ "System.Threading.Tasks.*Continuation*", "a task's continuations" },
	{ "System.Diagnostics.Metrics.Meter", "a Meter" },
	{ "System.Buffers.*ArrayPool*", "an ArrayPool" },
};

static bool is_plumbing(const struct heap_view *view, const struct path_group *group)
{
	const struct type *type = view_group_type(view, group);
	return type->is_array || is_framework_name(type_label(type));
}

static const char *meaning_of(const struct heap_view *view, const struct path_group *const *run,
			      size_t length)
{
	for (size_t row = 0; row < ARRAY_SIZE(meanings); row++)
		for (size_t i = 0; i < length; i++)
			if (text_glob(meanings[row].type_pattern, view_group_type(view, run[i])->name))
				return meanings[row].meaning;
	if (length > 1 && type_derives_from(view->types, run[0]->type, "System.MulticastDelegate") &&
	    view_group_type(view, run[1])->is_array)
		return "an event's subscribers";
	return NULL;
}

/* Of the framework's own fields, only these say anything. */
static const char *entry_part(const struct path_group *group, const char *field)
{
	if (group->slot == SLOT_DEPENDENT_HANDLE)
		return "(attached by a ConditionalWeakTable)";
	return text_glob("*key", field ?: "") ? "(key)" : NULL;
}

static struct error *name_field(const struct heap_view *view, const struct path_group *group,
				struct arena *arena, const char **ret)
{
	_cleanup_buffer_ struct buffer name = { 0 };
	const char *field = view_field_into(view, group);
	if (!field || is_plumbing(view, paths_parent(view->paths, group))) {
		*ret = entry_part(group, field);
		return NULL;
	}
	owners_append_field(&name, field);
	TRY_ALLOC(*ret = arena_strdup(arena, buffer_text(&name)));
	return NULL;
}

struct error *path_fold(const struct heap_view *view, const struct path_group *group, const struct root *root,
			struct arena *arena, struct folded_path *ret)
{
	const struct path_group *raw[PATH_MAX_STEPS];
	size_t count = paths_steps(view->paths, group, raw), start = count - 1;
	while (start && !raw[start]->singleton)
		start--;
	bool own_root = root->kind <= ROOT_THREAD_STATIC && root->name && !is_framework_name(root->name);
	_cleanup_buffer_ struct buffer label = { 0 };
	root_describe(root, &label);
	TRY_ALLOC(ret->root = raw[start]->singleton ? "DI singleton"
			      : raw[0]->cut_short   ? "paths too varied to group"
						    : arena_strdup(arena, buffer_text(&label)));

	ret->step_count = 0;
	for (size_t at = start, end; at < count; at = end) {
		for (end = at + 1; end + 1 < count && is_plumbing(view, raw[at]) &&
				   is_plumbing(view, raw[end]) && raw[end]->slot != SLOT_DEPENDENT_HANDLE;)
			end++;
		struct folded_step step = { raw[at], NULL,
					    end < count ? meaning_of(view, raw + at, end - at) : NULL };
		if (at > start)
			TRY(name_field(view, raw[at], arena, &step.field));
		/* Where the framework holds it from the root on, the meaning says all. */
		if (at == start && step.meaning && !own_root && !raw[at]->singleton)
			ret->root = step.meaning;
		else
			ret->steps[ret->step_count++] = step;
	}
	return NULL;
}

struct error *path_describe_folded(const struct heap_view *view, const struct path_group *group,
				   struct buffer *out)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	struct folded_path path;
	TRY(path_fold(view, group, &view->graph->roots[group->root], &scratch, &path));
	buffer_puts(out, path.root);
	for (const struct folded_step *step = path.steps; step < path.steps + path.step_count; step++) {
		buffer_puts(out, " > ");
		if (step->field)
			buffer_printf(out, "%s%s ", *step->field == '(' ? "" : ".", step->field);
		buffer_puts(out, type_label(view_group_type(view, step->group)));
		if (step->meaning)
			buffer_printf(out, " (%s)", step->meaning);
	}
	return buffer_check(out);
}
