/* Empty and sparse collections, duplicate strings, and garbage. */
#include "analysis/waste.h"
#include "api/reply.h"
#include "api/route.h"
#include "api/table.h"
#include "api/value.h"
#include "watch/heap_analysis.h"

#define AT(member) CELL_AT(struct waste_row, member)

static const struct column columns[] = {
	{ "kind", CELL_TEXT, COLUMN_KEY | COLUMN_FILTER, AT(kind) },
	{ "owner", CELL_TEXT, COLUMN_KEY | COLUMN_CODE_NAME | COLUMN_FILTER, AT(owner) },
	{ "type", CELL_TEXT, COLUMN_KEY | COLUMN_CODE_NAME | COLUMN_FILTER, AT(type) },
	{ "count", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, AT(count) },
	{ "wasted_bytes", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, AT(wasted_bytes) },
	{ "used", CELL_NUMBER, COLUMN_OWN, AT(used) },
	{ "capacity", CELL_NUMBER, COLUMN_OWN, AT(capacity) },
	{ "bytes_each", CELL_NUMBER, COLUMN_KEY, AT(bytes_each) },
	{ "example", CELL_ID, COLUMN_OWN, AT(example), .prefix = OBJECT_ID_PREFIX },
	{ NULL },
};
static const struct table table = { .name = "waste", .columns = columns, .sort = "-wasted_bytes" };

static struct error *load(struct request *request, struct snapshot *snapshot, struct rows *ret)
{
	int kind = WASTE_KIND_COUNT;
	struct heap_view view = { 0 };
	struct waste_row *rows;
	size_t count;
	TRY(query_choice(request, "kind", "empty sparse duplicate_strings garbage", &kind));
	TRY(kind == WASTE_GARBAGE ? snapshot_section(snapshot, &types_section, &view.types)
				  : heap_analysis_view(snapshot, &view));
	if (kind != WASTE_GARBAGE && !view.counts)
		return error_new(ERROR_CONFLICT,
				 "this snapshot does not tell how full its collections are. That takes one "
				 "by fork or copy, or a core dump, read by this version");
	TRY(waste_list(&view, kind, request_arena(request), &rows, &count));
	*ret = ROWS(rows, count);
	return NULL;
}

static struct error *list_waste(struct request *request)
{
	return table_reply_for_snapshot(request, &table, load);
}

static const struct route waste_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/waste",
	.parameters = "baseline kind " LIST_PARAMETERS,
	.handle = list_waste,
};
ROUTE(waste_route);
