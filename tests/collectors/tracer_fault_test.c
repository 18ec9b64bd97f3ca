/*
 * Kills or stops the tracer before and after each of its ptrace calls, while real-time signals rain on the
 * target. The product has no hook for this: the test program supplies its own ptrace().
 */
#include <dlfcn.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "process/threads.h"
#include "support/test.h"
#include "support/tracer_rig.h"

#define EXIT_WITHOUT_TIMER 99
#define PATIENCE_MS 60000

static int steps_left, fault_signal;
static timer_t kill_timer;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the header's names are reserved */
int timer_create(clockid_t clock, struct sigevent *event, timer_t *ret)
{
	int (*real)(clockid_t, struct sigevent *, timer_t *) = dlsym(RTLD_NEXT, "timer_create");
	int result = real(clock, event, ret);
	if (event && event->sigev_signo == SIGKILL)
		kill_timer = *ret;
	return result;
}

/* A stopped tracer's own timer must end it. That it is armed is checked here; its wait is cut short. */
static void step(void)
{
	struct itimerspec left, soon = { .it_value.tv_nsec = 3000000 };
	if (timer_gettime(kill_timer, &left) < 0 || (!left.it_value.tv_sec && !left.it_value.tv_nsec))
		_exit(EXIT_WITHOUT_TIMER);
	if (!steps_left || --steps_left)
		return;
	if (fault_signal == SIGSTOP)
		timer_settime(kill_timer, 0, &soon, NULL);
	raise(fault_signal);
}

long ptrace(long request, pid_t pid, void *address, void *data);
long ptrace(long request, pid_t pid, void *address, void *data)
{
	step();
	long result = syscall(SYS_ptrace, (long)(unsigned)request, pid, address, data);
	int saved = errno;
	step();
	errno = saved;
	return result;
}

struct rain {
	volatile uint64_t sent;
	volatile bool over;
	pid_t pid;
};

/* In turn to the process and to each of its threads. */
static _Noreturn void send_signals(struct rain *rain, pid_t pid, const pid_t *tids, size_t count)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (size_t turn = 0; !rain->over; turn = (turn + 1) % (count + 1)) {
		int result = turn == count ? sigqueue(pid, SIGRTMIN, (union sigval){ 0 })
					   : tgkill(pid, tids[turn], SIGRTMIN);
		rain->sent += result == 0;
		usleep(20);
	}
	_exit(0);
}

static struct rain *start_rain(pid_t target)
{
	_cleanup_process_ struct process process = PROCESS_INIT;
	_cleanup_free_ pid_t *tids = NULL;
	size_t count;
	assert_ok(process_open(target, 0, &process));
	assert_ok(process_list_tids(&process, &tids, &count));
	struct rain *rain =
		mmap(NULL, sizeof(*rain), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	assert_true(rain != MAP_FAILED);
	pid_t sender = fork();
	assert_true(sender >= 0);
	if (!sender)
		send_signals(rain, target, tids, count);
	rain->pid = sender;
	return rain;
}

static void assert_every_signal_arrived(struct rig *rig, struct rain *rain)
{
	rain->over = true;
	assert_int_equal(waitpid(rain->pid, NULL, 0), rain->pid);
	assert_true(rain->sent > 100);
	for (double end = clock_monotonic_ms() + PATIENCE_MS; clock_monotonic_ms() < end; clock_sleep_ms(5)) {
		if (rig_status(rig, "signals") >= rain->sent)
			break;
	}
	assert_int_equal(rig_status(rig, "signals"), rain->sent);
	munmap(rain, sizeof(*rain));
}

/* Says whether the fault struck. A capture may also fail because every sleeper held a signal. */
static bool capture_with_fault(struct rig *rig, int steps, bool *ret_whole)
{
	steps_left = steps;
	rig_start_tracer(rig);
	steps_left = 0;
	_cleanup_error_ struct error *error = rig->orders.method == CAPTURE_FORK   ? rig_fork(rig)
					      : rig->orders.method == CAPTURE_COPY ? rig_copy(rig)
										   : rig_precopy(rig);
	int status = rig_end_tracer(rig);
	assert_true(status == 0 || status == SIGKILL);
	*ret_whole = !error && !status;
	rig_assert_unharmed(rig);
	return status == SIGKILL;
}

/* Gives the number of steps that a whole capture took. */
static int fail_at_every_step(struct rig *rig, int signal)
{
	bool whole = false;
	int steps = 1;
	fault_signal = signal;
	struct rain *rain = start_rain(rig->target.pid);
	for (; !whole; steps += capture_with_fault(rig, steps, &whole)) {
		/*
		 * Each step starts clean, so that the steps spent on an earlier zombie do not hide the later
		 * ones.
		 */
		for (bool ignored; rig_count_children(rig, 0);)
			capture_with_fault(rig, 0, &ignored);
	}
	assert_every_signal_arrived(rig, rain);
	assert_int_equal(rig_count_children(rig, 0), 0);
	return steps;
}

static void a_fork_survives_a_kill_at_every_step(void **state)
{
	rig_start_target(*state, NULL, NULL);
	assert_true(fail_at_every_step(*state, SIGKILL) > 100);
}

static void a_fork_survives_a_stop_at_every_step(void **state)
{
	rig_start_target(*state, NULL, NULL);
	assert_true(fail_at_every_step(*state, SIGSTOP) > 100);
}

static void fail_both_ways(struct rig *rig, enum capture_method method, int least_steps)
{
	for (const int *signal = (const int[]){ SIGKILL, SIGSTOP, 0 }; *signal; signal++) {
		rig_start_target(rig, NULL, NULL);
		rig_order(rig, method);
		assert_true(fail_at_every_step(rig, *signal) > least_steps);
		test_target_stop(&rig->target);
	}
}

static void a_copy_survives_both_at_every_step(void **state)
{
	fail_both_ways(*state, CAPTURE_COPY, 40);
}

static void a_precopy_survives_both_at_every_step(void **state)
{
	rig_require_precopy();
	fail_both_ways(*state, CAPTURE_PRECOPY, 80);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_fork_survives_a_kill_at_every_step, rig_create,
						rig_destroy),
		cmocka_unit_test_setup_teardown(a_fork_survives_a_stop_at_every_step, rig_create,
						rig_destroy),
		cmocka_unit_test_setup_teardown(a_copy_survives_both_at_every_step, rig_create, rig_destroy),
		cmocka_unit_test_setup_teardown(a_precopy_survives_both_at_every_step, rig_create,
						rig_destroy),
	};
	alarm(900);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
