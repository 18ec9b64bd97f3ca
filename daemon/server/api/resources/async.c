/* Waiting async calls, by their logical stack. */
#include "api/reply.h"
#include "api/route.h"
#include "api/table.h"
#include "api/value.h"
#include "watch/heap_analysis.h"

#define AT(member) CELL_AT(struct async_group, member)

static const struct column columns[] = {
	{ "method", CELL_TEXT, COLUMN_CODE_NAME | COLUMN_FILTER, AT(method) },
	{ "waits_on", CELL_TEXT, COLUMN_KEY | COLUMN_FILTER, AT(waits_on) },
	{ "count", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, AT(count) },
	{ "retained_bytes", CELL_NUMBER, COLUMN_FIGURE, AT(retained_bytes) },
	{ "stack", CELL_TEXT, COLUMN_KEY | COLUMN_FILTER, AT(stack) },
	{ "example", CELL_ID, COLUMN_OWN, AT(example), .prefix = OBJECT_ID_PREFIX },
	{ NULL },
};

static struct error *add_frames(const void *source, size_t row, json_t *item)
{
	const struct async_group *group = (const struct async_group *)source + row;
	json_t *frames = json_array();
	for (size_t i = 0; i < group->frame_count; i++)
		value_append(&frames, json_pack("{so so}", "method", value_text(group->frames[i].method),
						"await", value_number(group->frames[i].await)));
	TRY_ALLOC(!json_object_set_new(item, "frames", frames));
	return NULL;
}

static const struct table table = {
	.name = "async", .columns = columns, .sort = "-count", .extend = add_frames
};

static struct error *load(struct request *request, struct snapshot *snapshot, struct rows *ret)
{
	(void)request;
	const struct async_groups *all;
	TRY(heap_analysis_async(snapshot, &all));
	*ret = ROWS(all->groups, all->count);
	return NULL;
}

static struct error *list_async(struct request *request)
{
	return table_reply_for_snapshot(request, &table, load);
}

static const struct route async_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/async",
	.parameters = "baseline " LIST_PARAMETERS,
	.handle = list_async,
};
ROUTE(async_route);
