#include "support/tracer_rig.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/io.h"
#include "base/message.h"
#include "process/description.h"
#include "process/threads.h"
#include "support/test.h"
#include "tracer/copy.h"

#define COUNTERS_BYTES MIB

void rig_start_target(struct rig *rig, const char *policy, const char *argument)
{
	const char *arguments[] = { policy, "build/targets/native/witness", argument, NULL };
	test_target_start(&(struct test_target_options){ .name = policy ? "sandboxed" : "witness",
							 .arguments = policy ? arguments : arguments + 2 },
			  &rig->target);
	rig->counters = strtoull(test_target_read(&rig->target) + strlen("ready "), NULL, 16);
	assert_string_equal(test_target_ask(&rig->target, "roll"), "ok");

	_cleanup_process_ struct process process = PROCESS_INIT;
	assert_ok(process_open(rig->target.pid, 0, &process));
	rig->orders = (struct tracer_orders){
		.target = { (uint32_t)process.pid, process.start_ticks },
		.method = CAPTURE_FORK,
		.budget_ns = RIG_BUDGET_NS,
		.copy_capacity = COUNTERS_BYTES,
	};
	assert_ok(process_read_identity(&process, &rig->orders.identity));
}

void rig_start_tracer(struct rig *rig)
{
	int control[2], requests[2];
	assert_ok(message_socket_pair(control));
	assert_ok(message_socket_pair(requests));
	assert_ok(tracer_give_orders(control[0], &rig->orders));
	rig->tracer_pid = fork();
	assert_true(rig->tracer_pid >= 0);
	if (!rig->tracer_pid) {
		close(control[0]);
		close(requests[0]);
		_exit(tracer_serve(control[1], requests[1]));
	}
	close(control[1]);
	close(requests[1]);
	rig->supervisor = control[0];
	rig->tracer = (struct tracer_client){ .socket = requests[0],
					      .budget_ns = rig->orders.budget_ns,
					      .tally = &rig->pauses };
}

int rig_end_tracer(struct rig *rig)
{
	int status;
	tracer_close(&rig->tracer);
	assert_int_equal(waitpid(rig->tracer_pid, &status, 0), rig->tracer_pid);
	closep(&rig->supervisor);
	rig->tracer_pid = 0;
	return status;
}

static struct error *check_counters(const struct rig *rig, const struct memory_reader *memory)
{
	uint64_t first, last;
	TRY(memory_read(memory, rig->counters, &first, sizeof(first), "a counter"));
	TRY(memory_read(memory, rig->counters + COUNTERS_BYTES - sizeof(last), &last, sizeof(last),
			"a counter"));
	assert_in_range(first - last, 0, 1);
	return NULL;
}

static struct error *prepare_and_stop(struct rig *rig, int *ret_copy)
{
	uint64_t at_ns;
	bool server_gc_awake;
	TRY(tracer_prepare(&rig->tracer, ret_copy));
	return tracer_stop(&rig->tracer, &at_ns, &server_gc_awake);
}

struct error *rig_fork(struct rig *rig)
{
	_cleanup_close_ int copy = -1, memory = -1, maps = -1;
	TRY(prepare_and_stop(rig, &copy));
	TRY(tracer_fork(&rig->tracer, &memory, &maps));
	/* Time for whatever is not frozen to move on. */
	rig_status(rig, "signals");
	struct memory_file image = memory_file(memory);
	return check_counters(rig, &image.reader);
}

struct error *rig_copy(struct rig *rig)
{
	_cleanup_close_ int copy = -1;
	const struct heap_range halves[] = { { rig->counters, rig->counters + 4 },
					     { rig->counters + 4, rig->counters + COUNTERS_BYTES } };
	TRY(prepare_and_stop(rig, &copy));
	TRY(tracer_copy(&rig->tracer, halves, ARRAY_SIZE(halves)));
	_cleanup_(layered_memory_close) struct layered_memory memory = layered_memory_empty();
	TRY(layered_memory_push_packed(&memory, copy, halves, ARRAY_SIZE(halves)));
	return check_counters(rig, &memory.reader);
}

struct error *rig_precopy(struct rig *rig)
{
	_cleanup_close_ int copy = -1;
	_cleanup_arena_ struct arena arena = { 0 };
	struct tracer_contents contents;
	uint64_t bytes, at_ns;
	bool server_gc_awake;
	TRY(tracer_prepare(&rig->tracer, &copy));
	TRY(tracer_round(&rig->tracer, &bytes));
	TRY(tracer_stop(&rig->tracer, &at_ns, &server_gc_awake));
	TRY(tracer_last_round(&rig->tracer));
	TRY(tracer_contents(&rig->tracer, &arena, &contents));
	_cleanup_(layered_memory_close) struct layered_memory memory = layered_memory_empty();
	TRY(layered_memory_push(&memory, copy, contents.extents, contents.extent_count));
	return check_counters(rig, &memory.reader);
}

void rig_order(struct rig *rig, enum capture_method method)
{
	rig->orders.method = method;
	rig->orders.copy_expected = MIB;
	rig->orders.copy_capacity = method == CAPTURE_PRECOPY ? 64 * MIB : COUNTERS_BYTES;
}

void rig_require_precopy(void)
{
	struct utsname system;
	assert_int_equal(uname(&system), 0);
	if (strverscmp(system.release, "6.7") < 0)
		skip();
}

uint64_t rig_status(struct rig *rig, const char *name)
{
	const char *figure = strstr(test_target_ask(&rig->target, "status"), name);
	assert_non_null(figure);
	return strtoull(figure + strlen(name) + 1, NULL, 10);
}

size_t rig_count_children(const struct rig *rig, char state)
{
	_cleanup_free_ pid_t *pids = NULL;
	size_t count, children = 0;
	assert_ok(process_list_pids(&pids, &count));
	for (size_t i = 0; i < count; i++) {
		char path[32];
		struct process_stat stat;
		_cleanup_buffer_ struct buffer text = { 0 };
		snprintf(path, sizeof(path), "/proc/%d/stat", pids[i]);
		_cleanup_error_ struct error *gone = io_read_file(AT_FDCWD, path, MIB, &text)
							     ?: process_parse_stat(buffer_text(&text), &stat);
		children += !gone && stat.parent_pid == rig->target.pid && (!state || stat.state == state);
	}
	return children;
}

void rig_assert_unharmed(struct rig *rig)
{
	assert_string_equal(test_target_ask(&rig->target, "roll"), "ok");
	assert_non_null(strstr(test_target_ask(&rig->target, "status"), "children=0 damaged=0"));
	assert_int_equal(rig_status(rig, "sigchld"), 0);

	_cleanup_process_ struct process process = PROCESS_INIT;
	_cleanup_free_ struct process_thread *threads = NULL;
	size_t count;
	assert_ok(process_open(rig->target.pid, 0, &process));
	assert_ok(process_list_threads(&process, &threads, &count));
	for (size_t i = 0; i < count; i++)
		assert_true(threads[i].state != 't' && threads[i].state != 'T');

	/* That flag marks a mapping whose writes are watched. */
	_cleanup_buffer_ struct buffer mappings = { 0 };
	assert_ok(process_read_entry(&process, "smaps", &mappings));
	assert_null(strstr(buffer_text(&mappings), " uw "));
}

int rig_create(void **state)
{
	*state = calloc(1, sizeof(struct rig));
	return !*state;
}

int rig_destroy(void **state)
{
	struct rig *rig = *state;
	if (rig->tracer_pid) {
		kill(rig->tracer_pid, SIGKILL);
		rig_end_tracer(rig);
	}
	test_target_stop(&rig->target);
	free(rig);
	return 0;
}
