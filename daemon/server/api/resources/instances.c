/* A class's live objects, and with a baseline those that were deleted since. */
#include "api/resources/allocation_values.h"
#include "api/resources/retention.h"
#include "api/route.h"
#include "api/table.h"
#include "base/cleanup.h"
#include "base/parallel.h"
#include "base/unknown.h"
#include "model/allocations.h"
#include "store/matches.h"

enum status { STATUS_CREATED, STATUS_ACTIVE, STATUS_DELETED, STATUS_ANY };
static const char *const status_names[] = { "created", "active", "deleted" };

/* One snapshot's part in the list. */
struct side {
	struct typed_graph heap;
	const struct dominators *dominators;
	const struct identity *identity;
	const struct allocations *allocations;
	const bool *members; /* by type */
	const bool *chosen;  /* by object, in place of that, for what one method allocated */
	uint32_t *objects;   /* by row; NULL in a comparison, whose rows are the objects themselves */
};

struct wanted {
	int status;	/* enum status */
	int generation; /* GENERATION_COUNT for any */
	bool has_stack;
};

static inline uint32_t object_of(const struct side *side, size_t row)
{
	return side->objects ? side->objects[row] : (uint32_t)row;
}

static bool has_stack(const struct side *side, uint32_t object)
{
	return side->allocations && allocations_find_object(side->allocations, object);
}

static union cell get_id(const void *side, size_t row)
{
	return (union cell){ .number = object_of(side, row) };
}

static union cell get_type(const void *source, size_t row)
{
	const struct side *side = source;
	return (union cell){
		.text = side->heap.types->types[graph_type(side->heap.graph, object_of(side, row))].name
	};
}

static union cell get_bytes(const void *source, size_t row)
{
	const struct side *side = source;
	return (union cell){ .number = graph_bytes(side->heap.graph, object_of(side, row)) };
}

static union cell get_retained(const void *source, size_t row)
{
	const struct side *side = source;
	return (union cell){ .number = dominators_retained(side->dominators, object_of(side, row)) };
}

static union cell get_has_stack(const void *side, size_t row)
{
	return (union cell){ .number = has_stack(side, object_of(side, row)) };
}

DEFINE_GET_MANY(get_id)
DEFINE_GET_MANY(get_type)
DEFINE_GET_MANY(get_bytes)
DEFINE_GET_MANY(get_retained)
DEFINE_GET_MANY(get_has_stack)

/* Neighbouring rows mostly share their segment, so it is searched for only when it changes. */
struct place {
	const struct graph_segment *segment;
	uint32_t first, end;
};

static inline const struct graph_segment *segment_of(struct place *last, const struct graph *graph,
						     uint32_t object)
{
	if (object < last->first || object >= last->end) {
		const struct graph_segment *segment = graph_segment_of(graph, object);
		*last = (struct place){ segment, segment->first_object, graph_segment_end(graph, segment) };
	}
	return last->segment;
}

static void get_address_many(const void *source, const uint32_t *rows, size_t count, union cell *restrict ret)
{
	const struct side *side = source;
	const struct graph *graph = side->heap.graph;
	struct place last = { 0 };
	for (size_t i = 0; i < count; i++) {
		uint32_t object = object_of(side, rows[i]);
		ret[i].number = graph->places_unknown
					? UNKNOWN
					: graph_address_in(graph, segment_of(&last, graph, object), object);
	}
}

static void get_generation_many(const void *source, const uint32_t *rows, size_t count,
				union cell *restrict ret)
{
	const struct side *side = source;
	struct place last = { 0 };
	for (size_t i = 0; i < count; i++)
		ret[i].text = side->heap.graph->places_unknown
				      ? NULL
				      : generation_names[segment_of(&last, side->heap.graph,
								    object_of(side, rows[i]))
								 ->generation];
}

static void get_identity_many(const void *source, const uint32_t *rows, size_t count,
			      union cell *restrict ret)
{
	const struct side *side = source;
	size_t hint = 0;
	get_address_many(source, rows, count, ret);
	for (size_t i = 0; i < count; i++)
		ret[i].number = identity_at(side->identity, ret[i].number, &hint) ?: UNKNOWN;
}

static enum status status_of(struct row_pair pair)
{
	return pair.baseline == NO_ROW	? STATUS_CREATED
	       : pair.current == NO_ROW ? STATUS_DELETED
					: STATUS_ACTIVE;
}

/* The context is the match, if there is one. */
static union cell get_status(const void *context, struct row_pair pair)
{
	return (union cell){ .text = context ? status_names[status_of(pair)] : NULL };
}

static union cell get_uncertain(const void *match, struct row_pair pair)
{
	return (union cell){ .number = match && pair.current != NO_ROW &&
				       object_match_is_uncertain(match, pair.current) };
}

static const struct column columns[] = {
	{ "id", CELL_ID, COLUMN_OWN, .get_many = get_id_many, .prefix = OBJECT_ID_PREFIX },
	{ "identity", CELL_ID, 0, .get_many = get_identity_many, .prefix = IDENTITY_PREFIX },
	{ "status", CELL_TEXT, 0, .of_pair = get_status },
	{ "uncertain", CELL_FLAG, 0, .of_pair = get_uncertain },
	{ "type", CELL_TEXT, 0, .get_many = get_type_many },
	{ "address", CELL_ADDRESS, COLUMN_FILTER, .get_many = get_address_many },
	{ "generation", CELL_TEXT, 0, .get_many = get_generation_many },
	{ "bytes", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, .get_many = get_bytes_many },
	{ "retained_bytes", CELL_NUMBER, COLUMN_FIGURE, .get_many = get_retained_many },
	{ "has_stack", CELL_FLAG, 0, .get_many = get_has_stack_many },
	{ NULL },
};
static const struct table table = { .name = "instances", .columns = columns, .sort = "-retained_bytes" };

static struct error *load_side(struct request *request, struct snapshot *snapshot, const struct type *type,
			       bool is_listed, struct side *ret)
{
	*ret = (struct side){ 0 };
	TRY(heap_analysis_graph(snapshot, &ret->heap));
	TRY(is_listed ? heap_analysis_dominators(snapshot, &ret->dominators) : NULL);
	TRY(snapshot_optional_section(snapshot, &identity_section, &ret->identity));
	TRY(snapshot_optional_section(snapshot, &allocations_section, &ret->allocations));
	if (!type)
		return method_members(request, snapshot, &ret->chosen);
	return class_members(request, ret->heap.types, type, &ret->members);
}

static size_t keep_those_with_stacks(const struct side *side, uint32_t *objects, size_t count)
{
	size_t kept = 0;
	for (size_t i = 0; i < count; i++)
		if (has_stack(side, objects[i]))
			objects[kept++] = objects[i];
	return kept;
}

struct choice {
	const struct side *side;
	const struct wanted *wanted;
};

static size_t keep_members(void *context, struct part part, void *out)
{
	const struct choice *choice = context;
	const struct graph *graph = choice->side->heap.graph;
	const bool *chosen = choice->side->chosen, *members = choice->side->members;
	const int generation = choice->wanted->generation;
	uint32_t *objects = out;
	size_t count = 0;
	for (size_t i = 0; i < graph->segment_count; i++) {
		const struct graph_segment *segment = &graph->segments[i];
		if (generation != GENERATION_COUNT && generation != (int)segment->generation)
			continue;
		size_t end = MIN((size_t)graph_segment_end(graph, segment), part.end);
		for (size_t at = MAX((size_t)segment->first_object, part.first); at < end; at++) {
			objects[count] = (uint32_t)at;
			count += (chosen ? chosen[at] : members[graph_type(graph, at)]) &
				 graph_is_live(graph, (uint32_t)at);
		}
	}
	return choice->wanted->has_stack ? keep_those_with_stacks(choice->side, objects, count) : count;
}

/* Lists the live members that pass the filters. The untouched part of a large list takes no memory. */
static struct error *select_objects(const struct side *side, const struct wanted *wanted, struct arena *arena,
				    uint32_t **ret, size_t *ret_count)
{
	size_t count = side->heap.graph->object_count;
	TRY_ALLOC(*ret = arena_new(arena, uint32_t, count));
	*ret_count =
		keep_in_parts(count, keep_members, &(struct choice){ side, wanted }, *ret, sizeof(**ret));
	return NULL;
}

struct pairing {
	const uint32_t *objects;
	const uint32_t *other; /* of their side of the match */
	int status;
};

_Static_assert(NO_OBJECT == NO_ROW, "a match is used as a row");

static size_t keep_current(void *context, struct part part, void *out)
{
	const struct pairing pairing = *(const struct pairing *)context;
	struct row_pair *pairs = out;
	size_t count = 0;
	for (size_t i = part.first; i < part.end; i++) {
		pairs[count] = (struct row_pair){ pairing.objects[i], pairing.other[pairing.objects[i]] };
		count += pairing.status == STATUS_ANY || pairing.status == (int)status_of(pairs[count]);
	}
	return count;
}

static size_t keep_deleted(void *context, struct part part, void *out)
{
	const struct pairing pairing = *(const struct pairing *)context;
	struct row_pair *pairs = out;
	size_t count = 0;
	for (size_t i = part.first; i < part.end; i++)
		if (pairing.other[pairing.objects[i]] == NO_OBJECT)
			pairs[count++] = (struct row_pair){ NO_ROW, pairing.objects[i] };
	return count;
}

static struct error *reply_compared(struct request *request, const struct wanted *wanted,
				    const struct side *current, const struct side *baseline,
				    const struct object_match *match)
{
	struct arena *arena = request_arena(request);
	uint32_t *now = NULL, *then = NULL;
	size_t now_count = 0, then_count = 0;
	if (wanted->status != STATUS_DELETED)
		TRY(select_objects(current, wanted, arena, &now, &now_count));
	if (wanted->status >= STATUS_DELETED)
		TRY(select_objects(baseline, wanted, arena, &then, &then_count));
	struct row_pair *pairs = arena_new(arena, struct row_pair, now_count + then_count);
	TRY_ALLOC(pairs);
	struct pairing living = { now, match->current.other, wanted->status };
	struct pairing deleted = { then, match->baseline.other, STATUS_DELETED };
	size_t count = keep_in_parts(now_count, keep_current, &living, pairs, sizeof(*pairs));
	count += keep_in_parts(then_count, keep_deleted, &deleted, pairs + count, sizeof(*pairs));
	struct listing listing = { .rows = { current, current->heap.graph->object_count },
				   .compared = true,
				   .baseline = { baseline, baseline->heap.graph->object_count },
				   .pairs = pairs,
				   .pair_count = count,
				   .context = match,
				   .notes = { match->caveat } };
	return table_reply(request, &table, &listing);
}

static struct error *read_wanted(struct request *request, struct wanted *ret)
{
	*ret = (struct wanted){ STATUS_ANY, GENERATION_COUNT, false };
	TRY(query_choice(request, "status", "created active deleted", &ret->status));
	TRY(query_choice(request, "generation", "gen0 gen1 gen2 loh poh frozen", &ret->generation));
	TRY(check_generation(request, ret->generation));
	if (ret->status != STATUS_ANY && !request_baseline(request))
		return error_new(ERROR_INVALID, "status compares two snapshots: add baseline=");
	return query_flag(request, "has_stack", &ret->has_stack);
}

static struct error *list_instances(struct request *request)
{
	struct snapshot *snapshot = request_snapshot(request);
	struct wanted wanted;
	const struct types *types;
	const struct type *type = NULL;
	struct side current, baseline;
	TRY(read_wanted(request, &wanted));
	TRY(snapshot_section(snapshot, &types_section, &types));
	if (!request_names_method(request))
		TRY(request_type(request, types, &type));
	TRY(load_side(request, snapshot, type, true, &current));

	_cleanup_error_ struct error *unmatched = NULL;
	if (request_baseline(request)) {
		const struct object_match *match = NULL;
		unmatched = snapshot_match_objects(snapshot, request_baseline(request), &match);
		if (!unmatched) {
			TRY(load_side(request, request_baseline(request), type,
				      wanted.status != STATUS_CREATED, &baseline));
			return reply_compared(request, &wanted, &current, &baseline, match);
		}
		if (wanted.status != STATUS_ANY ||
		    (unmatched->code != ERROR_CONFLICT && unmatched->code != ERROR_GONE))
			return TAKE_PTR(unmatched);
	}
	struct listing listing = { .rows.source = &current,
				   .notes = { unmatched ? unmatched->message : NULL } };
	TRY(select_objects(&current, &wanted, request_arena(request), &current.objects, &listing.rows.count));
	return table_reply(request, &table, &listing);
}

static const struct route instances_route = {
	.method = "GET",
	.path = "/api/v1/snapshots/{snapshot}/types/{type}/instances",
	.parameters = "baseline status generation has_stack " LIST_PARAMETERS,
	.handle = list_instances,
};
ROUTE(instances_route);
