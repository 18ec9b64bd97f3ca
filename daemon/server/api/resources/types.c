/* The class list. */
#include <string.h>

#include "analysis/classes.h"
#include "api/resources/allocation_values.h"
#include "api/resources/retention.h"
#include "api/route.h"
#include "api/table.h"
#include "base/text.h"
#include "store/matches.h"
#include "watch/heap_analysis.h"

#define TYPES_PATH "/api/v1/snapshots/{snapshot}/types"

enum note { NOTE_RETAINED, NOTE_BASELINE_RETAINED, NOTE_TURNOVER };

struct side {
	const struct types *types;
	struct classes classes;
	uint64_t bytes;		  /* of them all */
	const uint64_t *retained; /* by type; NULL if unknown */
};

/* A class list, alone or beside its baseline's. */
struct class_list {
	int generation;
	struct side current, baseline;
	uint64_t *created, *deleted; /* by the current class and by the baseline's; NULL if unknown */
	uint64_t *uncertain;	     /* like `created` */
	struct listing listing;
};

static const struct class *class_at(const void *side, size_t row)
{
	return &((const struct side *)side)->classes.items[row];
}

static union cell id(const void *side, size_t row)
{
	return (union cell){ .number = class_at(side, row)->type };
}

static union cell name(const void *side, size_t row)
{
	return (union cell){ .text = class_at(side, row)->name };
}

static union cell label(const void *side, size_t row)
{
	return (union cell){ .text = class_at(side, row)->label };
}

static union cell module(const void *side, size_t row)
{
	return (union cell){ .text = class_at(side, row)->module };
}

static union cell count(const void *side, size_t row)
{
	return (union cell){ .number = class_at(side, row)->count };
}

static union cell bytes(const void *side, size_t row)
{
	return (union cell){ .number = class_at(side, row)->bytes };
}

static union cell retained_bytes(const void *side, size_t row)
{
	const uint64_t *retained = ((const struct side *)side)->retained;
	return (union cell){ .number = retained ? retained[class_at(side, row)->type] : UNKNOWN };
}

static union cell bytes_percent(const void *side, size_t row)
{
	return (union cell){ .real = 100 * known_share(class_at(side, row)->bytes,
						       ((const struct side *)side)->bytes) };
}

static union cell turnover(const uint64_t *counts, uint32_t row)
{
	return (union cell){ .number = !counts ? UNKNOWN : row == NO_ROW ? 0 : counts[row] };
}

static union cell created(const void *list, struct row_pair pair)
{
	return turnover(((const struct class_list *)list)->created, pair.current);
}

static union cell deleted(const void *list, struct row_pair pair)
{
	return turnover(((const struct class_list *)list)->deleted, pair.baseline);
}

static union cell uncertain(const void *list, struct row_pair pair)
{
	return turnover(((const struct class_list *)list)->uncertain, pair.current);
}

static const struct column columns[] = {
	{ "id", CELL_ID, COLUMN_OWN, .get = id, .prefix = TYPE_ID_PREFIX },
	{ "name", CELL_TEXT, COLUMN_CODE_NAME | COLUMN_FILTER, .get = name },
	{ "module", CELL_TEXT, COLUMN_FILTER, .get = module },
	{ "count", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, .get = count },
	{ "bytes", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, .get = bytes },
	{ "retained_bytes", CELL_NUMBER, COLUMN_FIGURE, .get = retained_bytes },
	{ "change.created", CELL_NUMBER, COLUMN_COMPARED | COLUMN_TOTAL, .of_pair = created },
	{ "change.deleted", CELL_NUMBER, COLUMN_COMPARED | COLUMN_TOTAL, .of_pair = deleted },
	{ "change.uncertain", CELL_NUMBER, COLUMN_COMPARED | COLUMN_TOTAL, .of_pair = uncertain },
	{ "bytes_percent", CELL_REAL, COLUMN_OWN, .get = bytes_percent },
	{ "label", CELL_TEXT, COLUMN_CODE_NAME | COLUMN_FILTER, .get = label },
	{ NULL },
};

static const struct table table = { .name = "types", .columns = columns, .sort = "-bytes" };

static struct error *load_types(struct request *request, struct snapshot *snapshot, const struct types **ret)
{
	struct snapshot *other =
		snapshot == request_snapshot(request) ? request_baseline(request) : request_snapshot(request);
	const struct snapshot_entry *own = snapshot_entry(snapshot),
				    *others = other ? snapshot_entry(other) : NULL;
	const struct types *better;
	TRY(snapshot_section(snapshot, &types_section, ret));
	if (!others || !others->has_heap || !text_equal(own->method, "events") ||
	    text_equal(others->method, "events") || !text_equal(own->target, others->target))
		return NULL;
	TRY(snapshot_section(other, &types_section, &better));
	return types_borrow_names(*ret, better, request_arena(request), ret);
}

static struct error *load_side(struct request *request, struct snapshot *snapshot, enum generation generation,
			       struct side *side, struct rows *rows)
{
	TRY(load_types(request, snapshot, &side->types));
	TRY(classes_list(side->types, generation, request_arena(request), &side->classes));
	for (size_t i = 0; i < side->classes.count; i++)
		side->bytes += side->classes.items[i].bytes;
	*rows = (struct rows){ .source = side, .count = side->classes.count };
	return NULL;
}

static struct error *pair_classes(struct arena *arena, struct class_list *list)
{
	struct listing *listing = &list->listing;
	struct class_pair *classes;

	TRY(classes_compare(&list->current.classes, &list->baseline.classes, arena, &classes,
			    &listing->pair_count));
	struct row_pair *pairs = arena_new(arena, struct row_pair, listing->pair_count);
	TRY_ALLOC(pairs);
	_Static_assert(NO_CLASS == NO_ROW, "a missing class is a missing row");
	for (size_t i = 0; i < listing->pair_count; i++)
		pairs[i] = (struct row_pair){ classes[i].current, classes[i].baseline };
	listing->pairs = pairs;
	listing->compared = true;
	return NULL;
}

/* The list is still worth having when a column is not, so the error that it consumes becomes a note. */
static const char *note_failure(struct request *request, const char *subject, struct error *error)
{
	const char *note = arena_printf(request_arena(request), "%s: %s", subject, error->message);
	error_destroy(error);
	return note ?: subject;
}

/* Gives a note if it cannot. */
static const char *add_retained(struct request *request, struct snapshot *snapshot, bool wait,
				struct side *side)
{
	bool is_baseline = snapshot == request_baseline(request);
	const struct retention *retention;
	struct error *error = heap_analysis_retention(snapshot, wait, &retention);

	if (error)
		return note_failure(request,
				    is_baseline ? "The baseline's retained sizes are unknown"
						: "Retained sizes are unknown",
				    error);
	if (!retention)
		return is_baseline ? "The baseline's retained sizes are still being worked out."
				   : "Retained sizes are still being worked out.";
	side->retained = retention->type_bytes;
	return NULL;
}

static struct error *load_retained(struct request *request, struct class_list *list)
{
	const char **notes = list->listing.notes;
	bool wait = strstr(query_text(request, "sort") ?: "", "retained_bytes");

	TRY(query_flag(request, "retained", &wait));
	if (list->generation != ALL_GENERATIONS) {
		notes[NOTE_RETAINED] = "Retained sizes are known for whole classes, not for one generation.";
		return NULL;
	}
	notes[NOTE_RETAINED] = add_retained(request, request_snapshot(request), wait, &list->current);
	if (request_baseline(request))
		notes[NOTE_BASELINE_RETAINED] =
			add_retained(request, request_baseline(request), wait, &list->baseline);
	return NULL;
}

static uint64_t *count_by_class(struct arena *arena, generation_counts *by_type, const struct side *side,
				enum generation generation)
{
	uint64_t *counts = arena_new(arena, uint64_t, side->classes.count);

	for (uint32_t type = 0; counts && type < side->types->type_count; type++)
		if (side->classes.of_type[type] != NO_CLASS)
			counts[side->classes.of_type[type]] +=
				object_match_count(by_type, side->types->type_count, type, generation);
	return counts;
}

static struct error *load_turnover(struct request *request, struct class_list *list)
{
	struct arena *arena = request_arena(request);
	const struct object_match *match;
	struct error *error =
		snapshot_match_objects(request_snapshot(request), request_baseline(request), &match);

	if (error) {
		list->listing.notes[NOTE_TURNOVER] =
			note_failure(request, "Only net changes are shown", error);
		return NULL;
	}
	list->listing.notes[NOTE_TURNOVER] = match->caveat;
	TRY_ALLOC(list->created =
			  count_by_class(arena, match->current.unmatched, &list->current, list->generation));
	TRY_ALLOC(list->deleted = count_by_class(arena, match->baseline.unmatched, &list->baseline,
						 list->generation));
	TRY_ALLOC(list->uncertain =
			  count_by_class(arena, match->uncertain_counts, &list->current, list->generation));
	return NULL;
}

static struct error *load(struct request *request, struct class_list *list)
{
	struct snapshot *baseline = request_baseline(request);
	struct listing *listing = &list->listing;

	*list = (struct class_list){ .generation = ALL_GENERATIONS, .listing.context = list };
	TRY(query_choice(request, "generation", "gen0 gen1 gen2 loh poh frozen", &list->generation));
	TRY(check_generation(request, list->generation));
	TRY(load_side(request, request_snapshot(request), list->generation, &list->current, &listing->rows));
	if (baseline) {
		TRY(error_wrap(
			load_side(request, baseline, list->generation, &list->baseline, &listing->baseline),
			"the baseline"));
		TRY(pair_classes(request_arena(request), list));
		TRY(load_turnover(request, list));
	}
	return load_retained(request, list);
}

static struct error *list_types(struct request *request)
{
	struct class_list list;
	int by_method = 0;

	TRY(query_choice(request, "group_by", "type method", &by_method));
	if (by_method)
		return reply_types_by_method(request);
	TRY(load(request, &list));
	return table_reply(request, &table, &list.listing);
}

static struct error *get_type(struct request *request)
{
	struct class_list list;
	uint64_t type;
	json_t *item;

	TRY(load(request, &list));
	TRY(request_path_id(request, "type", TYPE_ID_PREFIX, list.current.types->type_count, &type));
	uint32_t row = list.current.classes.of_type[type];
	if (row == NO_CLASS)
		return error_new(ERROR_NOT_FOUND, "%s has no live objects there",
				 list.current.types->types[type].name);
	TRY(table_item(&table, &list.listing, row, &item));
	return reply_json(request, 200, item);
}

static const struct route list_route = {
	.method = "GET",
	.path = TYPES_PATH,
	.parameters = "baseline generation retained group_by " LIST_PARAMETERS,
	.handle = list_types,
};
ROUTE(list_route);

static const struct route get_route = {
	.method = "GET",
	.path = TYPES_PATH "/{type}",
	.parameters = "baseline generation retained",
	.handle = get_type,
};
ROUTE(get_route);
