#include "analysis/waste.h"

#include "analysis/classes.h"
#include "analysis/collections.h"
#include "analysis/owners.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/intern.h"
#include "base/text.h"
#include "base/unknown.h"

/* A collection that has just doubled is half full, so only under a quarter is it sparse. */
enum { SPARSE_DIVISOR = 4, STORAGE_DEPTH = 3, EMPTY_ARRAY_BYTES = 24 };

const char *const waste_kind_names[WASTE_KIND_COUNT] = { "empty", "sparse", "duplicate_strings", "garbage" };

struct survey {
	const struct heap_view *view;
	enum waste_kind wanted;
	struct arena *arena;
	VECTOR(struct waste_row) rows;
	struct intern keys;  /* numbers the rows of collections, which come first */
	struct map by_group; /* a path group and a kind -> its row + 1 */
};

static void survey_deinit(struct survey *survey)
{
	vector_deinit(&survey->rows);
	intern_deinit(&survey->keys);
	map_deinit(&survey->by_group);
}

static bool is_wanted(const struct survey *survey, enum waste_kind kind)
{
	return survey->wanted == kind || survey->wanted == WASTE_KIND_COUNT;
}

/* A collection's arrays, tables and locks, as far as their shortest path leads through it. */
/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static uint64_t storage_bytes(const struct heap_view *view, uint32_t object, bool is_empty, unsigned depth)
{
	uint64_t bytes = 0;
	for_each_edge(edge, view->graph, object) {
		uint32_t part = graph_edge_target(view->graph, edge);
		const struct type *type = view_type(view, part);
		if (view->paths->referrers[part] != object)
			continue;
		if (type->is_array || (is_empty && text_equal(type->name, "System.Object")))
			bytes += graph_bytes(view->graph, part);
		bool leads_on = type->is_array
					? is_empty
					: text_starts_with(type->name, "System.Collections.Concurrent.");
		if (leads_on && depth < STORAGE_DEPTH)
			bytes += (is_empty && !type->is_array ? graph_bytes(view->graph, part) : 0) +
				 storage_bytes(view, part, is_empty, depth + 1);
	}
	return bytes;
}

static struct error *find_row(struct survey *survey, enum waste_kind kind, uint32_t object,
			      struct waste_row **ret)
{
	const struct heap_view *view = survey->view;
	const struct path_group *group = paths_group_of(view->paths, object);
	uint64_t *number = map_slot(&survey->by_group,
				    (uint64_t)(group - view->paths->groups) * WASTE_KIND_COUNT + kind);
	TRY_ALLOC(number);
	if (!*number) {
		_cleanup_buffer_ struct buffer key = { 0 };
		struct waste_row row = { waste_kind_names[kind], view_type(view, object)->name,
					 owners_nearest_field(view, group, survey->arena),
					 .bytes_each = UNKNOWN, .example = object };
		uint32_t index;
		TRY_ALLOC(row.owner);
		buffer_printf(&key, "%d %s\n%s", kind, row.type, row.owner);
		TRY(buffer_check(&key) ?: intern_add(&survey->keys, key.data, key.size, &index));
		TRY_ALLOC(index < survey->rows.count || vector_push(&survey->rows, row));
		*number = index + 1;
	}
	*ret = &survey->rows.items[*number - 1];
	return NULL;
}

/* Its collection answers for it, and the runtime for its own arrays. */
static bool is_storage(const struct heap_view *view, const uint8_t *kinds, uint32_t object)
{
	uint32_t referrer = view->paths->referrers[object];
	if (referrer == NO_OBJECT)
		return view_type(view, object)->is_array &&
		       !view->graph->roots[paths_group_of(view->paths, object)->root].name;
	enum collection_kind above = kinds[graph_type(view->graph, referrer)];
	return above != NO_COLLECTION && above != COLLECTION_ARRAY;
}

static struct error *add_collection(struct survey *survey, const uint8_t *kinds, uint32_t object)
{
	const struct heap_view *view = survey->view;
	bool is_array = view_type(view, object)->is_array;
	uint64_t own_bytes = graph_bytes(view->graph, object);
	struct fill fill = is_array && own_bytes == EMPTY_ARRAY_BYTES
				   ? (struct fill){ 0, 0 }
				   : collection_fill(view, kinds[graph_type(view->graph, object)], object);
	enum waste_kind kind = fill.count ? WASTE_SPARSE : WASTE_EMPTY;
	if (!is_known(fill.count) ||
	    (fill.count && fill.count * SPARSE_DIVISOR >= known_or(fill.capacity, 0)) ||
	    !is_wanted(survey, kind) || is_storage(view, kinds, object))
		return NULL;

	uint64_t storage = is_array ? own_bytes - MIN(own_bytes, EMPTY_ARRAY_BYTES)
				    : storage_bytes(view, object, !fill.count, 1);
	struct waste_row *row;
	TRY(find_row(survey, kind, object, &row));
	row->count++;
	row->used += fill.count;
	row->capacity = known_sum(row->capacity, fill.capacity);
	row->wasted_bytes +=
		fill.count ? (uint64_t)((double)storage * (1 - known_share(fill.count, fill.capacity)))
			   : own_bytes + (is_array ? 0 : storage);
	return NULL;
}

static struct error *add_collections(struct survey *survey)
{
	const struct heap_view *view = survey->view;
	const struct graph *graph = view->graph;
	_cleanup_arena_ struct arena scratch = { 0 };
	uint8_t *kinds = arena_new(&scratch, uint8_t, view->types->type_count);
	TRY_ALLOC(kinds);
	for (uint32_t type = 0; type < view->types->type_count; type++)
		kinds[type] = collection_kind_of(view->types, type);
	for (uint32_t object = 0; object < graph->object_count; object++) {
		bool is_candidate = kinds[graph_type(graph, object)] ||
				    (graph_bytes(graph, object) == EMPTY_ARRAY_BYTES &&
				     view_type(view, object)->is_array);
		if (is_candidate && paths_group_of(view->paths, object))
			TRY(add_collection(survey, kinds, object));
	}
	return NULL;
}

/* The sample whose group has most of the samples. */
static uint32_t typical_copy(const struct paths *paths, const struct duplicate_strings *value)
{
	uint32_t best = NO_OBJECT;
	for (size_t i = 0, most = 0; i < value->sample_count; i++) {
		const struct path_group *group = paths_group_of(paths, value->samples[i]);
		size_t alike = 0;
		for (size_t j = 0; group && j < value->sample_count; j++)
			alike += paths_group_of(paths, value->samples[j]) == group;
		if (alike > most) {
			most = alike;
			best = value->samples[i];
		}
	}
	return best;
}

static struct error *add_duplicates(struct survey *survey)
{
	const struct heap_view *view = survey->view;
	for (size_t i = 0; i < view->graph->duplicate_count; i++) {
		const struct duplicate_strings *value = &view->graph->duplicates[i];
		uint32_t copy = typical_copy(view->paths, value);
		if (copy == NO_OBJECT)
			continue;
		const char *owner =
			owners_nearest_field(view, paths_group_of(view->paths, copy), survey->arena);
		TRY_ALLOC(owner &&
			  vector_push(&survey->rows,
				      (struct waste_row){ waste_kind_names[WASTE_DUPLICATE_STRINGS],
							  view_type(view, copy)->name, owner, value->count,
							  (value->count - 1) * value->bytes_each, UNKNOWN,
							  UNKNOWN, value->bytes_each, .example = copy }));
	}
	return NULL;
}

static struct error *add_garbage(struct survey *survey)
{
	const struct types *types = survey->view->types;
	_cleanup_arena_ struct arena scratch = { 0 };
	struct type_totals *totals = arena_new(&scratch, struct type_totals, types->type_count);
	uint32_t *classes;
	TRY_ALLOC(totals);
	TRY(classes_representatives(types, &scratch, &classes));
	for (size_t i = 0; i < types->type_count; i++) {
		totals[classes[i]].count += types->types[i].garbage.count;
		totals[classes[i]].bytes += types->types[i].garbage.bytes;
	}
	for (size_t i = 0; i < types->type_count; i++)
		TRY_ALLOC(!totals[i].count ||
			  vector_push(&survey->rows,
				      (struct waste_row){ waste_kind_names[WASTE_GARBAGE],
							  type_label(&types->types[i]), NULL, totals[i].count,
							  totals[i].bytes, UNKNOWN, UNKNOWN, UNKNOWN,
							  .example = UNKNOWN }));
	return NULL;
}

struct error *waste_list(const struct heap_view *view, enum waste_kind kind, struct arena *arena,
			 struct waste_row **ret, size_t *ret_count)
{
	_cleanup_(survey_deinit) struct survey survey = { view, kind, .arena = arena };
	if (view->graph && (is_wanted(&survey, WASTE_EMPTY) || is_wanted(&survey, WASTE_SPARSE)))
		TRY(add_collections(&survey));
	if (view->graph && is_wanted(&survey, WASTE_DUPLICATE_STRINGS))
		TRY(add_duplicates(&survey));
	if (is_wanted(&survey, WASTE_GARBAGE))
		TRY(add_garbage(&survey));
	*ret_count = survey.rows.count;
	TRY_ALLOC(*ret = vector_to_arena(&survey.rows, arena));
	return NULL;
}
