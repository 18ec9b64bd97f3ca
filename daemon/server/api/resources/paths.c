/* A class's instances, grouped by their path from a root. */
#include "analysis/folded_path.h"
#include "analysis/roots.h"
#include "api/resources/retention.h"
#include "api/route.h"
#include "api/table.h"
#include "base/text.h"
#include "model/capture.h"

struct error *class_members(struct request *request, const struct types *types, const struct type *like,
			    const bool **ret)
{
	bool *members = arena_new(request_arena(request), bool, types->type_count);
	TRY_ALLOC(members);
	for (size_t i = 0; i < types->type_count; i++)
		members[i] = text_equal(types->types[i].name, like->name) &&
			     text_equal(types->types[i].module, like->module);
	*ret = members;
	return NULL;
}

struct error *check_generation(struct request *request, enum generation generation)
{
	struct snapshot *both[] = { request_snapshot(request), request_baseline(request) };
	for (size_t i = 0; generation != GENERATION_COUNT && i < ARRAY_SIZE(both); i++)
		if (both[i] &&
		    text_equal(snapshot_entry(both[i])->method, capture_method_name(CAPTURE_GCDUMP)))
			return error_new(ERROR_CONFLICT,
					 "a .gcdump does not tell which generation an object is in");
	return NULL;
}

struct error *request_type(struct request *request, const struct types *types, const struct type **ret)
{
	uint64_t type;
	TRY(request_path_id(request, "type", TYPE_ID_PREFIX, types->type_count, &type));
	*ret = &types->types[type];
	return NULL;
}

static const char *field_into(const struct typed_graph *heap, const struct paths *paths,
			      const struct path_group *group)
{
	const struct path_group *parent = paths_parent(paths, group);
	return parent ? slot_describe(&heap->types->types[parent->type], group->slot) : NULL;
}

static json_t *step_json(const struct typed_graph *heap, const struct paths *paths,
			 const struct path_group *group)
{
	const struct type *type = &heap->types->types[group->type];
	const char *link = group->linked ? slot_describe(type, group->link_slot) ?: "[]" : NULL;
	return json_pack("{so so so so so si}", "type", value_text(type->name), "label",
			 value_text(type_label(type)), "type_id", value_id(TYPE_ID_PREFIX, group->type),
			 "field", value_text(field_into(heap, paths, group)), "link", value_text(link),
			 "cycle", group->cycle);
}

/* Objects past the limit of groups have no one root, and so no path but their own type. */
json_t *root_json(const struct root *root, bool cut_short)
{
	_cleanup_buffer_ struct buffer label = { 0 };
	if (cut_short)
		buffer_puts(&label, "paths too varied to group");
	else
		root_describe(root, &label);
	return json_pack("{ss so so so}", "kind", cut_short ? "various" : root_kind_names[root->kind], "name",
			 value_text(cut_short ? NULL : root->name), "thread",
			 root->thread && !cut_short ? value_number(root->thread) : json_null(), "label",
			 value_text(buffer_text(&label)));
}

static struct error *folded_json(const struct heap_view *view, const struct path_group *group,
				 const struct root *root, json_t **ret)
{
	_cleanup_arena_ struct arena scratch = { 0 };
	struct folded_path path;
	TRY(path_fold(view, group, root, &scratch, &path));
	json_t *steps = json_array();
	for (const struct folded_step *step = path.steps; step < path.steps + path.step_count; step++)
		value_append(&steps,
			     json_pack("{si so so}", "step", step->group->depth, "field",
				       value_text(step->field), "meaning", value_text(step->meaning)));
	TRY_ALLOC(*ret = json_pack("{so so}", "root", value_text(path.root), "steps", steps));
	return NULL;
}

struct error *path_json(const struct typed_graph *heap, const struct paths *paths,
			const struct path_group *group, const struct root *root, json_t **ret)
{
	json_auto_t *steps = json_array(), *folded = NULL;
	bool cut_short = false;
	TRY(folded_json(&(struct heap_view){ heap->graph, heap->types, .paths = paths }, group, root,
			&folded));
	for (; group; group = paths_parent(paths, group)) {
		TRY_ALLOC(!json_array_insert_new(steps, 0, step_json(heap, paths, group)));
		cut_short = group->cut_short;
	}
	TRY_ALLOC(*ret = json_pack("{sO so sb sO}", "folded", folded, "root", root_json(root, cut_short),
				   "uncertain", root->kind == ROOT_STACK, "steps", steps));
	return NULL;
}

struct path_row {
	uint64_t count, bytes, example;
	const char *text;
	const struct typed_graph *heap;
	const struct paths *paths;
	const struct path_group *group;
};

static struct error *add_steps(const void *source, size_t index, json_t *item)
{
	const struct path_row *row = (const struct path_row *)source + index;
	struct root root = row->heap->graph->roots[row->group->root];
	root.thread = 0; /* the group may span threads of one name */
	json_auto_t *path = NULL;
	TRY(path_json(row->heap, row->paths, row->group, &root, &path));
	TRY_ALLOC(!json_object_update(item, path));
	return NULL;
}

static const struct column columns[] = {
	{ "path", CELL_TEXT, COLUMN_FILTER | COLUMN_KEY, CELL_AT(struct path_row, text) },
	{ "count", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, CELL_AT(struct path_row, count) },
	{ "bytes", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, CELL_AT(struct path_row, bytes) },
	{ "example", CELL_ID, COLUMN_OWN, CELL_AT(struct path_row, example), .prefix = OBJECT_ID_PREFIX },
	{ NULL },
};
static const struct table table = {
	.name = "paths", .columns = columns, .sort = "-bytes", .extend = add_steps
};

static struct error *load_rows(struct request *request, struct snapshot *snapshot, struct rows *ret)
{
	struct arena *arena = request_arena(request);
	struct typed_graph *heap = arena_new(arena, struct typed_graph, 1);
	const struct types *named_in;
	const struct type *type;
	const struct paths *paths;
	const bool *members;
	TRY_ALLOC(heap);
	TRY(snapshot_section(request_snapshot(request), &types_section, &named_in));
	TRY(request_type(request, named_in, &type));
	TRY(heap_analysis_graph(snapshot, heap));
	TRY(heap_analysis_paths(snapshot, &paths));
	TRY(class_members(request, heap->types, type, &members));

	_cleanup_vector_ VECTOR(struct path_row) rows = { 0 };
	_cleanup_buffer_ struct buffer text = { 0 };
	for (const struct path_group *group = paths->groups; group < paths->groups + paths->group_count;
	     group++) {
		if (!members[group->type])
			continue;
		buffer_truncate(&text, 0);
		path_describe(heap->graph, heap->types, paths, group, &text);
		struct path_row row = { group->count,	group->bytes,
					group->example, arena_strdup(arena, buffer_text(&text)),
					heap,		paths,
					group };
		TRY_ALLOC(!text.failed && row.text && vector_push(&rows, row));
	}
	const struct path_row *items = vector_to_arena(&rows, arena);
	TRY_ALLOC(items);
	*ret = ROWS(items, rows.count);
	return NULL;
}

static struct error *list_paths(struct request *request)
{
	return table_reply_for_snapshot(request, &table, load_rows);
}

static const struct route paths_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/types/{type}/paths",
	.parameters = "baseline " LIST_PARAMETERS,
	.handle = list_paths,
};
ROUTE(paths_route);
