/* One object: its sizes, its references both ways, its path from a root and its call stack. */
#include "analysis/collections.h"
#include "analysis/object_match.h"
#include "analysis/roots.h"
#include "api/resources/allocation_values.h"
#include "api/resources/retention.h"
#include "api/route.h"
#include "base/unknown.h"

/* Each list of references gives this many, those that retain most. */
enum { LISTED_REFERENCES = 100 };

struct page {
	struct typed_graph heap;
	const struct dominators *dominators;
	const struct paths *paths;
	uint32_t object;
};

struct references {
	struct reference {
		uint32_t object, from, edge;
		uint64_t retained_bytes;
	} largest[LISTED_REFERENCES + 1];
	size_t listed, count;
};

static const struct type *type_of(const struct page *page, uint32_t object)
{
	return &page->heap.types->types[graph_type(page->heap.graph, object)];
}

static void add_reference(const struct page *page, struct references *list, struct reference added)
{
	added.retained_bytes = dominators_retained(page->dominators, added.object);
	size_t at = list->listed;
	for (; at && list->largest[at - 1].retained_bytes < added.retained_bytes; at--)
		list->largest[at] = list->largest[at - 1];
	list->largest[at] = added;
	list->count++;
	list->listed = MIN(list->count, (size_t)LISTED_REFERENCES);
}

static void find_references(const struct page *page, struct references *outgoing, struct references *incoming)
{
	const struct graph *graph = page->heap.graph;
	for (uint32_t edge = graph_first_edge(graph, page->object);
	     edge < graph_end_edge(graph, page->object); edge++)
		add_reference(page, outgoing,
			      (struct reference){ graph_edge_target(graph, edge), page->object, edge, 0 });
	for (uint32_t edge = 0, from = 0; edge < graph->edge_count; edge++) {
		if (graph_edge_target(graph, edge) != page->object)
			continue;
		while (graph_end_edge(graph, from) <= edge)
			from++;
		add_reference(page, incoming, (struct reference){ from, from, edge, 0 });
	}
}

static json_t *brief_json(const struct page *page, uint32_t object)
{
	const struct graph *graph = page->heap.graph;
	return json_pack("{so so so so so so}", "id", value_id(OBJECT_ID_PREFIX, object), "label",
			 value_text(type_label(type_of(page, object))), "type",
			 value_text(type_of(page, object)->name), "type_id",
			 value_id(TYPE_ID_PREFIX, graph_type(graph, object)), "bytes",
			 value_number(graph_bytes(graph, object)), "retained_bytes",
			 value_number(dominators_retained(page->dominators, object) ?: UNKNOWN));
}

static json_t *references_json(const struct page *page, const struct references *list)
{
	json_auto_t *items = json_array();
	for (const struct reference *at = list->largest; at < list->largest + list->listed; at++) {
		const char *field =
			slot_describe(type_of(page, at->from), graph_edge_slot(page->heap.graph, at->edge));
		json_auto_t *item = brief_json(page, at->object);
		if (json_object_set_new(item, "field", value_text(field)) || json_array_append(items, item))
			return NULL;
	}
	return json_incref(items);
}

/* Gives each step of the group's path the last object of this one's own path that belongs to it. */
static struct error *add_step_objects(const struct page *page, json_t *steps)
{
	const struct paths *paths = page->paths;
	const struct path_group *group = paths_group_of(paths, page->object);
	uint32_t at = page->object;
	for (size_t i = json_array_size(steps); i--; group = paths_parent(paths, group)) {
		const struct path_group *parent = paths_parent(paths, group);
		json_t *step = json_array_get(steps, i);
		TRY_ALLOC(!json_object_set_new(step, "id", value_id(OBJECT_ID_PREFIX, at)));
		uint64_t repeats = 0;
		for (; at != NO_OBJECT && paths_group_of(paths, at) != parent; at = paths->referrers[at])
			repeats += paths_group_of(paths, at) == group;
		TRY_ALLOC(!json_object_set_new(step, "repeats", value_number(repeats)));
		if (repeats == 1)
			TRY_ALLOC(!json_object_set_new(step, "link", json_null()) &&
				  !json_object_set_new(step, "cycle", json_integer(0)));
	}
	return NULL;
}

static struct error *own_path_json(const struct page *page, json_t **ret)
{
	const struct path_group *group = paths_group_of(page->paths, page->object);
	*ret = json_null();
	if (!group)
		return NULL;
	TRY(path_json(&page->heap, page->paths, group,
		      paths_root_of(page->heap.graph, page->paths, page->object), ret));
	return add_step_objects(page, json_object_get(*ret, "steps"));
}

/* Null where a root, or nothing but several roots together, keeps the object alive. */
static json_t *dominator_json(const struct page *page)
{
	uint32_t vertex = paths_group_of(page->paths, page->object)
				  ? dominators_holder(page->dominators, page->object,
						      page->paths->referrers[page->object])
				  : NO_VERTEX;
	return vertex < page->heap.graph->object_count ? brief_json(page, vertex) : json_null();
}

/* The roots that refer to it directly: the first so many, and how many there are. */
static struct error *add_roots(const struct page *page, json_t *body)
{
	const struct graph *graph = page->heap.graph;
	json_t *items = json_array();
	size_t count = 0;
	TRY_ALLOC(!json_object_set_new(body, "roots", items));
	for (const struct root *root = graph->roots; root < graph->roots + graph->root_count; root++)
		if (root->object == page->object && count++ < LISTED_REFERENCES)
			TRY_ALLOC(!json_array_append_new(items, root_json(root, false)));
	TRY_ALLOC(!json_object_set_new(body, "root_count", value_number(count)));
	return NULL;
}

static struct error *add_fill(struct snapshot *snapshot, uint32_t object, json_t *body)
{
	struct heap_view view;
	TRY(heap_analysis_view(snapshot, &view));
	struct fill fill =
		collection_fill(&view,
				graph_is_live(view.graph, object)
					? collection_kind_of(view.types, graph_type(view.graph, object))
					: NO_COLLECTION,
				object);
	TRY_ALLOC(!json_object_set_new(body, "count", value_number(fill.count)) &&
		  !json_object_set_new(body, "capacity", value_number(fill.capacity)));
	return NULL;
}

static struct error *get_object(struct request *request)
{
	struct snapshot *snapshot = request_snapshot(request);
	struct page page;
	uint64_t object;
	const struct identity *identity;
	TRY(heap_analysis_graph(snapshot, &page.heap));
	const struct graph *graph = page.heap.graph;
	TRY(request_path_id(request, "object", OBJECT_ID_PREFIX, graph->object_count, &object));
	page.object = (uint32_t)object;
	TRY(heap_analysis_dominators(snapshot, &page.dominators));
	TRY(heap_analysis_paths(snapshot, &page.paths));
	TRY(snapshot_optional_section(snapshot, &identity_section, &identity));

	struct references outgoing = { 0 }, incoming = { 0 };
	find_references(&page, &outgoing, &incoming);
	json_auto_t *path = NULL, *stack = NULL;
	TRY(own_path_json(&page, &path));
	TRY(allocation_stack_of_object(snapshot, object, &stack));
	json_auto_t *body = brief_json(&page, page.object);
	json_auto_t *details = json_pack(
		"{so so ss? sb sb so sO so so so so sO}", "identity",
		value_id(IDENTITY_PREFIX, object_identity(identity, graph, page.object) ?: UNKNOWN),
		"address", value_address(graph->places_unknown ? UNKNOWN : graph_address(graph, page.object)),
		"generation",
		graph->places_unknown ? NULL : generation_names[graph_generation(graph, page.object)], "live",
		graph_is_live(graph, page.object), "pinned", graph_is_pinned(graph, object), "dominator",
		dominator_json(&page), "path", path, "references", references_json(&page, &outgoing),
		"reference_count", value_number(outgoing.count), "referrers",
		references_json(&page, &incoming), "referrer_count", value_number(incoming.count),
		"allocation_stack", stack);
	TRY_ALLOC(!json_object_update(body, details));
	TRY(add_roots(&page, body));
	TRY(add_fill(snapshot, page.object, body));
	return reply_json(request, 200, json_incref(body));
}

static const struct route object_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/objects/{object}",
	.handle = get_object,
};
ROUTE(object_route);
