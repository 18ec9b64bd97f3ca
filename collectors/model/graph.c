#include "model/graph.h"

#include <stdatomic.h>

#include "base/parallel.h"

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
	FIELD_PACKED(struct graph, types, object_count, uint32_t, FIELD_KIND_COLUMN),
	FIELD_PACKED(struct graph, words, object_count, uint32_t, FIELD_KIND_COLUMN),
	FIELD_PACKED(struct graph, offsets, object_count, uint32_t, FIELD_KIND_DELTA_COLUMN),
	FIELD_COLUMN(struct graph, states, object_count),
	FIELD_PACKED(struct graph, first_edges, first_edge_count, uint32_t, FIELD_KIND_DELTA_COLUMN),
	FIELD_DELTA_COLUMN(struct graph, edges, edge_count),
	FIELD_PACKED(struct graph, edge_slots, edge_count, uint16_t, FIELD_KIND_COLUMN),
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

struct check {
	const struct graph *graph;
	atomic_bool failed;
};

static void check_objects(void *context, struct part part)
{
	struct check *check = context;
	const struct graph graph = *check->graph;
	bool valid = true;
	for (uint32_t i = (uint32_t)part.first, first = graph_first_edge(&graph, i), end; i < part.end;
	     i++, first = end) {
		end = graph_end_edge(&graph, i);
		valid &= (graph_type(&graph, i) < graph.type_count) & (first <= end) &
			 ((first == end) | graph_is_live(&graph, i));
	}
	if (!valid)
		check->failed = true;
}

static void check_edges(void *context, struct part part)
{
	struct check *check = context;
	const struct graph graph = *check->graph;
	bool valid = true;
	for (size_t i = part.first; i < part.end; i++)
		valid &= is_live_object(&graph, graph.edges[i]);
	if (!valid)
		check->failed = true;
}

static bool objects_are_valid(const struct graph *graph)
{
	if (graph->object_count >= NO_OBJECT || graph->first_edge_count != graph->object_count + 1 ||
	    graph_first_edge(graph, 0) != 0 ||
	    graph_first_edge(graph, (uint32_t)graph->object_count) != graph->edge_count)
		return false;
	struct check check = { graph, false };
	run_in_parts(graph->object_count, check_objects, &check);
	run_in_parts(graph->edge_count, check_edges, &check);
	return !check.failed;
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
	return graph_address_in(graph, graph_segment_of(graph, object), object);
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
		object += graph_offset(graph, object + count / 2) <= offset ? count / 2 : 0;
	return object < end && offset - graph_offset(graph, object) < graph_bytes(graph, object) / 8
		       ? object
		       : NO_OBJECT;
}
