/* A snapshot's values as a whole, and those of one object. */
#include "api/resources/values.h"

#include "analysis/values/entries.h"
#include "analysis/values/value_format.h"
#include "api/route.h"
#include "api/table.h"
#include "watch/heap_analysis.h"

#define VALUES_PATH "/api/v1/snapshots/{snapshot}/values"
/* An answer gives so many values inside structs. A struct past that has only its text. */
enum { MAX_NESTED_VALUES = 100000, MAX_NESTING = 8 };

struct error *request_values(struct request *request, struct kept_values **ret_kept, struct value_view *ret)
{
	struct typed_graph heap;
	TRY(snapshot_values(request_snapshot(request), ret_kept));
	TRY(heap_analysis_graph(request_snapshot(request), &heap));
	*ret = (struct value_view){ heap.graph, heap.types, &(*ret_kept)->values };
	return NULL;
}

struct error *request_kept_object(struct request *request, const struct value_view *view, uint32_t *ret)
{
	uint64_t object;
	TRY(request_path_id(request, "object", OBJECT_ID_PREFIX, view->graph->object_count, &object));
	*ret = (uint32_t)object;
	if (!graph_is_live(view->graph, *ret))
		return error_new(ERROR_CONFLICT, "this object is garbage, and only live objects have values");
	if (!value_of_object(view, *ret).bytes)
		return error_new(ERROR_CONFLICT, "this object is not in the sample whose values were kept. "
						 "Choose another of its class, or raise --max-values");
	return NULL;
}

struct writer {
	const struct value_view *view;
	uint64_t nested_left;
	uint64_t offset, limit, position;
	json_t *items;
};

static json_t *shown_json(struct shown_value shown, const struct buffer *text)
{
	return text->failed ? NULL
			    : json_pack("{ss so so so so sb}", "kind", value_kind_names[shown.kind], "type",
					value_text(shown.type), "text",
					value_contents(shown.kind == VALUE_UNREAD ? NULL : buffer_text(text)),
					"object",
					value_id(OBJECT_ID_PREFIX,
						 shown.object == NO_OBJECT ? UNKNOWN : shown.object),
					"length", value_number(shown.length), "cut", shown.cut);
}

/* NOLINTBEGIN(misc-no-recursion): as deep as MAX_NESTING */
static json_t *fields_json(struct writer *writer, struct value whole, int depth);

static json_t *one_json(struct writer *writer, struct value value, int depth)
{
	_cleanup_buffer_ struct buffer text = { 0 };
	struct shown_value shown = value_format(writer->view, value, &text);
	json_t *item = shown_json(shown, &text);
	bool opens = shown.kind == VALUE_STRUCT && depth < MAX_NESTING &&
		     shown.inside.type->field_count <= writer->nested_left;
	writer->nested_left -= opens ? shown.inside.type->field_count : 0;
	value_set(&item, "fields", opens ? fields_json(writer, shown.inside, depth + 1) : json_null());
	return item;
}

static json_t *fields_json(struct writer *writer, struct value whole, int depth)
{
	json_t *list = json_array();
	for (size_t i = 0; whole.type && !whole.type->component_size && i < whole.type->field_count; i++) {
		json_t *item =
			one_json(writer, value_field_at(writer->view, whole, &whole.type->fields[i]), depth);
		value_set(&item, "name", value_text(whole.type->fields[i].name));
		value_append(&list, item);
	}
	return list;
}
/* NOLINTEND(misc-no-recursion) */

static void add_entry(void *context, const struct value *key, const struct value *value)
{
	struct writer *writer = context;
	uint64_t index = writer->position++;
	if (index >= writer->offset && index - writer->offset < writer->limit)
		value_append(&writer->items, json_pack("{so so so}", "index", value_number(index), "key",
						       key ? one_json(writer, *key, 0) : json_null(), "value",
						       value ? one_json(writer, *value, 0) : json_null()));
}

static json_t *entries_json(struct writer *writer, uint32_t object)
{
	struct entries entries = { add_entry, .context = writer };
	writer->items = json_array();
	bool listed = entries_list(writer->view, object, &entries);
	json_auto_t *items = writer->items;
	if (!listed)
		return json_null();
	return json_pack("{so so sb sb so so sO}", "count", value_number(entries.count), "total",
			 value_number(entries.listed), "cut", entries.listed != entries.count, "has_keys",
			 entries.has_keys, "offset", value_number(writer->offset), "limit",
			 value_number(writer->limit), "items", items);
}

static struct error *get_object_values(struct request *request)
{
	_cleanup_values_ struct kept_values *kept = NULL;
	_cleanup_buffer_ struct buffer text = { 0 };
	struct value_view view;
	struct writer writer = { &view, MAX_NESTED_VALUES, .limit = LIST_DEFAULT_LIMIT };
	uint32_t object;
	TRY(query_number(request, "offset", 0, UINT32_MAX, &writer.offset));
	TRY(query_number(request, "limit", 0, LIST_MAX_LIMIT, &writer.limit));
	TRY(request_values(request, &kept, &view));
	TRY(request_kept_object(request, &view, &object));

	json_t *body = shown_json(value_format_object(&view, object, &text), &text);
	value_set(&body, "fields", fields_json(&writer, value_of_object(&view, object), 0));
	value_set(&body, "entries", entries_json(&writer, object));
	return reply_json(request, 200, body);
}

static const struct route object_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/objects/{object}/values",
	.parameters = "offset limit",
	.access = ACCESS_VALUES,
	.handle = get_object_values,
};
ROUTE(object_route);

static struct error *get_values(struct request *request)
{
	_cleanup_values_ struct kept_values *kept = NULL;
	TRY(snapshot_values(request_snapshot(request), &kept));
	return reply_json(request, 200,
			  json_pack("{so so sb so}", "objects", value_number(kept->values.count), "bytes",
				    value_number(kept->bytes), "sampled", kept->values.sampled, "expires_at",
				    value_time(kept->expires_at)));
}

static const struct route get_route = {
	.method = "GET",
	.path = VALUES_PATH,
	.access = ACCESS_VALUES,
	.handle = get_values,
};
ROUTE(get_route);

static struct error *delete_values(struct request *request)
{
	store_values_delete(request_store(request), snapshot_entry(request_snapshot(request))->id);
	return NULL;
}

static const struct route delete_route = {
	.method = "DELETE",
	.path = VALUES_PATH,
	.access = ACCESS_VALUES,
	.handle = delete_values,
};
ROUTE(delete_route);
