#include "heap/walk/count_reader.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "heap/walk/walk.h"
#include "heap/walk/window.h"

enum { MAX_BASES = 256 };

#define GENERIC "System.Collections.Generic."
#define CACHING "Microsoft.Extensions.Caching.Memory."

/* The first row whose type and fields fit wins. */
static const struct counted_kind {
	const char *prefix;	  /* of the name of a type, or of one of its bases */
	const char *count, *less; /* fields: the count is the first less the second */
	const char *storage;	  /* an array, whose length is the capacity */
	const char *limit;	  /* or the capacity itself; negative for none */
	bool is_ring, is_await;
} counted_kinds[] = {
	{ GENERIC "List<", "_size", .storage = "_items" },
	{ GENERIC "Dictionary<", "_count", "_freeCount", .storage = "_entries" },
	{ GENERIC "HashSet<", "_count", "_freeCount", .storage = "_entries" },
	{ GENERIC "Queue<", "_size", .storage = "_array" },
	{ GENERIC "Stack<", "_size", .storage = "_array" },
	{ GENERIC "Deque<", "_size", .storage = "_array" },
	{ GENERIC "PriorityQueue<", "_size", .storage = "_nodes" },
	{ GENERIC "SortedList<", "_size", .storage = "keys" },
	{ GENERIC "OrderedDictionary<", "_count", .storage = "_entries" },
	{ GENERIC "LinkedList<", .count = "count" },
	{ GENERIC "SortedSet<", .count = "count" },
	{ "System.Collections.ArrayList", "_size", .storage = "_items" },
	{ "System.Collections.Hashtable", "_count", .storage = "_buckets" },
	{ "System.Collections.Concurrent.ConcurrentQueueSegment<", "_headAndTail.Tail", "_headAndTail.Head",
	  .storage = "_slots", .is_ring = true },
	{ "System.IO.MemoryStream", "_length", "_origin", .storage = "_buffer" },
	{ "System.Threading.Channels.BoundedChannel<", .limit = "_bufferedCapacity" },
	{ CACHING "MemoryCache.CoherentState", .count = "_cacheSize" },
	{ CACHING "MemoryCacheOptions", .limit = "_sizeLimit" },
	/* A state machine is a struct inside its box or, in a debug build, an object of its own. */
	{ "", "StateMachine.<>1__state", .is_await = true },
	{ "", "<>1__state", .is_await = true },
};

void count_reader_deinit(struct count_reader *reader)
{
	vector_deinit(&reader->recipes);
	vector_deinit(&reader->objects);
	vector_deinit(&reader->counts);
	vector_deinit(&reader->capacities);
	free(TAKE_PTR(reader->window));
}

/* False if the field is wanted and is not there. */
static bool place_number(const struct layout_type *type, const char *name, struct number_place *ret)
{
	const struct layout_field *field = name ? layout_find_field(type, name) : NULL;
	if (!field || (field->scalar_size != sizeof(int32_t) && field->scalar_size != sizeof(int64_t)) ||
	    (uint64_t)field->offset + field->scalar_size + 8 > type->base_size)
		return !name;
	*ret = (struct number_place){ field->offset, field->scalar_size };
	return true;
}

static struct count_recipe recipe_for(const struct walk *walk, const struct layout_type *type)
{
	const struct layout_type *base = type;
	for (int i = 0; base && !type->component_size && i < MAX_BASES;
	     i++, base = walk_type_details(walk, base->parent)) {
		if (!base->name || !layout_lists_scalars(base->name))
			continue;
		for (const struct counted_kind *kind = counted_kinds;
		     kind < counted_kinds + ARRAY_SIZE(counted_kinds); kind++) {
			struct count_recipe recipe = { .kind = kind };
			if (!text_starts_with(base->name, kind->prefix) ||
			    !place_number(type, kind->count, &recipe.count) ||
			    !place_number(type, kind->less, &recipe.less) ||
			    !place_number(type, kind->limit, &recipe.limit))
				continue;
			const struct layout_field *storage =
				kind->storage ? layout_find_field(type, kind->storage) : NULL;
			recipe.storage_slot = storage ? storage->offset / 8 : 0;
			return recipe;
		}
	}
	return (struct count_recipe){ 0 };
}

/* Of the types that have been learnt since the last call. */
static struct error *add_recipes(struct walk *walk)
{
	_cleanup_vector_ address_list method_tables = { 0 };
	TRY(shapes_list_from(&walk->shapes, walk->counts.recipes.count, &method_tables));
	vector_for_each(method_table, &method_tables) {
		const struct layout_type *type = walk_type_details(walk, *method_table);
		if (!type)
			break;
		TRY_ALLOC(vector_push(&walk->counts.recipes, recipe_for(walk, type)));
	}
	return NULL;
}

static int64_t read_number(struct window *window, uint64_t object, struct number_place place)
{
	int64_t wide = 0;
	if (place.size)
		memcpy(&wide, window_span(window, object + place.offset, place.size), place.size);
	return place.size == sizeof(int32_t) ? (int32_t)wide : wide;
}

static uint32_t narrow(int64_t number)
{
	return number < 0 ? COUNT_UNKNOWN : (uint32_t)MIN(number, (int64_t)COUNT_HUGE);
}

static uint32_t read_count(struct window *window, uint64_t object, const struct count_recipe *recipe)
{
	int64_t count = read_number(window, object, recipe->count),
		less = read_number(window, object, recipe->less);
	if (recipe->kind->is_await)
		return count < 0 ? 0 : (uint32_t)count + 1;
	if (recipe->kind->is_ring)
		return (uint32_t)(count - less);
	return recipe->count.size && less >= 0 && count >= less ? narrow(count - less) : COUNT_UNKNOWN;
}

struct error *walk_read_counts(struct walk *walk, const struct memory_reader *heap,
			       struct scanned_segment scanned)
{
	const struct graph *graph = &walk->model.graph;
	struct count_reader *reader = &walk->counts;
	TRY(add_recipes(walk));
	TRY_ALLOC(reader->window = reader->window ?: calloc(1, sizeof(*reader->window)));
	struct window *window = reader->window;
	window->memory = heap;
	window->size = 0;
	window->limit = scanned.segment->start + scanned.segment->size_bytes;

	struct packed_reader types = graph_read_types(graph);
	for (uint32_t object = scanned.first_object; object < scanned.end_object; object++) {
		const struct count_recipe *recipe = &reader->recipes.items[packed_read(&types, object)];
		if (!recipe->kind)
			continue;
		uint64_t address = graph_address_in(graph, scanned.segment, object);
		window_span(window, address, sizeof(uint64_t)); /* so that it only ever moves forward */
		uint32_t limit = recipe->limit.size ? narrow(read_number(window, address, recipe->limit))
						    : COUNT_UNKNOWN;
		TRY_ALLOC(vector_push(&reader->objects, object) && vector_push(&reader->capacities, limit) &&
			  vector_push(&reader->counts, read_count(window, address, recipe)));
	}
	__atomic_store_n(&reader->published_count, reader->objects.count, __ATOMIC_RELAXED);
	if (window->failed_at)
		return error_new(ERROR_GONE, "the heap could not be read at 0x%" PRIx64, window->failed_at);
	return NULL;
}

static uint32_t length_in_slot(const struct walk *walk, uint32_t object, uint32_t slot)
{
	const struct graph *graph = &walk->model.graph;
	for (uint32_t edge = graph_first_edge(graph, object); edge < graph_end_edge(graph, object); edge++) {
		uint32_t array = graph_edge_target(graph, edge);
		if (graph_edge_slot(graph, edge) != slot)
			continue;
		const struct shape *shape =
			array < EDGE_DROPPED ? walk->shapes.all.items[graph_type(graph, array)] : NULL;
		if (!shape || !shape->is_array)
			return COUNT_UNKNOWN;
		return (uint32_t)((graph_bytes(graph, array) - shape->base_size -
				   (graph->states[array] & OBJECT_PADDING_MASK)) /
				  shape->component_size);
	}
	return 0;
}

void walk_find_capacities(struct walk *walk)
{
	struct count_reader *reader = &walk->counts;
	for (size_t i = 0; i < reader->objects.count; i++) {
		uint32_t object = reader->objects.items[i], *count = &reader->counts.items[i];
		const struct count_recipe *recipe =
			&reader->recipes.items[graph_type(&walk->model.graph, object)];
		if (!recipe->storage_slot)
			continue;
		uint32_t capacity = reader->capacities.items[i] =
			length_in_slot(walk, object, recipe->storage_slot);
		/* A queue closes a segment by moving its tail on by twice its length. */
		if (recipe->kind->is_ring && capacity)
			*count = (uint32_t)(*count % (2 * (uint64_t)capacity));
		/* A thread was stopped while it changed the collection. */
		if (*count > capacity)
			*count = COUNT_UNKNOWN;
	}
}

struct error *walk_keep_live_counts(struct walk *walk)
{
	struct count_reader *reader = &walk->counts;
	struct heap_model *model = &walk->model;
	struct counts *kept = &model->counts;
	for (size_t i = 0; i < reader->objects.count; i++) {
		if (!graph_is_live(&model->graph, reader->objects.items[i]))
			continue;
		reader->objects.items[kept->count] = reader->objects.items[i];
		reader->counts.items[kept->count] = reader->counts.items[i];
		reader->capacities.items[kept->count++] = reader->capacities.items[i];
	}
	reader->objects.count = reader->counts.count = reader->capacities.count = kept->count;
	TRY_ALLOC(kept->objects = vector_to_arena(&reader->objects, &model->arena));
	vector_deinit(&reader->objects);
	TRY_ALLOC(kept->counts = vector_to_arena(&reader->counts, &model->arena));
	vector_deinit(&reader->counts);
	TRY_ALLOC(kept->capacities = vector_to_arena(&reader->capacities, &model->arena));
	count_reader_deinit(reader);
	return NULL;
}
