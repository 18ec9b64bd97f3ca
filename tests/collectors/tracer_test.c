/* The tracer on a native process that notices any harm. */
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "support/test.h"
#include "support/tracer_rig.h"
#include "tracer/deadline.h"
#include "tracer/seccomp_filter.h"

static void capture_repeatedly(struct rig *rig, struct error *(*method)(struct rig *), int times)
{
	for (int i = 0; i < times; i++) {
		rig_start_tracer(rig);
		assert_ok(method(rig));
		assert_int_equal(rig_end_tracer(rig), 0);
		assert_int_equal(rig_count_children(rig, 0), 0);
	}
	rig_assert_unharmed(rig);
}

static void stop_target(struct rig *rig)
{
	int copy;
	uint64_t at_ns;
	bool server_gc_awake;
	rig_start_tracer(rig);
	assert_ok(tracer_prepare(&rig->tracer, &copy));
	closep(&copy);
	assert_ok(tracer_stop(&rig->tracer, &at_ns, &server_gc_awake));
}

static void blocked_calls_resume(void **state)
{
	struct rig *rig = *state;
	rig_start_target(rig, NULL, "blocked");
	capture_repeatedly(rig, rig_fork, 10);
	rig_order(rig, CAPTURE_COPY);
	capture_repeatedly(rig, rig_copy, 10);
	assert_int_equal(rig_status(rig, "eintr"), 0);
	assert_int_equal(rig->pauses.count, 20);
}

static void threads_may_come_and_go(void **state)
{
	rig_start_target(*state, NULL, "churn");
	capture_repeatedly(*state, rig_fork, 30);
}

static void threads_are_described(void **state)
{
	struct rig *rig = *state;
	_cleanup_arena_ struct arena arena = { 0 };
	const struct thread_state *threads;
	size_t count, first_threads = 0;
	rig_start_target(rig, NULL, NULL);
	stop_target(rig);
	assert_ok(tracer_threads(&rig->tracer, &arena, &threads, &count));
	assert_int_equal(count, 5);
	for (size_t i = 0; i < count; i++) {
		assert_string_equal(threads[i].name, "witness");
		assert_true(threads[i].sp && threads[i].ip && threads[i].tls && threads[i].word_count >= 15);
		first_threads += threads[i].tid == (uint32_t)rig->target.pid;
	}
	assert_int_equal(first_threads, 1);
}

static void an_image_keeps_no_pipe_open(void **state)
{
	struct rig *rig = *state;
	char byte;
	rig_start_target(rig, NULL, NULL);
	rig_start_tracer(rig);
	assert_ok(rig_fork(rig));
	kill(rig->target.pid, SIGKILL);
	assert_int_equal(read(rig->target.output, &byte, 1), 0);
	/* It was the target's end that closed the pipe: the image is still there. */
	assert_ok(tracer_check_holding(&rig->tracer));
}

static void a_pause_ends_at_its_budget(void **state)
{
	struct rig *rig = *state;
	rig_start_target(rig, NULL, NULL);
	rig->orders.budget_ns = 400 * NS_PER_MS;
	stop_target(rig);
	/* Nobody asks the tracer to resume it. */
	rig_assert_unharmed(rig);
	assert_error(tracer_resume(&rig->tracer), ERROR_TIMEOUT, "");
	assert_int_equal(rig->tracer.outcome, ATTEMPT_OVERRAN);
}

static void a_thread_that_cannot_stop_holds_no_other(void **state)
{
	struct rig *rig = *state;
	rig_start_target(rig, NULL, "stuck");
	while (!rig_count_children(rig, 0))
		clock_sleep_ms(1);
	rig->orders.budget_ns = 100 * NS_PER_MS;
	rig_start_tracer(rig);
	assert_error(rig_fork(rig), ERROR_TIMEOUT, "");
	rig_end_tracer(rig);
	rig_assert_unharmed(rig);
}

static void a_stopped_tracer_kills_itself(void **state)
{
	struct rig *rig = *state;
	rig_start_target(rig, NULL, NULL);
	rig->orders.budget_ns = 400 * NS_PER_MS;
	stop_target(rig);
	kill(rig->tracer_pid, SIGSTOP);
	rig_assert_unharmed(rig);
	assert_int_equal(rig_end_tracer(rig), SIGKILL);
}

static void an_image_goes_with_its_lease(void **state)
{
	struct rig *rig = *state;
	rig_start_target(rig, NULL, NULL);
	rig_start_tracer(rig);
	assert_ok(rig_fork(rig));
	assert_int_equal(rig_count_children(rig, 't'), 1);
	struct error *reason;
	while (!(reason = tracer_check_holding(&rig->tracer)))
		clock_sleep_ms(20);
	assert_error(reason, ERROR_OTHER, "supervisor");
	assert_int_equal(rig_count_children(rig, 0), 0);
}

static void a_stopped_target_is_left_stopped(void **state)
{
	struct rig *rig = *state;
	int copy, status;
	uint64_t at_ns;
	bool server_gc_awake;
	rig_start_target(rig, NULL, NULL);
	rig_start_tracer(rig);
	assert_ok(tracer_prepare(&rig->tracer, &copy));
	kill(rig->target.pid, SIGSTOP);
	assert_int_equal(waitpid(rig->target.pid, &status, WUNTRACED), rig->target.pid);
	assert_error(tracer_stop(&rig->tracer, &at_ns, &server_gc_awake), ERROR_CONFLICT, "is stopped");
	rig_end_tracer(rig);

	_cleanup_process_ struct process process = PROCESS_INIT;
	assert_ok(process_open(rig->target.pid, 0, &process));
	for (struct process_stat stat = { 0 }; stat.state != 'T'; clock_sleep_ms(1))
		assert_ok(process_read_stat(&process, &stat));
	rig_start_tracer(rig);
	assert_error(rig_fork(rig), ERROR_CONFLICT, "is stopped");
	rig_end_tracer(rig);
	kill(rig->target.pid, SIGCONT);
	rig_assert_unharmed(rig);
}

static void a_sigstop_during_injection_is_passed_on(void **state)
{
	struct rig *rig = *state;
	int memory, maps, status;
	rig_start_target(rig, NULL, NULL);
	stop_target(rig);
	kill(rig->target.pid, SIGSTOP);
	assert_error(tracer_fork(&rig->tracer, &memory, &maps), ERROR_CONFLICT, "stopped");
	rig_end_tracer(rig);
	assert_int_equal(waitpid(rig->target.pid, &status, WUNTRACED), rig->target.pid);
	assert_true(WIFSTOPPED(status));
	kill(rig->target.pid, SIGCONT);
	rig_assert_unharmed(rig);
}

static void a_debugger_keeps_its_target(void **state)
{
	struct rig *rig = *state;
	rig_start_target(rig, NULL, NULL);
	assert_int_equal(ptrace(PTRACE_SEIZE, rig->target.pid, NULL, NULL), 0);
	rig_start_tracer(rig);
	assert_error(rig_fork(rig), ERROR_CONFLICT, "being traced");
	assert_int_equal(rig->pauses.count, 0);
	rig_assert_unharmed(rig);
}

static void another_program_is_not_captured(void **state)
{
	struct rig *rig = *state;
	rig_start_target(rig, NULL, NULL);
	assert_non_null(strstr(test_target_ask(&rig->target, "exec"), "ready"));
	rig_start_tracer(rig);
	struct error *error = rig_fork(rig);
	assert_non_null(error);
	error_destroy(error);
	assert_int_equal(rig_count_children(rig, 0), 0);
	rig_assert_unharmed(rig);
}

static void a_target_killed_while_stopped_can_exit(void **state)
{
	struct rig *rig = *state;
	int memory, maps;
	siginfo_t end;
	rig_start_target(rig, NULL, NULL);
	stop_target(rig);
	kill(rig->target.pid, SIGKILL);
	struct error *error = tracer_fork(&rig->tracer, &memory, &maps);
	assert_non_null(error);
	error_destroy(error);
	assert_int_equal(waitid(P_PID, (id_t)rig->target.pid, &end, WEXITED | WNOWAIT), 0);
}

static void a_walker_gets_no_more_than_the_orders_allow(void **state)
{
	struct rig *rig = *state;
	rig_start_target(rig, NULL, NULL);
	rig_order(rig, CAPTURE_COPY);
	rig_start_tracer(rig);
	assert_error(rig_fork(rig), ERROR_INVALID, "out of turn");
	rig_end_tracer(rig);

	const struct heap_range too_much = { rig->counters, rig->counters + 2 * MIB },
				unmapped = { 4096, 8192 };
	stop_target(rig);
	assert_error(tracer_copy(&rig->tracer, &too_much, 1), ERROR_INCONSISTENT, "outgrew");
	rig_end_tracer(rig);
	stop_target(rig);
	assert_error(tracer_copy(&rig->tracer, &unmapped, 1), ERROR_INCONSISTENT, "could not be read");
	rig_assert_unharmed(rig);
}

/* Without the right to read filters, every one of them rules a fork out. */
static void try_filter(struct rig *rig, const char *policy, const char *refusal)
{
	_cleanup_error_ struct error *unreadable = seccomp_filter_check_readable();
	rig_start_target(rig, policy, NULL);
	if (refusal || unreadable) {
		rig_start_tracer(rig);
		assert_error(rig_fork(rig), ERROR_UNSUPPORTED, unreadable ? "cannot be read" : refusal);
		assert_int_equal(rig->tracer.outcome, ATTEMPT_NEXT_SOURCE);
		rig_end_tracer(rig);
	} else {
		capture_repeatedly(rig, rig_fork, 2);
	}
	rig_order(rig, CAPTURE_COPY);
	capture_repeatedly(rig, rig_copy, 1);
	test_target_stop(&rig->target);
}

static void seccomp_filters_are_respected(void **state)
{
	try_filter(*state, "container", NULL);
	try_filter(*state, "kill_clone", "does not allow clone");
	try_filter(*state, "kill_wait4", "does not allow wait4");
	try_filter(*state, "deny_close_range", "does not allow close_range");
}

static size_t count_descriptors(const struct rig *rig)
{
	char path[32];
	struct stat folder;
	snprintf(path, sizeof(path), "/proc/%d/fd", rig->target.pid);
	assert_int_equal(stat(path, &folder), 0);
	return (size_t)folder.st_size;
}

static void a_precopy_leaves_nothing_behind(void **state)
{
	struct rig *rig = *state;
	rig_require_precopy();
	for (const char *const *kind = (const char *[]){ "blocked", "churn", NULL }; *kind; kind++) {
		rig_start_target(rig, NULL, *kind);
		rig_order(rig, CAPTURE_PRECOPY);
		capture_repeatedly(rig, rig_precopy, 5);
		size_t descriptors = count_descriptors(rig);
		capture_repeatedly(rig, rig_precopy, 15);
		assert_int_equal(count_descriptors(rig), descriptors);
		assert_int_equal(rig_status(rig, "eintr"), 0);
		test_target_stop(&rig->target);
	}
}

static void a_precopy_gives_way(struct rig *rig, const char *reason)
{
	rig_start_tracer(rig);
	assert_error(rig_precopy(rig), ERROR_UNSUPPORTED, reason);
	assert_int_equal(rig->tracer.outcome, ATTEMPT_NEXT_SOURCE);
	rig_end_tracer(rig);
	rig_assert_unharmed(rig);
	test_target_stop(&rig->target);
}

static void a_precopy_gives_way_to_a_filter_or_a_lack_of_room(void **state)
{
	struct rig *rig = *state;
	rig_require_precopy();
	rig_start_target(rig, "kill_userfaultfd", NULL);
	rig_order(rig, CAPTURE_PRECOPY);
	a_precopy_gives_way(rig, "seccomp filter");

	rig_start_target(rig, NULL, "shuffle");
	rig_order(rig, CAPTURE_PRECOPY);
	rig->orders.copy_capacity = 2 * MIB;
	a_precopy_gives_way(rig, "outgrew");
}

static void a_tracer_that_dies_between_rounds_ends_the_watch(void **state)
{
	struct rig *rig = *state;
	_cleanup_close_ int copy = -1;
	uint64_t bytes;
	rig_require_precopy();
	rig_start_target(rig, NULL, NULL);
	rig_order(rig, CAPTURE_PRECOPY);
	rig_start_tracer(rig);
	assert_ok(tracer_prepare(&rig->tracer, &copy));
	assert_ok(tracer_round(&rig->tracer, &bytes));
	/* The target writes to protected pages, and waits for nobody. */
	kill(rig->tracer_pid, SIGSTOP);
	assert_int_equal(rig_status(rig, "damaged"), 0);
	kill(rig->tracer_pid, SIGKILL);
	rig_end_tracer(rig);
	rig_assert_unharmed(rig);
}

static void assert_no_faults_are_left(struct rig *rig)
{
	assert_int_equal(rig_end_tracer(rig), 0);
	assert_in_range(strtol(test_target_ask(&rig->target, "rewrite") + strlen("faults="), NULL, 10), 0, 3);
	rig_assert_unharmed(rig);
}

static void a_fork_leaves_no_page_to_fault(void **state)
{
	struct rig *rig = *state;
	rig_start_target(rig, NULL, NULL);
	test_target_ask(&rig->target, "rewrite");
	rig_start_tracer(rig);
	assert_ok(rig_fork(rig));
	assert_ok(tracer_confirm(&rig->tracer));
	assert_no_faults_are_left(rig);
}

static void a_precopy_leaves_no_page_to_fault(void **state)
{
	struct rig *rig = *state;
	rig_require_precopy();
	rig_start_target(rig, NULL, NULL);
	rig_order(rig, CAPTURE_PRECOPY);
	test_target_ask(&rig->target, "rewrite");
	rig_start_tracer(rig);
	assert_ok(rig_precopy(rig));
	assert_no_faults_are_left(rig);
}

#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_create, rig_destroy)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(blocked_calls_resume),
		RIG_TEST(threads_may_come_and_go),
		RIG_TEST(threads_are_described),
		RIG_TEST(an_image_keeps_no_pipe_open),
		RIG_TEST(a_pause_ends_at_its_budget),
		RIG_TEST(a_thread_that_cannot_stop_holds_no_other),
		RIG_TEST(a_stopped_tracer_kills_itself),
		RIG_TEST(an_image_goes_with_its_lease),
		RIG_TEST(a_stopped_target_is_left_stopped),
		RIG_TEST(a_sigstop_during_injection_is_passed_on),
		RIG_TEST(a_debugger_keeps_its_target),
		RIG_TEST(another_program_is_not_captured),
		RIG_TEST(a_target_killed_while_stopped_can_exit),
		RIG_TEST(a_walker_gets_no_more_than_the_orders_allow),
		RIG_TEST(seccomp_filters_are_respected),
		RIG_TEST(a_fork_leaves_no_page_to_fault),
		RIG_TEST(a_precopy_leaves_no_page_to_fault),
		RIG_TEST(a_precopy_leaves_nothing_behind),
		RIG_TEST(a_precopy_gives_way_to_a_filter_or_a_lack_of_room),
		RIG_TEST(a_tracer_that_dies_between_rounds_ends_the_watch),
	};
	alarm(600);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
