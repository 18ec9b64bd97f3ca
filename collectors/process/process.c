#include "process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/io.h"
#include "process/status.h"

#define ENTRY_MAX_BYTES ((size_t)64 << 20)

struct error *process_gone_error(pid_t pid)
{
	return error_new(ERROR_NOT_FOUND, "process %d has ended", pid);
}

/* A leader that called pthread_exit() is a zombie too, but leaves nothing to read through /proc/PID. */
static bool is_dead(char state)
{
	return state == 'Z' || state == 'X';
}

struct error *process_open(pid_t pid, uint64_t start_ticks, struct process *ret)
{
	_cleanup_process_ struct process process = PROCESS_INIT;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);
	process.pid = pid;
	process.proc_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (process.proc_fd < 0 && errno != ENOENT && errno != ESRCH)
		return error_os(errno, "opening %s", path);
	if (process.proc_fd < 0)
		return start_ticks ? process_gone_error(pid)
				   : error_new(ERROR_NOT_FOUND, "there is no process %d", pid);

	/* The reads below succeed only while the directory's process exists, so the pidfd is of that one. */
	process.pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (process.pidfd < 0) {
		struct process_status status;

		TRY(process_read_status(&process, &status));
		if (status.group_pid != pid)
			return error_new(ERROR_NOT_FOUND, "%d is not a process, but a thread of process %d",
					 pid, status.group_pid);
	}
	struct process_stat stat;
	TRY(process_read_stat(&process, &stat));
	if (is_dead(stat.state) || (start_ticks && stat.start_ticks != start_ticks))
		return process_gone_error(pid);
	process.start_ticks = stat.start_ticks;
	*ret = process;
	process = PROCESS_INIT;
	return NULL;
}

void process_close(struct process *process)
{
	if (process->proc_fd >= 0)
		close(process->proc_fd);
	if (process->pidfd >= 0)
		close(process->pidfd);
	process->proc_fd = process->pidfd = -1;
}

bool process_is_alive(const struct process *process)
{
	struct process_stat stat;
	struct error *error = process_read_stat(process, &stat);
	bool alive = error ? error->code != ERROR_NOT_FOUND : !is_dead(stat.state) && !stat.exiting;

	error_destroy(error);
	return alive;
}

static struct error *entry_error(const struct process *process, const char *name, int number)
{
	/* A dying process gives ENOENT, ESRCH or EACCES, depending on the entry and the moment. */
	if (number == ESRCH || (strcmp(name, "stat") == 0 ? number == ENOENT : !process_is_alive(process)))
		return process_gone_error(process->pid);
	if (number == EACCES || number == EPERM)
		return error_new(ERROR_DENIED, "not permitted to read /proc/%d/%s" PROCESS_DENIED_ADVICE,
				 process->pid, name);
	return error_os(number, "reading /proc/%d/%s", process->pid, name);
}

struct error *process_open_entry(const struct process *process, const char *name, int flags, int *ret)
{
	int fd = openat(process->proc_fd, name, flags | O_CLOEXEC);

	if (fd < 0)
		return entry_error(process, name, errno);
	*ret = fd;
	return NULL;
}

struct error *process_read_entry(const struct process *process, const char *name, struct buffer *ret)
{
	_cleanup_close_ int fd = -1;

	TRY(process_open_entry(process, name, O_RDONLY, &fd));
	buffer_truncate(ret, 0);
	struct error *error = io_read_all(fd, ENTRY_MAX_BYTES, ret);
	if (error && error->errnum) {
		int number = error->errnum;

		error_destroy(error);
		return entry_error(process, name, number);
	}
	return error;
}

struct error *process_getenv(const struct process *process, const char *name, char **ret)
{
	_cleanup_buffer_ struct buffer environment = { 0 };
	size_t length = strlen(name);

	TRY(process_read_entry(process, "environ", &environment));
	*ret = NULL;
	const char *text = buffer_text(&environment);
	for (const char *entry = text; entry < text + environment.size; entry += strlen(entry) + 1)
		if (!strncmp(entry, name, length) && entry[length] == '=')
			return (*ret = strdup(entry + length + 1)) ? NULL : error_no_memory();
	return NULL;
}

struct error *process_shares_namespace(const struct process *process, const char *kind, bool *ret)
{
	char name[32], path[64];
	struct stat ours, theirs;

	snprintf(name, sizeof(name), "ns/%s", kind);
	snprintf(path, sizeof(path), "/proc/self/%s", name);
	if (stat(path, &ours) < 0) {
		*ret = true; /* this kernel has no such namespaces */
		return errno == ENOENT ? NULL : error_os(errno, "reading %s", path);
	}
	if (fstatat(process->proc_fd, name, &theirs, 0) < 0)
		return entry_error(process, name, errno);
	*ret = ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
	return NULL;
}

bool process_self_has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}
