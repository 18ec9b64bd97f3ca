#include "analysis/collections.h"

#include "base/text.h"
#include "base/unknown.h"
#include "base/util.h"

enum { ARRAY_OVERHEAD = 24 };

enum collection_kind collection_kind_of(const struct types *types, uint32_t type)
{
	if (types->types[type].is_array)
		return types->types[type].is_reference_array ? COLLECTION_ARRAY : NO_COLLECTION;
	for (; type != NO_TYPE; type = types->types[type].base) {
		const char *name = types->types[type].name;
		if (text_glob("System.Collections.Concurrent.ConcurrentDictionary<*>", name))
			return COLLECTION_CONCURRENT_DICTIONARY;
		if (text_glob("System.Collections.Concurrent.ConcurrentQueue<*>", name))
			return COLLECTION_CONCURRENT_QUEUE;
		if (text_starts_with(name, "System.Collections.") ||
		    text_equal(name, "System.IO.MemoryStream"))
			return COLLECTION_COUNTED;
	}
	return NO_COLLECTION;
}

static struct fill array_fill(const struct graph *graph, uint32_t array)
{
	struct fill fill = { 0, subtract_or_zero(graph_bytes(graph, array), ARRAY_OVERHEAD) / 8 };
	for_each_edge(edge, graph, array)
		fill.count += graph_edge_slot(graph, edge) < SLOT_UNKNOWN;
	return fill;
}

/* Each bucket starts a chain of nodes. In a file that was tampered with, a chain could be a circle. */
static struct fill concurrent_dictionary_fill(const struct heap_view *view, uint32_t object)
{
	uint32_t buckets = view_follow(view, view_follow(view, object, "_tables"), "_buckets");
	if (buckets == NO_OBJECT)
		return (struct fill){ UNKNOWN, UNKNOWN };
	struct fill fill = { 0, array_fill(view->graph, buckets).capacity };
	for_each_edge(edge, view->graph, buckets) {
		for (uint32_t node = graph_edge_target(view->graph, edge);
		     node != NO_OBJECT && fill.count < view->graph->object_count;
		     node = view_follow(view, node, "_next"))
			fill.count++;
	}
	/* It may have more entries than buckets. */
	fill.capacity = MAX(fill.capacity, fill.count);
	return fill;
}

static struct fill concurrent_queue_fill(const struct heap_view *view, uint32_t object)
{
	struct fill fill = { 0, 0 };
	uint32_t segment = view_follow(view, object, "_head");
	for (size_t left = view->graph->object_count; segment != NO_OBJECT && left--;
	     segment = view_follow(view, segment, "_nextSegment")) {
		struct fill part = counts_of_object(view->counts, segment);
		fill = (struct fill){ known_sum(fill.count, part.count),
				      known_sum(fill.capacity, part.capacity) };
	}
	return fill.capacity ? fill : (struct fill){ UNKNOWN, UNKNOWN };
}

struct fill collection_fill(const struct heap_view *view, enum collection_kind kind, uint32_t object)
{
	switch (kind) {
	case COLLECTION_COUNTED:
		/* An enumerator's state machine has a count of another kind. */
		return counts_of_object(view_type(view, object)->method_label ? NULL : view->counts, object);
	case COLLECTION_ARRAY:
		return array_fill(view->graph, object);
	case COLLECTION_CONCURRENT_DICTIONARY:
		return concurrent_dictionary_fill(view, object);
	case COLLECTION_CONCURRENT_QUEUE:
		return concurrent_queue_fill(view, object);
	default:
		return (struct fill){ UNKNOWN, UNKNOWN };
	}
}
