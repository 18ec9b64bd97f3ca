#include "analysis/values/tally.h"

#include "analysis/heap_view.h"
#include "analysis/values/entries.h"
#include "analysis/values/prefixes.h"
#include "base/cleanup.h"
#include "base/map.h"
#include "base/text.h"
#include "base/unknown.h"
#include "base/util.h"

#include <string.h>

enum { NAMES_IN_ERROR = 30, MAX_FIELD_DEPTH = 16 };

struct counter {
	const struct value_view *view;
	const struct tally_query *query;
	struct arena *arena;
	struct tally *tally;
	char *names[MAX_FIELD_DEPTH];
	size_t name_count;

	uint64_t population; /* 0 in the first pass, which only finds it */
	uint64_t seen;
	uint32_t owner;
	struct value lacking; /* the last that had no field of the name */
	const char *lacked;
	bool found, failed;
	uint8_t *weighed; /* by object */
	struct buffer text;
	struct map index; /* from a value's hash to its row, plus one */
	VECTOR(struct tally_row) rows;
};

static void counter_deinit(struct counter *counter)
{
	buffer_deinit(&counter->text);
	map_deinit(&counter->index);
	free(counter->rows.items);
}

static uint64_t weigh_once(struct counter *counter, uint32_t object)
{
	if (object == NO_OBJECT || counter->weighed[object])
		return 0;
	counter->weighed[object] = true;
	return graph_bytes(counter->view->graph, object);
}

/* Two values that were cut may differ in the rest, so they count as one only if they are one object. */
static bool add(struct counter *counter, struct shown_value shown)
{
	const char *text = buffer_text(&counter->text);
	uint64_t *slot = map_slot(
		&counter->index,
		map_hash(text, counter->text.size) +
			(shown.cut ? (uint64_t)(shown.object == NO_OBJECT ? counter->seen : shown.object) + 1
				   : 0) *
				VALUE_KIND_COUNT +
			shown.kind);
	if (!slot)
		return false;
	if (!*slot) {
		struct tally_row row = { arena_strdup(counter->arena, text), value_kind_names[shown.kind],
					 .example = counter->query->keys && shown.object != NO_OBJECT
							    ? shown.object
							    : counter->owner,
					 .cut = shown.cut };
		if (!row.text || !vector_push(&counter->rows, row))
			return false;
		*slot = counter->rows.count;
	}
	struct tally_row *row = &counter->rows.items[*slot - 1];
	row->count++;
	row->bytes += weigh_once(counter, shown.object) +
		      (counter->query->keys ? 0 : weigh_once(counter, counter->owner));
	counter->tally->counted++;
	return true;
}

/* With no `value`, the object itself is counted. */
static void count_value(struct counter *counter, const struct value *value, uint32_t object)
{
	counter->seen++;
	if (!counter->population || counter->failed ||
	    map_hash(&counter->seen, sizeof(counter->seen)) % counter->population >= TALLY_MAX_COUNTED)
		return;
	buffer_truncate(&counter->text, 0);
	struct shown_value shown = value ? value_format(counter->view, *value, &counter->text)
					 : value_format_object(counter->view, object, &counter->text);
	if (shown.kind == VALUE_UNREAD)
		counter->tally->sampled = true;
	else
		counter->failed = !add(counter, shown);
}

static void count_key(void *counter, const struct value *key, const struct value *value)
{
	(void)value;
	if (key)
		count_value(counter, key, NO_OBJECT);
}

/* Or, of a node whose key is a struct, that key. */
static void count_drawn_key(struct counter *counter, uint32_t object, bool is_node)
{
	struct value key =
		is_node ? value_member(counter->view, value_of_object(counter->view, object), "_key")
			: (struct value){ 0 };
	counter->found = true;
	if (value_is_drawn(counter->view, object))
		count_value(counter, is_node ? &key : NULL, object);
	else
		counter->tally->sampled = true;
}

/* The graph has every key that is an object, wherever the table's bytes were cut. False if it shows none. */
static bool count_keys_by_graph(struct counter *counter, uint32_t table)
{
	const struct graph *graph = counter->view->graph;
	const struct heap_view heap = { graph, .types = counter->view->types };
	uint32_t entries = view_follow(&heap, table, "_entries");
	uint32_t array = entries != NO_OBJECT
				 ? entries
				 : view_follow(&heap, view_follow(&heap, table, "_tables"), "_buckets");
	size_t count = 0;
	if (array == NO_OBJECT || (entries != NO_OBJECT && !text_starts_with(view_type(&heap, array)->name,
									     "System.Collections.Generic.")))
		return false;
	for_each_edge(edge, graph, array) {
		const char *field = view_edge_field(&heap, array, edge);
		uint32_t node = graph_edge_target(graph, edge);
		if (entries != NO_OBJECT && (text_equal(field, "key") || text_equal(field, "Value"))) {
			count_drawn_key(counter, node, false);
			count++;
		}
		for (; entries == NO_OBJECT && node != NO_OBJECT && count++ < graph->object_count;
		     node = view_follow(&heap, node, "_next")) {
			uint32_t key = view_follow(&heap, node, "_key");
			count_drawn_key(counter, key == NO_OBJECT ? node : key, key == NO_OBJECT);
		}
	}
	return count;
}

static void count_keys(struct counter *counter, uint32_t table)
{
	struct entries entries = { count_key, .context = counter };
	if (count_keys_by_graph(counter, table) || !entries_list(counter->view, table, &entries))
		return;
	counter->found |= entries.has_keys;
	counter->tally->first_only |= entries.listed != entries.count;
	counter->tally->sampled |= counter->tally->first_only;
}

static void count_object(struct counter *counter, uint32_t object)
{
	const struct value_view *view = counter->view;
	struct value value = value_of_object(view, object);
	counter->owner = object;
	for (size_t i = 0; i < counter->name_count && value.bytes && !value_is_null(value); i++) {
		struct value whole = value_follow(view, value);
		if (whole.bytes && !value_find_field(whole, counter->names[i])) {
			counter->lacking = whole;
			counter->lacked = counter->names[i];
			return;
		}
		value = value_member(view, whole, counter->names[i]);
		counter->found |= i + 1 == counter->name_count && !counter->query->keys;
	}
	if (counter->query->keys)
		count_keys(counter, counter->name_count ? value_target(view, value) : object);
	else
		count_value(counter, counter->name_count ? &value : NULL, object);
}

static void count_all(struct counter *counter)
{
	const struct graph *graph = counter->view->graph;
	const bool *members = counter->query->members;
	if (!members)
		count_object(counter, counter->query->object);
	for (uint32_t object = 0; members && object < graph->object_count; object++) {
		if (!members[graph_type(graph, object)] || !graph_is_live(graph, object))
			continue;
		if (value_is_drawn(counter->view, object))
			count_object(counter, object);
		else
			counter->tally->sampled = true;
	}
}

static struct error *refuse_field(const struct counter *counter)
{
	_cleanup_buffer_ struct buffer names = { 0 };
	const struct value_type *type =
		counter->lacking.element == ELEMENT_VALUE_TYPE ? counter->lacking.type : NULL;
	for (size_t i = 0; type && i < MIN(type->field_count, (size_t)NAMES_IN_ERROR); i++)
		buffer_printf(&names, "%s%s", i ? ", " : "; it has ", type->fields[i].name);
	return error_new(ERROR_INVALID, "%s has no field \"%s\"%s", type ? type->name : "that value",
			 counter->lacked, buffer_text(&names));
}

struct error *tally_values(const struct value_view *view, const struct tally_query *query,
			   struct arena *arena, struct tally *ret)
{
	_cleanup_(counter_deinit) struct counter counter = {
		view, query, arena, ret, .weighed = arena_new(arena, uint8_t, view->graph->object_count)
	};
	char *path = query->field ? arena_strdup(arena, query->field) : NULL;
	TRY_ALLOC(counter.weighed && (path || !query->field));
	*ret = (struct tally){ 0 };
	while (path && counter.name_count < MAX_FIELD_DEPTH)
		counter.names[counter.name_count++] = strsep(&path, ".");
	if (path)
		return error_new(ERROR_INVALID, "field has more than %d names", MAX_FIELD_DEPTH);

	count_all(&counter);
	if (!counter.found && counter.lacked)
		return refuse_field(&counter);
	if (!counter.found && query->keys && !ret->sampled)
		return error_new(
			ERROR_INVALID,
			"there is no Dictionary, ConcurrentDictionary or HashSet there, so it has no keys");
	counter.population = counter.seen;
	ret->sampled |= counter.population > TALLY_MAX_COUNTED;
	count_all(&counter);

	TRY_ALLOC(!counter.failed && !counter.text.failed);
	vector_for_each(row, &counter.rows)
		row->share = (double)row->count / (double)ret->counted;
	ret->row_count = counter.rows.count;
	TRY_ALLOC(ret->rows = vector_to_arena(&counter.rows, arena));
	return prefixes_find(ret, arena);
}
