/* The dominator tree, grouped by type, a level at a time. */
#include "api/route.h"
#include "api/table.h"
#include "base/cleanup.h"
#include "base/intern.h"
#include "base/unknown.h"
#include "watch/heap_analysis.h"

#define NODE_ID_PREFIX "d"

struct node_row {
	uint64_t id, type_id, example;
	const char *name, *kind;
	uint64_t count, bytes, retained_bytes;
	bool has_children;
	const char *label;
};

static const struct column columns[] = {
	{ "id", CELL_ID, COLUMN_OWN, CELL_AT(struct node_row, id), .prefix = NODE_ID_PREFIX },
	{ "name", CELL_TEXT, COLUMN_CODE_NAME | COLUMN_FILTER | COLUMN_KEY, CELL_AT(struct node_row, name) },
	{ "kind", CELL_TEXT, 0, CELL_AT(struct node_row, kind) },
	{ "type_id", CELL_ID, COLUMN_OWN, CELL_AT(struct node_row, type_id), .prefix = TYPE_ID_PREFIX },
	{ "example", CELL_ID, COLUMN_OWN, CELL_AT(struct node_row, example), .prefix = OBJECT_ID_PREFIX },
	{ "count", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, CELL_AT(struct node_row, count) },
	{ "bytes", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, CELL_AT(struct node_row, bytes) },
	{ "retained_bytes", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL,
	  CELL_AT(struct node_row, retained_bytes) },
	{ "has_children", CELL_FLAG, 0, CELL_AT(struct node_row, has_children) },
	{ "label", CELL_TEXT, COLUMN_CODE_NAME | COLUMN_FILTER, CELL_AT(struct node_row, label) },
	{ NULL },
};
static const struct table table = { .name = "dominators", .columns = columns, .sort = "-retained_bytes" };

/* One snapshot's children of the node that was asked for. */
struct level {
	VECTOR(struct node_row) rows;
	struct intern names;
	bool incomplete; /* some were too small to list */
};

static void level_deinit(struct level *level)
{
	vector_deinit(&level->rows);
	intern_deinit(&level->names);
}

static struct error *read_level(struct snapshot *snapshot, const struct retention *tree, uint32_t parent,
				struct level *level)
{
	const struct types *types;
	TRY(snapshot_section(snapshot, &types_section, &types));
	static const char *const kinds[RETENTION_KIND_COUNT] = { "heap", "root", "type", "rest" };
	_cleanup_arena_ struct arena scratch = { 0 };
	bool *has_children = arena_new(&scratch, bool, tree->node_count);
	TRY_ALLOC(has_children);
	for (size_t i = tree->node_count - 1; i; i--) {
		const struct retention_node *node = &tree->nodes[i];
		has_children[node->parent] = true;
		if (node->parent != parent)
			continue;
		level->incomplete |= node->kind == RETENTION_REST;
		struct node_row row = { i,
					node->type == NO_TYPE ? UNKNOWN : node->type,
					node->example == NO_OBJECT ? UNKNOWN : node->example,
					node->name,
					kinds[node->kind],
					node->count,
					node->bytes,
					node->retained_bytes,
					has_children[i],
					node->type < types->type_count ? type_label(&types->types[node->type])
								       : node->name };
		TRY_ALLOC(intern_string(&level->names, node->name) && vector_push(&level->rows, row));
	}
	return NULL;
}

/* A row that an incomplete level lacks may lie among its small ones, so its figures there are unknown. */
static struct error *add_hidden_rows(struct level *level, const struct level *other)
{
	uint32_t number;
	vector_for_each(row, &other->rows) {
		if (!level->incomplete || intern_find(&level->names, row->name, strlen(row->name), &number))
			continue;
		struct node_row hidden = { UNKNOWN, UNKNOWN, UNKNOWN, row->name, row->kind,
					   UNKNOWN, UNKNOWN, UNKNOWN, false,	 row->label };
		TRY_ALLOC(vector_push(&level->rows, hidden));
	}
	return NULL;
}

static struct error *list_dominators(struct request *request)
{
	const struct retention *tree, *earlier;
	uint64_t parent = 0;
	_cleanup_(level_deinit) struct level current = { 0 }, baseline = { 0 };
	TRY(heap_analysis_retention(request_snapshot(request), true, &tree));
	TRY(query_id(request, "parent", NODE_ID_PREFIX, tree->node_count, &parent));
	TRY(read_level(request_snapshot(request), tree, (uint32_t)parent, &current));
	if (request_baseline(request)) {
		TRY(heap_analysis_retention(request_baseline(request), true, &earlier));
		TRY(read_level(request_baseline(request), earlier,
			       retention_counterpart(tree, (uint32_t)parent, earlier), &baseline));
		baseline.incomplete |= retention_may_hide(tree, (uint32_t)parent, earlier);
		TRY(add_hidden_rows(&baseline, &current));
		TRY(add_hidden_rows(&current, &baseline));
	}
	struct listing listing = { .rows = ROWS(current.rows.items, current.rows.count),
				   .compared = request_baseline(request) != NULL,
				   .baseline = ROWS(baseline.rows.items, baseline.rows.count) };
	return table_reply(request, &table, &listing);
}

static const struct route dominators_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/dominators",
	.parameters = "baseline parent " LIST_PARAMETERS,
	.handle = list_dominators,
};
ROUTE(dominators_route);
