#include "process/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/util.h"
#include "process/child.h"

#define NAME_PREFIX "heapwatch-"
#define HELPER_ARGUMENT "--internal-helper"
#define EXIT_NOT_STARTED 127

/* glibc passes main's arguments to constructors too. */
__attribute__((constructor)) static void dispatch(int argc, char **argv)
{
	if (argc != 3 || strcmp(argv[1], HELPER_ARGUMENT) != 0)
		return;
	registry_for_each(entry, helpers) {
		if (!strcmp(entry->name, argv[2])) {
			prctl(PR_SET_NAME, argv[0], 0, 0, 0);
			_exit(entry->main());
		}
	}
	_exit(EXIT_NOT_STARTED);
}

static bool arrange_descriptors(const int *fds, size_t count)
{
	int copies[HELPER_MAX_FDS], placed[HELPER_MAX_FDS];

	/* First move them all out of the way, since one may sit where another belongs. */
	for (size_t i = 0; i < count; i++)
		if ((copies[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, HELPER_FD(HELPER_MAX_FDS))) < 0)
			return false;
	for (size_t i = 0; i < count; i++)
		if ((placed[i] = dup2(copies[i], HELPER_FD((int)i))) < 0)
			return false;
	child_close_descriptors(placed, count);

	_cleanup_close_ int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	return null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0;
}

static _Noreturn void become_helper(const struct helper_entry *entry, const int *fds, size_t count,
				    pid_t parent)
{
	/* What this executable may need in order to start as it did for us. */
	static const char *const kept[] = { "LD_LIBRARY_PATH=", "ASAN_OPTIONS=", "UBSAN_OPTIONS=" };
	char *environment[ARRAY_SIZE(kept) + 1] = { 0 }, title[64];
	size_t kept_count = 0;

	for (char **variable = environ; *variable; variable++)
		for (size_t i = 0; i < ARRAY_SIZE(kept) && kept_count < ARRAY_SIZE(kept); i++)
			if (!strncmp(*variable, kept[i], strlen(kept[i])))
				environment[kept_count++] = *variable;
	snprintf(title, sizeof(title), NAME_PREFIX "%s", entry->name);
	child_die_with(parent);
	setpgid(0, 0);
	child_reset_signals();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGTTOU, SIG_IGN);
	if (arrange_descriptors(fds, count))
		execve("/proc/self/exe", (char *[]){ title, HELPER_ARGUMENT, (char *)entry->name, NULL },
		       environment);
	_exit(EXIT_NOT_STARTED);
}

struct error *helper_start(const struct helper_entry *entry, const int *fds, size_t fd_count,
			   struct helper *ret)
{
	if (fd_count > HELPER_MAX_FDS)
		return error_new(ERROR_OTHER, "too many descriptors for the %s", entry->name);

	pid_t parent = getpid(), pid = fork();
	if (pid < 0)
		return error_os(errno, "starting the %s", entry->name);
	if (!pid)
		become_helper(entry, fds, fd_count, parent);
	*ret = (struct helper){ .pid = pid, .name = entry->name };
	return NULL;
}

struct error *helper_wait(struct helper *helper, int timeout_ms)
{
	char text[64];

	if (helper->pid && !child_wait(helper->pid, timeout_ms, &helper->status)) {
		helper_kill(helper);
		return error_new(ERROR_TIMEOUT, "the %s did not finish in time", helper->name);
	}
	helper->pid = 0;
	if (helper->status)
		return error_new(ERROR_OTHER, "the %s %s", helper->name,
				 child_describe_status(helper->status, text));
	return NULL;
}

void helper_kill(struct helper *helper)
{
	if (helper->pid)
		child_kill(helper->pid, &helper->status);
	helper->pid = 0;
}
