#include "process/child.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"

#define KILL_WAIT_MS 10000

static void close_between(int first, int last)
{
	if (first > last || syscall(SYS_close_range, first, last, 0) == 0)
		return;
	for (long fd = first, end = sysconf(_SC_OPEN_MAX); fd <= last && fd < end; fd++)
		close((int)fd);
}

void child_close_descriptors(const int *keep, size_t count)
{
	for (int first = STDERR_FILENO + 1;;) {
		int next_kept = INT_MAX;

		for (size_t i = 0; i < count; i++)
			if (keep[i] >= first && keep[i] < next_kept)
				next_kept = keep[i];
		close_between(first, next_kept - 1);
		if (next_kept == INT_MAX)
			return;
		first = next_kept + 1;
	}
}

void child_die_with(pid_t parent)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0 || getppid() != parent)
		_exit(1);
}

void child_reset_signals(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

bool child_wait(pid_t pid, int timeout_ms, int *status)
{
	_cleanup_close_ int pidfd = timeout_ms < 0 ? -1 : (int)syscall(SYS_pidfd_open, pid, 0);
	double deadline = clock_monotonic_ms() + timeout_ms;

	for (;;) {
		pid_t ended = waitpid(pid, status, timeout_ms < 0 ? 0 : WNOHANG);

		if (ended == pid || (ended < 0 && errno != EINTR))
			return true;
		double left = deadline - clock_monotonic_ms();
		if (timeout_ms >= 0 && left <= 0)
			return false;
		if (timeout_ms >= 0)
			poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1,
			     pidfd < 0 ? 2 : (int)left + 1);
	}
}

void child_kill(pid_t pid, int *status)
{
	/* Without CAP_KILL this misses a child that has changed user. It is then not worth waiting for. */
	child_wait(pid, kill(pid, SIGKILL) == 0 ? KILL_WAIT_MS : 0, status);
}

const char *child_describe_status(int status, char text[64])
{
	if (WIFEXITED(status))
		snprintf(text, 64, "exited with status %d", WEXITSTATUS(status));
	else if (sigabbrev_np(WTERMSIG(status)))
		snprintf(text, 64, "was killed by SIG%s", sigabbrev_np(WTERMSIG(status)));
	else
		snprintf(text, 64, "was killed by signal %d", WTERMSIG(status));
	return text;
}
