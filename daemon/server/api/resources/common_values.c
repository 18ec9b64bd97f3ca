/* The commonest values of a class's field, and a dictionary's commonest keys. */
#include "analysis/values/tally.h"
#include "api/resources/retention.h"
#include "api/resources/values.h"
#include "api/route.h"
#include "api/table.h"

#define AT(member) CELL_AT(struct tally_row, member)

static const struct column columns[] = {
	{ "text", CELL_TEXT, COLUMN_FILTER | COLUMN_CONTENTS, AT(text) },
	{ "kind", CELL_TEXT, 0, AT(kind) },
	{ "cut", CELL_FLAG, 0, AT(cut) },
	{ "count", CELL_NUMBER, COLUMN_TOTAL, AT(count) },
	{ "bytes", CELL_NUMBER, COLUMN_TOTAL, AT(bytes) },
	{ "share", CELL_REAL, 0, AT(share) },
	{ "example", CELL_ID, 0, AT(example), .prefix = OBJECT_ID_PREFIX },
	{ NULL },
};
static const struct table table = { .name = "values", .columns = columns, .sort = "-count" };

/* Those of the first object of the class that was kept. */
static json_t *field_names(const struct value_view *view, const struct tally_query *query)
{
	const struct value_type *type = NULL;
	json_t *names = json_array();
	for (size_t i = 0; query->members && !type && i < view->values->count; i++) {
		uint32_t object = view->values->objects[i];
		if (object < view->graph->object_count && query->members[graph_type(view->graph, object)])
			type = value_of_object(view, object).type;
	}
	for (size_t i = 0; type && !type->component_size && i < type->field_count; i++)
		value_append(&names, value_text(type->fields[i].name));
	return names;
}

static struct error *reply_tally(struct request *request, const struct value_view *view,
				 const struct tally_query *query)
{
	struct tally tally;
	TRY(tally_values(view, query, request_arena(request), &tally));
	json_t *prefixes = json_array();
	for (const struct tally_row *row = tally.prefixes; row < tally.prefixes + tally.prefix_count; row++)
		value_append(&prefixes, json_pack("{so so so so}", "text", value_contents(row->text), "count",
						  value_number(row->count), "bytes", value_number(row->bytes),
						  "share", value_real(row->share)));
	json_auto_t *extra =
		json_pack("{so so so sb}", "fields", field_names(view, query), "prefixes", prefixes,
			  "counted", value_number(tally.counted), "sampled", tally.sampled);
	TRY_ALLOC(extra);
	struct listing listing = { ROWS(tally.rows, tally.row_count), .extra = extra };
	if (tally.sampled)
		listing.notes[0] = tally.first_only ? "Only the first keys were kept, so the newest are "
						      "missing. Raise --max-values to count them all."
						    : "These counts and sizes are of a uniform sample. The "
						      "shares are estimates for the whole.";
	return table_reply(request, &table, &listing);
}

static struct error *list_class_values(struct request *request)
{
	_cleanup_values_ struct kept_values *kept = NULL;
	struct tally_query query = { .field = query_text(request, "field") };
	struct value_view view;
	const struct type *type;
	TRY(query_flag(request, "keys", &query.keys));
	TRY(request_values(request, &kept, &view));
	TRY(request_type(request, view.types, &type));
	TRY(class_members(request, view.types, type, &query.members));
	return reply_tally(request, &view, &query);
}

static const struct route class_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/types/{type}/values",
	.parameters = "field keys " LIST_PARAMETERS,
	.access = ACCESS_VALUES,
	.handle = list_class_values,
};
ROUTE(class_route);

static struct error *list_keys(struct request *request)
{
	_cleanup_values_ struct kept_values *kept = NULL;
	struct tally_query query = { .keys = true };
	struct value_view view;
	TRY(request_values(request, &kept, &view));
	TRY(request_kept_object(request, &view, &query.object));
	return reply_tally(request, &view, &query);
}

static const struct route keys_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/objects/{object}/keys",
	.parameters = LIST_PARAMETERS,
	.access = ACCESS_VALUES,
	.handle = list_keys,
};
ROUTE(keys_route);
