#include "heap/values/sample.h"

#include "base/arena.h"
#include "base/map.h"
#include "base/util.h"

#include <string.h>

/* Deep enough for an object's dictionary, its array and its first keys. */
enum { REFERRED_DEPTH = 3, REFERRED_EDGES = 64, OBJECT_OVERHEAD = 16 };

uint32_t value_kept_bytes(const struct value_sample *sample, uint32_t object)
{
	return (uint32_t)MIN(subtract_or_zero(graph_bytes(sample->graph, object), OBJECT_OVERHEAD),
			     sample->byte_limits[graph_type(sample->graph, object)]);
}

static uint64_t keep(const struct value_sample *sample, uint32_t object, enum value_choice choice)
{
	bool is_new = sample->choices[object] == VALUE_LEFT_OUT;
	sample->choices[object] = MAX(sample->choices[object], choice);
	return is_new ? VALUE_INDEX_BYTES + value_kept_bytes(sample, object) : 0;
}

/* `followed` has, for each object, how deep its references have been followed. Gives what that added. */
/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static uint64_t keep_referred(const struct value_sample *sample, uint8_t *followed, uint32_t object,
			      uint8_t depth)
{
	const struct graph *graph = sample->graph;
	uint64_t bytes = 0;
	if (followed[object] >= depth)
		return 0;
	followed[object] = depth;
	uint32_t first = graph_first_edge(graph, object), count = graph_end_edge(graph, object) - first;
	for (uint32_t i = 0;
	     i <
	     (sample->types->types[graph_type(graph, object)].is_array ? MIN(count, REFERRED_EDGES) : count);
	     i++) {
		uint32_t target = graph_edge_target(graph, first + i);
		bytes += keep(sample, target, VALUE_REFERRED);
		bytes += keep_referred(sample, followed, target, depth - 1);
	}
	return bytes;
}

/* Whether all fits, if each class may have `share` bytes drawn. */
static bool try_share(const struct value_sample *sample, const uint64_t *class_bytes, uint64_t share,
		      uint8_t *followed)
{
	const struct graph *graph = sample->graph;
	uint64_t bytes = 0;
	memset(sample->choices, VALUE_LEFT_OUT, graph->object_count);
	memset(followed, 0, graph->object_count);
	for (size_t i = 0; share && i < graph->duplicate_count; i++)
		for (size_t copy = 0; copy < graph->duplicates[i].sample_count; copy++)
			bytes += keep(sample, graph->duplicates[i].samples[copy], VALUE_REFERRED);
	for (uint32_t object = 0; object < graph->object_count && bytes <= sample->max_bytes; object++) {
		uint64_t whole = class_bytes[graph_type(graph, object)];
		if (graph_is_live(graph, object) && map_hash(&object, sizeof(object)) % whole < share) {
			bytes += keep(sample, object, VALUE_DRAWN);
			bytes += keep_referred(sample, followed, object, REFERRED_DEPTH);
		}
	}
	return bytes <= sample->max_bytes;
}

struct error *value_sample_choose(const struct value_sample *sample, bool *ret_sampled)
{
	const struct graph *graph = sample->graph;
	_cleanup_arena_ struct arena scratch = { 0 };
	uint64_t *class_bytes = arena_new(&scratch, uint64_t, graph->type_count), total = 0;
	uint8_t *followed = arena_new(&scratch, uint8_t, graph->object_count);
	TRY_ALLOC(class_bytes && followed);
	memset(sample->choices, VALUE_LEFT_OUT, graph->object_count);
	for (uint32_t object = 0; object < graph->object_count; object++) {
		uint64_t bytes = graph_is_live(graph, object) ? keep(sample, object, VALUE_DRAWN) : 0;
		class_bytes[graph_type(graph, object)] += bytes;
		total += bytes;
	}
	*ret_sampled = total > sample->max_bytes;
	for (uint64_t share = sample->max_bytes / 4;
	     *ret_sampled && !try_share(sample, class_bytes, share, followed);)
		share /= 2;
	return NULL;
}
