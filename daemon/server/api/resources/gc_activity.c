/* The collections before a snapshot, by generation and reason. */
#include "model/gc_activity.h"
#include "api/reply.h"
#include "api/route.h"
#include "api/table.h"
#include "api/value.h"
#include "store/snapshot.h"

struct gc_row {
	uint64_t generation;
	const char *reason;
	bool background;
	uint64_t count;
	double pause_ms, longest_pause_ms;
};

#define AT(member) CELL_AT(struct gc_row, member)

static const struct column columns[] = {
	{ "generation", CELL_NUMBER, COLUMN_KEY | COLUMN_FILTER, AT(generation), .prefix = "gen " },
	{ "reason", CELL_TEXT, COLUMN_KEY | COLUMN_FILTER, AT(reason) },
	{ "background", CELL_FLAG, COLUMN_KEY | COLUMN_FILTER, AT(background) },
	{ "count", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, AT(count) },
	{ "pause_ms", CELL_REAL, COLUMN_FIGURE, AT(pause_ms) },
	{ "longest_pause_ms", CELL_REAL, COLUMN_FIGURE, AT(longest_pause_ms) },
	{ NULL },
};
static const struct table table = { .name = "gc", .columns = columns, .sort = "-count" };

static struct error *load(struct request *request, struct snapshot *snapshot, struct rows *ret)
{
	const struct gc_activity *activity;
	TRY(snapshot_optional_section(snapshot, &gc_activity_section, &activity));
	if (!activity)
		return error_new(
			ERROR_CONFLICT,
			"the GCs of this process were not being followed when this snapshot was taken");
	struct gc_row *rows = arena_new(request_arena(request), struct gc_row, activity->group_count);
	TRY_ALLOC(rows);
	for (size_t i = 0; i < activity->group_count; i++) {
		const struct gc_group *group = &activity->groups[i];
		rows[i] = (struct gc_row){ group->generation,
					   gc_reason_name(group->reason),
					   group->background,
					   group->count,
					   (double)group->pause_ns / 1e6,
					   (double)group->longest_pause_ns / 1e6 };
	}
	*ret = ROWS(rows, activity->group_count);
	return NULL;
}

static struct error *list_collections(struct request *request)
{
	return table_reply_for_snapshot(request, &table, load);
}

static const struct route gc_activity_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/gc",
	.parameters = "baseline " LIST_PARAMETERS,
	.handle = list_collections,
};
ROUTE(gc_activity_route);
