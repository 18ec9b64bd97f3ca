/* The class list. */
#include "analysis/classes.h"
#include "api/route.h"
#include "api/table.h"

#define TYPES_PATH "/api/v1/snapshots/{snapshot}/types"

struct side {
	const struct types *types;
	struct classes classes;
	const uint64_t *retained; /* by type; NULL if unknown */
};

/* A class list, alone or beside its baseline's. */
struct class_list {
	int generation;
	struct side current, baseline;
	uint64_t *created, *deleted; /* by the current class and by the baseline's; NULL if unknown */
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

static const struct column columns[] = {
	{ "id", CELL_ID, COLUMN_OWN, .get = id, .prefix = TYPE_ID_PREFIX },
	{ "name", CELL_TEXT, COLUMN_FILTER, .get = name },
	{ "module", CELL_TEXT, COLUMN_FILTER, .get = module },
	{ "count", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, .get = count },
	{ "bytes", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, .get = bytes },
	{ "retained_bytes", CELL_NUMBER, COLUMN_FIGURE, .get = retained_bytes },
	{ "change.created", CELL_NUMBER, COLUMN_COMPARED | COLUMN_TOTAL, .of_pair = created },
	{ "change.deleted", CELL_NUMBER, COLUMN_COMPARED | COLUMN_TOTAL, .of_pair = deleted },
	{ NULL },
};

static const struct table table = { .name = "types", .columns = columns, .sort = "-bytes" };

static struct error *load_side(struct request *request, struct snapshot *snapshot, enum generation generation,
			       struct side *side, struct rows *rows)
{
	TRY(snapshot_section(snapshot, &types_section, &side->types));
	TRY(classes_list(side->types, generation, request_arena(request), &side->classes));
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

static struct error *load(struct request *request, struct class_list *list)
{
	struct snapshot *baseline = request_baseline(request);
	struct listing *listing = &list->listing;

	*list = (struct class_list){ .generation = ALL_GENERATIONS, .listing.context = list };
	TRY(query_choice(request, "generation", "gen0 gen1 gen2 loh poh frozen", &list->generation));
	TRY(load_side(request, request_snapshot(request), list->generation, &list->current, &listing->rows));
	if (!baseline)
		return NULL;
	TRY(error_wrap(load_side(request, baseline, list->generation, &list->baseline, &listing->baseline),
		       "the baseline"));
	return pair_classes(request_arena(request), list);
}

static struct error *list_types(struct request *request)
{
	struct class_list list;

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
