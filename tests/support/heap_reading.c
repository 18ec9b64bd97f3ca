#include "support/heap_reading.h"

#include "base/clock.h"
#include "base/memory_reader.h"
#include "base/message.h"
#include "diagnostics/session.h"
#include "heap/events/heap_dump.h"
#include "heap/heap_reader.h"
#include "layout_reader/serve.h"
#include "model/snapshot_file.h"
#include "process/maps.h"
#include "support/test.h"
#include "tracer/freeze.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

struct reading {
	struct process process;
	struct freeze freeze;
	struct heap_reader *reader;
	char library[PATH_MAX];
	struct heap_source source;
	pid_t layout_reader;
	int readers_started, failing_restarts;
};

static void end_layout_reader(struct reading *reading)
{
	if (reading->layout_reader && !kill(reading->layout_reader, SIGKILL))
		waitpid(reading->layout_reader, NULL, 0);
	reading->layout_reader = 0;
}

static struct error *start_layout_reader(void *context, int *ret_channel)
{
	struct reading *reading = context;
	int pair[2];
	end_layout_reader(reading);
	TRY(message_socket_pair(pair));
	reading->layout_reader = fork();
	if (!reading->layout_reader) {
		/* After a failed test, an earlier reader would otherwise hold this one's socket open for
		 * ever. */
		close_range(3, (unsigned)pair[1] - 1, 0);
		close_range((unsigned)pair[1] + 1, ~0U, 0);
		signal(SIGSEGV, SIG_DFL);
		if (reading->readers_started && reading->readers_started <= reading->failing_restarts)
			_exit(1);
		_exit(layout_reader_serve(pair[1], reading->library));
	}
	assert_true(reading->layout_reader > 0);
	close(pair[1]);
	reading->readers_started++;
	*ret_channel = pair[0];
	return NULL;
}

static void stop_outside_gc(struct reading *reading)
{
	for (double deadline = clock_monotonic_ms() + 60000; clock_monotonic_ms() < deadline;
	     clock_sleep_ms(1)) {
		struct heap_gc_state state;
		assert_ok(heap_reader_arm(reading->reader, &state));
		assert_ok(freeze_survey(&reading->freeze));
		assert_ok(freeze_stop(&reading->freeze));
		assert_ok(heap_reader_gc_state(reading->reader, &state));
		if (!state.blocking_gc && !freeze_server_gc_is_awake(&reading->freeze))
			return;
		freeze_resume(&reading->freeze);
	}
	fail_msg("the target was always in a GC");
}

static void walk_stopped(struct reading *reading, struct test_heap_options options)
{
	_cleanup_maps_ struct maps maps = { 0 };
	_cleanup_vector_ VECTOR(struct heap_range) mappings = { 0 };
	assert_ok(maps_read(&reading->process, MAPS_RANGES, &maps));
	for (size_t i = 0; i < maps.count; i++)
		assert_true(vector_push(&mappings,
					(struct heap_range){ maps.items[i].start, maps.items[i].end }));
	reading->source.threads = reading->freeze.states.items;
	reading->source.thread_count = reading->freeze.states.count;
	reading->source.mappings = mappings.items;
	reading->source.mapping_count = mappings.count;
	assert_ok(heap_reader_read_layout(reading->reader));
	if (options.kill_layout_reader)
		end_layout_reader(reading);
	assert_ok(heap_reader_walk(reading->reader, 0));
}

static void create_reader(struct reading *reading, struct buffer *environment)
{
	_cleanup_maps_ struct maps maps = { 0 };
	assert_ok(maps_read(&reading->process, MAPS_RANGES, &maps));
	const struct mapping *runtime = maps_find_file(&maps, "libcoreclr.so");
	assert_non_null(runtime);
	snprintf(reading->library, sizeof(reading->library), "%.*slibmscordaccore.so",
		 (int)(mapping_file_name(runtime) - runtime->path), runtime->path);
	_cleanup_close_ int memory = -1;
	assert_ok(process_open_entry(&reading->process, "mem", O_RDONLY, &memory));
	reading->source =
		(struct heap_source){ .memory = layered_memory_empty(), .runtime_base = runtime->start };
	assert_ok(layered_memory_push(&reading->source.memory, memory, NULL, 0));
	assert_ok(process_read_entry(&reading->process, "environ", environment));
	struct heap_reader_host host = { .context = reading,
					 .start_layout_reader = start_layout_reader,
					 .environment = environment->data,
					 .environment_size = environment->size };
	assert_ok(heap_reader_create(&host, &reading->source, &reading->reader));
}

void test_heap_read(pid_t pid, struct test_heap_options options, struct test_heap *ret)
{
	struct reading reading = { .process = PROCESS_INIT, .freeze.process = &reading.process };
	_cleanup_buffer_ struct buffer environment = { 0 };
	struct heap_estimate estimate;
	assert_ok(process_open(pid, 0, &reading.process));
	reading.failing_restarts = options.failing_restarts;
	create_reader(&reading, &environment);
	assert_ok(heap_reader_prepare(reading.reader, &estimate));
	stop_outside_gc(&reading);
	walk_stopped(&reading, options);
	freeze_resume(&reading.freeze);
	assert_ok(heap_reader_finish(reading.reader));

	_cleanup_close_ int fd = memfd_create("snapshot", MFD_CLOEXEC);
	_cleanup_(snapshot_writer_destroyp) struct snapshot_writer *writer = NULL;
	assert_ok(snapshot_writer_create(fd, &writer));
	assert_ok(heap_reader_write(reading.reader, writer));
	assert_ok(snapshot_writer_finish(writer));
	test_heap_load(fd, ret);
	ret->readers_started = reading.readers_started;
	_cleanup_buffer_ struct buffer gaps = { 0 };
	heap_reader_list_gaps(reading.reader, &gaps);
	ret->gaps = arena_strdup(&ret->arena, buffer_text(&gaps));

	heap_reader_destroy(reading.reader);
	end_layout_reader(&reading);
	freeze_deinit(&reading.freeze);
	layered_memory_close(&reading.source.memory);
	process_close(&reading.process);
}

static struct error *open_assembly(void *context, const char *path, int *ret_fd)
{
	(void)context;
	*ret_fd = open(path, O_RDONLY | O_CLOEXEC);
	return *ret_fd < 0 ? error_os(errno, "opening %s", path) : NULL;
}

struct error *test_heap_dump(pid_t pid, uint32_t buffer_mb, struct test_heap *ret)
{
	_cleanup_process_ struct process process = PROCESS_INIT;
	_cleanup_(heap_dump_destroyp) struct heap_dump *dump = NULL;
	struct heap_dump_timing timing;
	struct session session;
	TRY(process_open(pid, 0, &process));
	TRY(heap_dump_create(&(struct heap_dump_host){ .open_assembly = open_assembly }, &dump));
	uint64_t start = clock_monotonic_ns();
	TRY(session_start(&process, SESSION_HEAP_DUMP, buffer_mb, &session));
	_cleanup_close_ int stream = session.fd;
	TRY(heap_dump_read(dump, stream, 0, &timing));
	assert_in_range(timing.frozen_at_ns, start, clock_monotonic_ns());
	assert_in_range(timing.pause_ns, 1, clock_monotonic_ns() - start);
	TRY(session_start(&process, SESSION_RUNDOWN, 0, &session));
	_cleanup_close_ int rundown = session.fd;
	TRY(heap_dump_read_assemblies(dump, rundown, 0));
	TRY(heap_dump_finish(dump));

	_cleanup_close_ int fd = memfd_create("snapshot", MFD_CLOEXEC);
	_cleanup_(snapshot_writer_destroyp) struct snapshot_writer *writer = NULL;
	TRY(snapshot_writer_create(fd, &writer));
	TRY(heap_dump_write(dump, writer));
	TRY(snapshot_writer_finish(writer));
	test_heap_load(fd, ret);
	return NULL;
}

void test_heap_load(int fd, struct test_heap *ret)
{
	_cleanup_(snapshot_file_destroyp) struct snapshot_file *file = NULL;
	arena_deinit(&ret->arena);
	assert_ok(snapshot_file_open(fd, &file));
	assert_ok(snapshot_file_load(file, &heap_section, &ret->arena, (const void **)&ret->heap));
	assert_ok(snapshot_file_load(file, &loh_fragments_section, &ret->arena,
				     (const void **)&ret->fragments));
	assert_ok(snapshot_file_load(file, &types_section, &ret->arena, (const void **)&ret->types));
	assert_ok(
		snapshot_file_load(file, &assemblies_section, &ret->arena, (const void **)&ret->assemblies));
	assert_ok(snapshot_file_load(file, &graph_section, &ret->arena, (const void **)&ret->graph));
	assert_ok(graph_check_types(ret->graph, ret->types));
}

static const struct type *find_type(const struct test_heap *heap, const char *name)
{
	for (size_t i = 0; i < heap->types->type_count; i++) {
		if (!strcmp(heap->types->types[i].name, name))
			return &heap->types->types[i];
	}
	return NULL;
}

const struct type *test_heap_type(const struct test_heap *heap, const char *name)
{
	const struct type *type = find_type(heap, name);
	if (!type)
		print_error("there is no type %s\n", name);
	assert_non_null(type);
	return type;
}

uint32_t test_heap_object(const struct test_heap *heap, const char *type_name)
{
	uint32_t type = (uint32_t)(test_heap_type(heap, type_name) - heap->types->types), object = 0;
	while (object < heap->graph->object_count &&
	       (graph_type(heap->graph, object) != type || !graph_is_live(heap->graph, object)))
		object++;
	assert_true(object < heap->graph->object_count);
	return object;
}

void test_heap_expect_counts(const struct test_heap *heap, const char *line)
{
	_cleanup_free_ char *copy = strdup(line);
	char *rest = copy;
	for (char *count; (count = strsep(&rest, " "));) {
		const char *name = strsep(&count, "=");
		assert_non_null(count);
		const struct type *type = find_type(heap, name);
		unsigned long long found = type ? type->live.count : 0;
		if (found != strtoull(count, NULL, 10))
			fail_msg("%s has %llu live objects, and should have %s", name, found, count);
	}
}
