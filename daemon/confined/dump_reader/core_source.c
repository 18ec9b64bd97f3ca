/* An ELF core dump as a source of the heap. It is read in place, and never held in memory. */
#include "dump_reader/reading.h"

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/unknown.h"
#include "dump_reader/mapped_files.h"
#include "heap/heap_reader.h"
#include "heap/runtime/build.h"
#include "model/assemblies.h"
#include "model/resources.h"
#include "model/snapshot_file.h"
#include "protocol/identifier.h"

#include <stdlib.h>

#define COLLECT_AGAIN                                                                                        \
	"Collect one with `dotnet-dump collect --type Heap`, or have the runtime write one with "            \
	"DOTNET_DbgMiniDumpType=2"

struct core_reading {
	struct reading *reading;
	struct core_file core;
	struct build runtime;
	struct heap_source source;
	struct heap_reader *reader;
	size_t files_used;
	const char *file_lacking;
};

static void core_reading_deinit(struct core_reading *state)
{
	heap_reader_destroy(state->reader);
	layered_memory_close(&state->source.memory);
}

static struct error *start_layout_reader(void *context, int *ret_channel)
{
	(void)context;
	_cleanup_message_ struct message answer = { 0 };
	TRY(reading_ask(DUMP_LAYOUT_READER, NULL, NULL, &answer));
	*ret_channel = TAKE_FD(answer.fds[0]);
	return NULL;
}

static struct error *report_walk(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
	(void)context;
	reading_report(PHASE_WALKING, done_bytes, total_bytes);
	return NULL;
}

static struct error *lacks_heap(void)
{
	return error_new(ERROR_INVALID,
			 "it is a Mini or Triage dump, which leaves the heap out. " COLLECT_AGAIN);
}

/* The shared framework keeps each runtime in a folder that is named after its version. */
static const char *version_in_path(const struct maps *files, struct arena *arena)
{
	static const char framework[] = "/Microsoft.NETCore.App/";
	const struct mapping *runtime = maps_find_file(files, RUNTIME_FILE_NAME);
	const char *folder = runtime ? strstr(runtime->path, framework) : NULL;
	size_t length = folder ? strspn(folder += strlen(framework), "0123456789.") : 0;
	return length ? arena_strndup(arena, folder, length) : NULL;
}

/* A Heap dump leaves out the page with the runtime's version, which this host's copy may have restored. */
static struct error *find_version(struct core_reading *state)
{
	struct arena *arena = &state->reading->arena;
	struct build restored;
	if (state->runtime.version)
		return NULL;
	TRY(build_of_runtime(&state->source.memory.reader, &state->core.files, arena, &restored));
	state->runtime.version = restored.version ?: version_in_path(&state->core.files, arena);
	return NULL;
}

static struct error *open_core(struct core_reading *state)
{
	struct reading *reading = state->reading;
	struct memory_file file = memory_file(reading->input);
	struct layered_memory *memory = &state->source.memory;
	_cleanup_message_ struct message answer = { 0 };
	TRY(core_file_parse(&file.reader, reading->size, &reading->arena, &state->core));
	TRY(layered_memory_push(memory, reading->input, state->core.extents, state->core.extent_count));
	_cleanup_error_ struct error *absent =
		build_of_runtime(&memory->reader, &state->core.files, &reading->arena, &state->runtime);
	if (absent)
		return error_new(ERROR_INVALID,
				 "it is the dump of a process that had no .NET runtime loaded");
	state->source.runtime_base = state->runtime.base;
	TRY(reading_ask(DUMP_RUNTIME, &build_record, &state->runtime, &answer));
	TRY(mapped_files_restore(reading, &state->core, memory, &state->files_used, &state->file_lacking));
	return find_version(state);
}

/* createdump leaves out pages that were never touched, such as the rest of a large array. They hold zeros. */
static struct error *fill_holes(struct core_reading *state)
{
	const struct heap_range *ranges;
	_cleanup_vector_ gap_list gaps = { 0 };
	size_t count;
	heap_reader_ranges(state->reader, &ranges, &count);
	for (size_t i = 0; i < count; i++) {
		size_t first = gaps.count;
		TRY(core_file_find_gaps(&state->core, ranges[i], &gaps));
		if (gaps.count > first && gaps.items[first].start == ranges[i].start)
			return lacks_heap();
	}
	if (!gaps.count)
		return NULL;
	struct memory_extent *extents = arena_new(&state->reading->arena, struct memory_extent, gaps.count);
	TRY_ALLOC(extents);
	for (size_t i = 0; i < gaps.count; i++)
		extents[i] = (struct memory_extent){ gaps.items[i].start,
						     gaps.items[i].end - gaps.items[i].start, EXTENT_ZEROS };
	return layered_memory_push(&state->source.memory, state->reading->input, extents, gaps.count);
}

static struct error *read_layout(struct core_reading *state)
{
	const struct core_file *core = &state->core;
	struct heap_range *mappings =
		arena_new(&state->reading->arena, struct heap_range, core->extent_count);
	size_t count = 0;
	TRY_ALLOC(mappings);
	for (const struct memory_extent *extent = core->extents; extent < core->extents + core->extent_count;
	     extent++) {
		if (!count || mappings[count - 1].end != extent->address)
			mappings[count++].start = extent->address;
		mappings[count - 1].end = extent->address + extent->size;
	}
	state->source.mappings = mappings;
	state->source.mapping_count = count;
	state->source.threads = core->threads;
	state->source.thread_count = core->thread_count;
	_cleanup_error_ struct error *err = heap_reader_read_layout(state->reader);
	if (!err || err->code != ERROR_INCONSISTENT)
		return TAKE_PTR(err);
	/* A dump that was taken from outside a container numbers its threads otherwise than the runtime does.
	 */
	for (size_t i = 0; i < core->thread_count; i++)
		core->threads[i].tid = 0;
	return heap_reader_read_layout(state->reader);
}

/* A dump that lacks the heap lacks much of the runtime's own memory too, so it fails in many ways. */
static bool looks_minimal(const struct core_file *core)
{
	enum { LEAST_WHOLE_MAPPING = 1 << 20 };
	uint64_t longest = 0;
	for (size_t i = 0; i < core->extent_count; i++)
		if (!maps_find(&core->files, core->extents[i].address))
			longest = MAX(longest, core->extents[i].size);
	return longest < LEAST_WHOLE_MAPPING;
}

static struct error *read_heap(struct core_reading *state)
{
	const struct reading *reading = state->reading;
	struct heap_reader_host host = {
		.start_layout_reader = start_layout_reader,
		.progress = report_walk,
		.values_bytes = reading->order.values_bytes,
		.values_fd = reading->values_fd,
		.runtime_major = (uint32_t)strtoul(state->runtime.version ?: "", NULL, 10),
	};
	struct heap_gc_state gc;

	TRY(heap_reader_create(&host, &state->source, &state->reader));
	TRY(heap_reader_read_segments(state->reader));
	TRY(fill_holes(state));
	TRY(heap_reader_attach(state->reader, &state->source) ?: heap_reader_arm(state->reader, &gc));
	if (gc.blocking_gc)
		return error_new(ERROR_INVALID, "the dump was taken in the middle of a GC, when the heap "
						"cannot be read. Collect another");
	TRY(read_layout(state) ?: heap_reader_walk(state->reader, reading->order.memory_bytes));
	reading_report(PHASE_MARKING, 0, 0);
	return heap_reader_finish(state->reader);
}

static struct error *describe(const struct core_reading *state)
{
	struct reading *reading = state->reading;
	struct capture *capture = &reading->capture;
	const struct assemblies *assemblies = heap_reader_assemblies(state->reader);
	_cleanup_buffer_ struct buffer gaps = { 0 };
	capture->method = CAPTURE_CORE;
	capture->had_values = reading->order.values_bytes;
	/* Where the runtime was loaded tells one process from another that had its pid. */
	capture->process.id = (struct process_id){ state->core.pid, state->runtime.base >> 12 };
	capture->process.runtime_version = state->runtime.version;
	capture->process.kind = state->runtime.single_file ? PROCESS_SINGLE_FILE : PROCESS_CORECLR;
	/* The program's own assembly follows the core library. */
	TRY_ALLOC(
		capture->process.name = arena_strdup(
			&reading->arena,
			(assemblies->assembly_count > 1 ? assemblies->assemblies[1].name : NULL) ?: "core"));
	if (state->files_used)
		capture->method_reason = "The dump leaves out pages of its assemblies, so some names were "
					 "read from this host's copies.";
	if (!state->runtime.version)
		TRY_ALLOC(capture->method_reason = arena_printf(
				  &reading->arena,
				  "%s%sThe dump leaves out the runtime's version, and the runtime's path "
				  "does not name it.",
				  capture->method_reason ?: "", capture->method_reason ? " " : ""));
	heap_reader_list_gaps(state->reader, &gaps);
	if (!gaps.size)
		return NULL;
	reading->heap_part.state = PART_PARTIAL;
	TRY_ALLOC(reading->heap_part.reason = arena_printf(
			  &reading->arena, "Counts and sizes are exact, but the dump does not name %s.%s%s%s",
			  gaps.data, state->file_lacking ? " It lacks assemblies such as " : "",
			  state->file_lacking ?: "",
			  state->file_lacking ? ": put the program's files into a --dac-dir, or collect it "
						"with `dotnet-dump collect --type Full`."
					      : ""));
	return NULL;
}

/* A core has a note for each thread, and nothing on descriptors. It may leave mappings out. */
static struct error *write_resources(const struct core_reading *state)
{
	struct resources resources;
	record_init_unknown(resources_section.record, &resources);
	resources.thread_count = state->core.thread_count;
	return snapshot_writer_add(state->reading->writer, &resources_section, &resources);
}

struct error *read_core(struct reading *reading)
{
	_cleanup_(core_reading_deinit) struct core_reading state = { reading,
								     .source.memory =
									     layered_memory_empty() };
	_cleanup_error_ struct error *err = open_core(&state) ?: read_heap(&state);
	if (err && err->code != ERROR_INVALID && state.core.thread_count && looks_minimal(&state.core))
		return lacks_heap();
	if (err && err->code == ERROR_INCONSISTENT)
		return error_new(
			ERROR_INVALID,
			"%s. The dump is damaged, or lacks memory that the heap needs. " COLLECT_AGAIN,
			err->message);
	TRY(TAKE_PTR(err) ?: describe(&state));
	reading_report(PHASE_WRITING, 0, 0);
	return heap_reader_write(state.reader, reading->writer) ?: write_resources(&state);
}
