#include "analysis/wait_sources.h"

#include "base/text.h"
#include "base/util.h"
#include "base/vector.h"

#include <string.h>

/* The first row that fits wins. */
static const struct source_kind {
	const char *type_pattern, *noun;
	const char *fields; /* that lead from it to its waiters, and on among them; NULL if it is itself
			       awaited */
} source_kinds[] = {
	{ "System.Threading.SemaphoreSlim", "semaphore", " m_asyncHead Next " },
	{ "System.Threading.Channels.*Channel<*>", "channel",
	  " _blockedReaders _blockedWriters _blockedReadersHead _blockedWritersHead _waitingReadersTail "
	  "_waitingWritersTail _waitingReadersHead _waitingWritersHead _blockedReader _waitingReader _array "
	  "_next Next " },
	{ "System.Threading.Tasks.TaskCompletionSource*", "TaskCompletionSource", " _task " },
	{ "System.Threading.Tasks.Task.DelayPromise*", .noun = "delay" },
	{ "System.Threading.PeriodicTimer.State", .noun = "periodic timer" },
	{ "*AwaitableSocketAsyncEventArgs", .noun = "socket" },
	{ "System.IO.Pipelines.Pipe*", .noun = "pipe" },
	{ "System.Threading.Tasks.Task.WhenAllPromise*", .noun = "WhenAll" },
	{ "System.Threading.Tasks.Task*WhenAnyPromise*", .noun = "WhenAny" },
	{ "System.Threading.Tasks.Task*", .noun = "task" },
};

static const struct source_kind *kind_of(const struct type *type)
{
	for (const struct source_kind *kind = source_kinds;
	     !type->is_array && kind < source_kinds + ARRAY_SIZE(source_kinds); kind++)
		if (text_glob(kind->type_pattern, type->name))
			return kind;
	return NULL;
}

static bool is_listed(const char *field, const char *list)
{
	const char *found = *field ? strstr(list, field) : NULL;
	while (found && (found[-1] != ' ' || found[strlen(field)] != ' '))
		found = strstr(found + 1, field);
	return found;
}

static struct error *add_waiters(const struct heap_view *view, uint32_t source, const char *fields,
				 struct map *out)
{
	_cleanup_vector_ VECTOR(uint32_t) pending = { 0 };
	TRY_ALLOC(vector_push(&pending, source));
	while (pending.count) {
		uint32_t from = pending.items[--pending.count];
		for_each_edge(edge, view->graph, from) {
			uint32_t to = graph_edge_target(view->graph, edge);
			if ((view_type(view, from)->is_array ||
			     is_listed(view_edge_field(view, from, edge), fields)) &&
			    !map_find(out, to))
				TRY_ALLOC(map_put(out, to, source) && vector_push(&pending, to));
		}
	}
	return NULL;
}

struct error *wait_sources_find(const struct heap_view *view, struct map *out)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	const char **fields = arena_new(&scratch, const char *, view->types->type_count);
	TRY_ALLOC(fields);
	for (size_t i = 0; i < view->types->type_count; i++) {
		const struct source_kind *kind = kind_of(&view->types->types[i]);
		fields[i] = kind ? kind->fields : NULL;
	}
	for (uint32_t object = 0; object < view->graph->object_count; object++)
		if (fields[graph_type(view->graph, object)])
			TRY(add_waiters(view, object, fields[graph_type(view->graph, object)], out));
	return NULL;
}

const char *wait_describe(const struct heap_view *view, uint32_t awaited, uint32_t source, const char *name,
			  struct arena *arena)
{
	if (awaited == NO_OBJECT)
		return "its turn to run, or an awaiter of its own";
	const struct type *type = view_type(view, source == NO_OBJECT ? awaited : source);
	const struct source_kind *kind = kind_of(type);
	const char *noun = kind ? kind->noun : type_label(type);
	if (name && text_starts_with(name, "the "))
		return name;
	return name ? arena_printf(arena, "the %s %s", noun, name) : arena_printf(arena, "a %s", noun);
}
