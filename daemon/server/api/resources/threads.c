/* Threads, by their managed call stack. */
#include "analysis/thread_groups.h"
#include "api/reply.h"
#include "api/route.h"
#include "api/table.h"
#include "api/value.h"
#include "watch/heap_analysis.h"

#define AT(member) CELL_AT(struct thread_group, member)

static const struct column columns[] = {
	{ "method", CELL_TEXT, COLUMN_CODE_NAME | COLUMN_FILTER, AT(method) },
	{ "name", CELL_TEXT, COLUMN_FILTER, AT(name) },
	{ "count", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, AT(count) },
	{ "held_bytes", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, AT(held_bytes) },
	{ "stack", CELL_TEXT, COLUMN_KEY | COLUMN_FILTER, AT(stack) },
	{ "example", CELL_ID, COLUMN_OWN, AT(example), .prefix = OBJECT_ID_PREFIX },
	{ NULL },
};

static struct error *add_frames(const void *source, size_t row, json_t *item)
{
	const struct thread_group *group = (const struct thread_group *)source + row;
	json_t *frames = group->calls.is_known ? json_array() : json_null();
	for (size_t i = 0; i < group->calls.count; i++)
		value_append(&frames, json_pack("{so}", "method", value_text(group->calls.methods[i])));
	TRY_ALLOC(!json_object_set_new(item, "frames", frames));
	return NULL;
}

static const struct table table = {
	.name = "threads", .columns = columns, .sort = "-count", .extend = add_frames
};

static struct error *load(struct request *request, struct snapshot *snapshot, struct rows *ret)
{
	const struct managed_threads *threads;
	struct typed_graph heap = { 0 };
	struct thread_group *groups;
	size_t count;
	TRY(snapshot_optional_section(snapshot, &threads_section, &threads));
	if (!threads)
		return error_new(ERROR_CONFLICT,
				 "this snapshot has no call stacks. That takes one by precopy, fork "
				 "or copy, or a core dump, read by this version");
	if (snapshot_entry(snapshot)->has_graph)
		TRY(heap_analysis_graph(snapshot, &heap));
	TRY(thread_groups_list(threads, heap.graph, request_arena(request), &groups, &count));
	*ret = ROWS(groups, count);
	return NULL;
}

static struct error *list_threads(struct request *request)
{
	return table_reply_for_snapshot(request, &table, load);
}

static const struct route threads_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/threads",
	.parameters = "baseline " LIST_PARAMETERS,
	.handle = list_threads,
};
ROUTE(threads_route);
