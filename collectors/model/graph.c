#include "model/graph.h"

const char *const root_kind_names[ROOT_KIND_COUNT] = {
	"static", "thread_static", "strong_handle", "pinned_handle", "frozen", "finalizer_queue", "stack",
};

static const struct field root_fields[] = {
	FIELD(struct root, object),
	FIELD_ENUM(struct root, kind, ROOT_KIND_COUNT),
	FIELD(struct root, thread),
	FIELD_NULLABLE(struct root, name),
};
static const struct record_type root_record = RECORD_TYPE(struct root, root_fields);

static const struct field segment_fields[] = {
	FIELD(struct graph_segment, start),
	FIELD(struct graph_segment, size_bytes),
	FIELD(struct graph_segment, free_bytes),
	FIELD(struct graph_segment, first_object),
	FIELD_ENUM(struct graph_segment, generation, GENERATION_COUNT),
	FIELD(struct graph_segment, pinned_objects),
};
static const struct record_type segment_record = RECORD_TYPE(struct graph_segment, segment_fields);

static const struct field duplicate_fields[] = {
	FIELD(struct duplicate_strings, count),
	FIELD(struct duplicate_strings, bytes_each),
	FIELD_COLUMN(struct duplicate_strings, samples, sample_count),
};
static const struct record_type duplicate_record = RECORD_TYPE(struct duplicate_strings, duplicate_fields);

static const struct field graph_fields[] = {
	FIELD_COLUMN(struct graph, types, object_count),
	FIELD_COLUMN(struct graph, words, object_count),
	FIELD_DELTA_COLUMN(struct graph, offsets, object_count),
	FIELD_COLUMN(struct graph, states, object_count),
	FIELD_DELTA_COLUMN(struct graph, first_edges, first_edge_count),
	FIELD_DELTA_COLUMN(struct graph, edges, edge_count),
	FIELD_COLUMN(struct graph, edge_slots, edge_count),
	FIELD_LIST(struct graph, segments, segment_count, &segment_record),
	FIELD_LIST(struct graph, roots, root_count, &root_record),
	FIELD_LIST(struct graph, duplicates, duplicate_count, &duplicate_record),
	FIELD(struct graph, type_count),
	FIELD(struct graph, places_unknown),
};
static const struct record_type graph_record = RECORD_TYPE(struct graph, graph_fields);

static bool is_live_object(const struct graph *graph, uint32_t object)
{
	return object < graph->object_count && graph_is_live(graph, object);
}

static bool objects_are_valid(const struct graph *graph)
{
	if (graph->object_count >= NO_OBJECT || graph->first_edge_count != graph->object_count + 1 ||
	    graph->first_edges[0] != 0 || graph->first_edges[graph->object_count] != graph->edge_count)
		return false;
	bool valid = true;
	for (uint32_t i = 0; i < graph->object_count; i++) {
		uint32_t first = graph->first_edges[i], end = graph->first_edges[i + 1];
		valid &= graph->types[i] < graph->type_count && first <= end &&
			 (first == end || graph_is_live(graph, i));
	}
	for (size_t i = 0; i < graph->edge_count; i++)
		valid &= is_live_object(graph, graph->edges[i]);
	return valid;
}

static bool segments_are_valid(const struct graph *graph)
{
	if (graph->object_count && (!graph->segment_count || graph->segments[0].first_object))
		return false;
	for (size_t i = 0; i < graph->segment_count; i++) {
		const struct graph_segment *segment = &graph->segments[i];
		if (segment->first_object > graph_segment_end(graph, segment) ||
		    (i && segment->start < segment[-1].start))
			return false;
	}
	return true;
}

static struct error *validate_graph(const void *value)
{
	const struct graph *graph = value;
	bool valid = objects_are_valid(graph) && segments_are_valid(graph);
	for (size_t i = 0; valid && i < graph->root_count; i++)
		valid = is_live_object(graph, graph->roots[i].object) &&
			(!i || graph->roots[i - 1].kind <= graph->roots[i].kind);
	for (size_t i = 0; i < graph->duplicate_count; i++) {
		for (size_t j = 0; valid && j < graph->duplicates[i].sample_count; j++)
			valid = is_live_object(graph, graph->duplicates[i].samples[j]);
	}
	return valid ? NULL : error_new(ERROR_CORRUPT, "the object graph contradicts itself");
}

const struct section_type graph_section = { "graph", &graph_record, validate_graph };

struct error *graph_check_types(const struct graph *graph, const struct types *types)
{
	if (graph->type_count > types->type_count)
		return error_new(ERROR_CORRUPT, "the object graph has types that the snapshot does not list");
	return NULL;
}

const struct graph_segment *graph_segment_of(const struct graph *graph, uint32_t object)
{
	const struct graph_segment *segment = graph->segments;
	for (size_t count = graph->segment_count; count > 1; count -= count / 2)
		segment += segment[count / 2].first_object <= object ? count / 2 : 0;
	return segment;
}

uint64_t graph_address(const struct graph *graph, uint32_t object)
{
	return graph_segment_of(graph, object)->start + 8 * (uint64_t)graph->offsets[object];
}

enum generation graph_generation(const struct graph *graph, uint32_t object)
{
	return graph_segment_of(graph, object)->generation;
}

uint32_t graph_object_containing(const struct graph *graph, uint64_t address)
{
	const struct graph_segment *segment = graph->segments;
	for (size_t count = graph->segment_count; count > 1; count -= count / 2)
		segment += segment[count / 2].start <= address ? count / 2 : 0;
	if (!graph->segment_count || address - segment->start >= segment->size_bytes)
		return NO_OBJECT;
	uint64_t offset = (address - segment->start) / 8;
	uint32_t object = segment->first_object, end = graph_segment_end(graph, segment);
	for (uint32_t count = end - object; count > 1; count -= count / 2)
		object += graph->offsets[object + count / 2] <= offset ? count / 2 : 0;
	return object < end && offset - graph->offsets[object] < graph->words[object] ? object : NO_OBJECT;
}
