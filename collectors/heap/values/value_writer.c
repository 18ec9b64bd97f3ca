#include "heap/values/value_writer.h"

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/io.h"
#include "base/map.h"
#include "heap/values/sample.h"
#include "heap/walk/window.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	METHOD_TABLE_BYTES = 8,
	ARRAY_HEAD_BYTES = 8,
	STRING_HEAD_BYTES = 4,
	MAX_TYPES = 1 << 20,
	ARRAY_SHARE = 32
};

static int by_method_table(const void *a, const void *b)
{
	return COMPARE(((const struct value_type *)a)->method_table,
		       ((const struct value_type *)b)->method_table);
}

static bool want(struct map *seen, address_list *wanted, uint64_t method_table)
{
	return !method_table || map_find(seen, method_table) || seen->count == MAX_TYPES ||
	       (map_put(seen, method_table, 0) && vector_push(wanted, method_table));
}

static struct error *ask_about(struct layout_client *client, uint64_t *method_tables, size_t count,
			       struct arena *arena, struct value_types *ret)
{
	struct layout_request request = { .subjects = method_tables, .subject_count = count };
	_cleanup_error_ struct error *err = layout_ask(client, LAYOUT_VALUE_TYPES, &request, arena, ret);
	request.plain = true;
	return err && err->code == ERROR_CORRUPT
		       ? layout_ask(client, LAYOUT_VALUE_TYPES, &request, arena, ret)
		       : TAKE_PTR(err);
}

/* Those that have live objects, and the structs and enums inside them. */
static struct error *describe_types(const struct types *types, struct layout_client *client,
				    struct arena *arena, struct value_types *ret)
{
	_cleanup_vector_ VECTOR(struct value_type) described = { 0 };
	_cleanup_vector_ address_list wanted = { 0 };
	_cleanup_map_ struct map seen = { 0 };
	for (size_t i = 0; i < types->type_count; i++)
		TRY_ALLOC(!types->types[i].live.count || want(&seen, &wanted, types->types[i].method_table));
	for (size_t done = 0, batch; done < wanted.count; done += batch) {
		struct value_types answer;
		batch = MIN(wanted.count - done, LAYOUT_MAX_SUBJECTS);
		TRY(ask_about(client, wanted.items + done, batch, arena, &answer));
		for (const struct value_type *type = answer.types;
		     type < answer.types + MIN(answer.type_count, batch); type++) {
			TRY_ALLOC(vector_push(&described, *type));
			for (size_t i = 0; i < type->field_count; i++)
				TRY_ALLOC(want(&seen, &wanted, type->fields[i].type));
		}
	}
	vector_sort(&described, by_method_table);
	ret->type_count = described.count;
	TRY_ALLOC(ret->types = vector_to_arena(&described, arena));
	return NULL;
}

/* Arrays that hold references, and a dictionary's entries, are what collections keep their items in. */
static uint32_t byte_limit(const struct type *type, uint64_t array_bytes)
{
	if (type->is_string)
		return STRING_HEAD_BYTES + 2 * VALUES_MAX_STRING_LENGTH;
	if (type->is_array && !type->is_reference_array && !type->field_count &&
	    !strstr(type->name, ">.Entry["))
		return ARRAY_HEAD_BYTES + VALUES_MAX_PLAIN_BYTES;
	return (uint32_t)MAX(MIN(array_bytes, UINT32_MAX), VALUES_MAX_PLAIN_BYTES);
}

static struct error *copy_object(struct window *window, uint64_t address, uint32_t size,
				 struct buffer *pending, int fd)
{
	for (uint32_t done = 0, part; done < size; done += part) {
		part = MIN(size - done, WINDOW_MAX_SPAN);
		buffer_append(pending, window_span(window, address + done, part), part);
		if (pending->size < WINDOW_BYTES)
			continue;
		TRY(io_write_all(fd, pending->data, pending->size));
		buffer_truncate(pending, 0);
	}
	return buffer_check(pending);
}

static struct error *copy_objects(const struct value_sample *sample, const struct memory_reader *memory,
				  struct values *values, int fd)
{
	const struct graph *graph = sample->graph;
	_cleanup_buffer_ struct buffer pending = { 0 };
	_cleanup_free_ struct window *window = calloc(1, sizeof(*window));
	TRY_ALLOC(window);
	window->memory = memory;
	uint64_t end = 0;
	for (const struct graph_segment *segment = graph->segments;
	     segment < graph->segments + graph->segment_count; segment++) {
		window->limit = segment->start + segment->size_bytes;
		for (uint32_t object = segment->first_object; object < graph_segment_end(graph, segment);
		     object++) {
			if (sample->choices[object] == VALUE_LEFT_OUT)
				continue;
			uint32_t size = value_kept_bytes(sample, object);
			TRY(copy_object(window, graph_address_in(graph, segment, object) + METHOD_TABLE_BYTES,
					size, &pending, fd));
			values->objects[values->count] = object;
			values->drawn[values->count] = sample->choices[object] == VALUE_DRAWN;
			values->ends[values->count++] = end += size;
		}
	}
	if (window->failed_at)
		return error_new(ERROR_GONE, "the heap could not be read at 0x%" PRIx64, window->failed_at);
	return io_write_all(fd, pending.data, pending.size);
}

struct error *values_write(const struct heap_model *model, struct layout_client *client, uint64_t max_bytes,
			   int fd)
{
	_cleanup_arena_ struct arena arena = { 0 };
	size_t count = model->graph.object_count;
	uint32_t *limits = arena_new(&arena, uint32_t, model->types.type_count);
	struct value_sample sample = { &model->graph, &model->types, limits, max_bytes,
				       arena_new(&arena, uint8_t, count) };
	struct values values = { .objects = arena_new(&arena, uint32_t, count),
				 .ends = arena_new(&arena, uint64_t, count),
				 .drawn = arena_new(&arena, uint8_t, count) };
	TRY_ALLOC(limits && sample.choices && values.objects && values.ends && values.drawn);

	/* An earlier attempt may have written some. */
	if (ftruncate(fd, 0) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return error_os(errno, "making room for the values");
	/* Collections are cut only if not everything fits. */
	for (int attempt = 0; attempt < 2 && (!attempt || values.sampled); attempt++) {
		for (size_t i = 0; i < model->types.type_count; i++)
			limits[i] = byte_limit(&model->types.types[i],
					       attempt ? max_bytes / ARRAY_SHARE : max_bytes);
		TRY(value_sample_choose(&sample, &values.sampled));
	}
	TRY(copy_objects(&sample, &client->source->memory.reader, &values, fd));
	TRY(describe_types(&model->types, client, &arena, &values.types));

	_cleanup_buffer_ struct buffer record = { 0 };
	record_encode(&values_record, &values, &record);
	buffer_u64(&record, record.size);
	return buffer_check(&record) ?: io_write_all(fd, record.data, record.size);
}
