/* Empty and sparse collections, duplicate strings, and garbage. */
#include "analysis/waste.h"
#include "analysis/values/value_format.h"
#include "api/reply.h"
#include "api/resources/values.h"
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
	{ "text", CELL_TEXT, COLUMN_FILTER | COLUMN_CONTENTS, AT(text) },
	{ "cut", CELL_FLAG, 0, AT(cut) },
	{ NULL },
};
static const struct table table = { .name = "waste", .columns = columns, .sort = "-wasted_bytes" };

static struct error *add_texts(struct request *request, struct waste_row *rows, size_t count)
{
	_cleanup_values_ struct kept_values *kept = NULL;
	struct value_view view;
	TRY(request_values(request, &kept, &view));
	for (struct waste_row *row = rows; row < rows + count; row++) {
		_cleanup_buffer_ struct buffer text = { 0 };
		if (row->kind != waste_kind_names[WASTE_DUPLICATE_STRINGS] ||
		    row->example >= view.graph->object_count)
			continue;
		row->cut = value_format_object(&view, (uint32_t)row->example, &text).cut;
		TRY_ALLOC(row->text = arena_strdup(request_arena(request), buffer_text(&text)));
	}
	return NULL;
}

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
				 "by precopy, fork or copy, or a core dump, read by this version");
	TRY(waste_list(&view, kind, request_arena(request), &rows, &count));
	*ret = ROWS(rows, count);
	bool values = false;
	TRY(query_flag(request, "values", &values));
	return values && snapshot == request_snapshot(request) ? add_texts(request, rows, count) : NULL;
}

static struct error *list_waste(struct request *request)
{
	bool values = false;
	TRY(query_flag(request, "values", &values));
	TRY(values ? request_admit_values(request) : NULL);
	return table_reply_for_snapshot(request, &table, load);
}

static const struct route waste_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/waste",
	.parameters = "baseline kind values " LIST_PARAMETERS,
	.handle = list_waste,
};
ROUTE(waste_route);
