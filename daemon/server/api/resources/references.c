/* All the references of one object, in either direction, as a list. */
#include "analysis/roots.h"
#include "api/route.h"
#include "api/table.h"
#include "base/cleanup.h"
#include "base/vector.h"
#include "watch/heap_analysis.h"

struct referrer {
	uint32_t from, edge;
};

struct references {
	struct typed_graph heap;
	const struct dominators *dominators;
	uint32_t object, first_edge;
	/* Only for references to the object. Those from it are its own run of edges. */
	VECTOR(struct referrer) referrers;
};

static uint32_t edge_of(const struct references *list, size_t row)
{
	return list->referrers.count ? list->referrers.items[row].edge : list->first_edge + (uint32_t)row;
}

/* The object at the other end. */
static uint32_t object_of(const struct references *list, size_t row)
{
	return list->referrers.count ? list->referrers.items[row].from
				     : graph_edge_target(list->heap.graph, edge_of(list, row));
}

static const struct type *type_of(const struct references *list, uint32_t object)
{
	return &list->heap.types->types[graph_type(list->heap.graph, object)];
}

static union cell get_id(const void *list, size_t row)
{
	return (union cell){ .number = object_of(list, row) };
}

static union cell get_type(const void *list, size_t row)
{
	return (union cell){ .text = type_of(list, object_of(list, row))->name };
}

static union cell get_label(const void *list, size_t row)
{
	return (union cell){ .text = type_label(type_of(list, object_of(list, row))) };
}

static union cell get_type_id(const void *source, size_t row)
{
	const struct references *list = source;
	return (union cell){ .number = graph_type(list->heap.graph, object_of(list, row)) };
}

static union cell get_field(const void *source, size_t row)
{
	const struct references *list = source;
	uint32_t from = list->referrers.count ? object_of(list, row) : list->object;
	return (union cell){ .text = slot_describe(type_of(list, from),
						   graph_edge_slot(list->heap.graph, edge_of(list, row))) };
}

static union cell get_bytes(const void *source, size_t row)
{
	const struct references *list = source;
	return (union cell){ .number = graph_bytes(list->heap.graph, object_of(list, row)) };
}

static union cell get_retained(const void *source, size_t row)
{
	const struct references *list = source;
	return (union cell){ .number =
				     dominators_retained(list->dominators, object_of(list, row)) ?: UNKNOWN };
}

static const struct column columns[] = {
	{ "id", CELL_ID, 0, .get = get_id, .prefix = OBJECT_ID_PREFIX },
	{ "type", CELL_TEXT, COLUMN_CODE_NAME | COLUMN_FILTER, .get = get_type },
	{ "type_id", CELL_ID, 0, .get = get_type_id, .prefix = TYPE_ID_PREFIX },
	{ "field", CELL_TEXT, COLUMN_FILTER, .get = get_field },
	{ "bytes", CELL_NUMBER, 0, .get = get_bytes },
	{ "retained_bytes", CELL_NUMBER, 0, .get = get_retained },
	{ "label", CELL_TEXT, COLUMN_CODE_NAME | COLUMN_FILTER, .get = get_label },
	{ NULL },
};
static const struct table table = { .name = "references", .columns = columns, .sort = "-retained_bytes" };

static void references_deinit(struct references *list)
{
	vector_deinit(&list->referrers);
}

static struct error *find_referrers(struct references *list)
{
	const struct graph *graph = list->heap.graph;
	for (uint32_t edge = 0, from = 0; edge < graph->edge_count; edge++) {
		if (graph_edge_target(graph, edge) != list->object)
			continue;
		while (graph_end_edge(graph, from) <= edge)
			from++;
		TRY_ALLOC(vector_push(&list->referrers, (struct referrer){ from, edge }));
	}
	return NULL;
}

static struct error *list_references(struct request *request)
{
	_cleanup_(references_deinit) struct references list = { 0 };
	uint64_t object = 0;
	int incoming = 0;
	TRY(query_choice(request, "direction", "outgoing incoming", &incoming));
	TRY(heap_analysis_graph(request_snapshot(request), &list.heap));
	TRY(request_path_id(request, "object", OBJECT_ID_PREFIX, list.heap.graph->object_count, &object));
	TRY(heap_analysis_dominators(request_snapshot(request), &list.dominators));
	list.object = (uint32_t)object;
	list.first_edge = graph_first_edge(list.heap.graph, list.object);
	if (incoming)
		TRY(find_referrers(&list));
	size_t count = incoming ? list.referrers.count
				: graph_end_edge(list.heap.graph, list.object) - list.first_edge;
	return table_reply(request, &table, &(struct listing){ .rows = { .source = &list, .count = count } });
}

static const struct route references_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/objects/{object}/references",
	.parameters = "direction " LIST_PARAMETERS,
	.handle = list_references,
};
ROUTE(references_route);
