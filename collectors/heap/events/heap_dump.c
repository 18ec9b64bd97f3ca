#include "base/unknown.h"
#include "diagnostics/session.h"
#include "heap/events/dump_state.h"
#include "heap/walk/gc_settings.h"

#include <inttypes.h>

/*
 * Measured on a heap of 110-byte objects: 2 s and 0.55 GB of events for each GB. Real heaps have smaller
 * objects, so allow for half as much again. The buffer allows for the smallest, with a reference each.
 */
enum { PAUSE_NS_PER_BYTE = 3, BUFFER_PER_HEAP_BYTE = 3, SILENCE_TIMEOUT_MS = 120000 };
#define FIXED_PAUSE_NS 50000000
#define FIXED_BYTES (16 * MIB)

struct heap_dump_estimate heap_dump_estimate(uint64_t heap_bytes)
{
	return (struct heap_dump_estimate){
		.pause_ns = FIXED_PAUSE_NS + heap_bytes * PAUSE_NS_PER_BYTE,
		.target_bytes = FIXED_BYTES + heap_bytes - heap_bytes / 4,
		.walker_bytes = 4 * FIXED_BYTES + heap_bytes + heap_bytes / 2,
		.buffer_mb = (uint32_t)MIN((4 * FIXED_BYTES + heap_bytes * BUFFER_PER_HEAP_BYTE) / MIB,
					   SESSION_MAX_BUFFER_MB),
	};
}

struct error *heap_dump_create(const struct heap_dump_host *host, struct heap_dump **ret)
{
	struct heap_dump *dump = calloc(1, sizeof(*dump));
	TRY_ALLOC(dump);
	dump->host = *host;
	dump->timing = (struct heap_dump_timing){ UNKNOWN, UNKNOWN };
	walk_init(&dump->walk);
	*ret = dump;
	return NULL;
}

void heap_dump_destroy(struct heap_dump *dump)
{
	if (!dump)
		return;
	walk_deinit(&dump->walk);
	vector_deinit(&dump->ranges);
	vector_deinit(&dump->nodes);
	vector_deinit(&dump->edges);
	vector_deinit(&dump->statics);
	vector_deinit(&dump->types);
	map_deinit(&dump->type_indexes);
	vector_deinit(&dump->modules);
	vector_deinit(&dump->assemblies);
	map_deinit(&dump->assembly_indexes);
	free(dump);
}

static struct error *read_whole_stream(struct heap_dump *dump, int fd, int64_t clock_offset_ns,
				       struct error *(*handle)(void *, const struct nettrace_event *))
{
	struct nettrace_status status;
	TRY(nettrace_read_all(fd, clock_offset_ns, SILENCE_TIMEOUT_MS, handle, dump, &status));
	if (status.lost_events)
		return error_new(ERROR_LIMIT,
				 "the runtime dropped %" PRIu64
				 " events, because the process has too little memory to spare for them",
				 status.lost_events);
	return NULL;
}

struct error *heap_dump_read(struct heap_dump *dump, int stream_fd, int64_t clock_offset_ns,
			     struct heap_dump_timing *ret)
{
	struct error *err = read_whole_stream(dump, stream_fd, clock_offset_ns, dump_handle_event);
	*ret = dump->timing;
	if (!err && !dump->complete)
		return error_new(ERROR_UNSUPPORTED, "the runtime did not walk its heap");
	return err;
}

struct error *heap_dump_read_assemblies(struct heap_dump *dump, int stream_fd, int64_t clock_offset_ns)
{
	return read_whole_stream(dump, stream_fd, clock_offset_ns, dump_handle_rundown);
}

struct error *heap_dump_finish(struct heap_dump *dump)
{
	struct heap_model *model = &dump->walk.model;
	static const struct heap_reader_host no_settings;
	model->heap.loh.threshold_bytes =
		gc_settings_derive(dump->host.settings ?: &no_settings, NULL).loh_threshold_bytes;
	TRY(dump_build_types(dump));
	TRY(dump_build_graph(dump));
	TRY(heap_model_mark(model));
	TRY(heap_model_settle(model, (struct string_hashes){ 0 }));
	if (!dump->assemblies.count)
		model->heap.assembly_count = model->heap.dynamic_assembly_count = UNKNOWN;
	return NULL;
}

size_t heap_dump_unnamed_types(const struct heap_dump *dump)
{
	size_t count = 0;
	vector_for_each(type, &dump->types)
		count += !type->name;
	return count;
}

struct error *heap_dump_write(const struct heap_dump *dump, struct snapshot_writer *writer)
{
	return heap_model_write(&dump->walk.model, writer);
}
