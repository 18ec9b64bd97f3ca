#include "warden/capture/probe.h"

#include <fcntl.h>
#include <string.h>

#include "base/io.h"
#include "base/unknown.h"
#include "base/util.h"
#include "process/cgroup.h"
#include "process/scan.h"
#include "process/status.h"
#include "process/threads.h"
#include "tracer/inject.h"
#include "tracer/write_watch.h"

/* An image counts as a task, and must not be why the target cannot start a thread. */
#define TASK_RESERVE 8

/* Those of every user and pid namespace. */
static uint64_t count_host_tasks(void)
{
	_cleanup_buffer_ struct buffer text = { 0 };
	_cleanup_error_ struct error *unreadable = io_read_file(AT_FDCWD, "/proc/loadavg", KIB, &text);
	const char *at = strchrnul(buffer_text(&text), '/');
	uint64_t count;
	return !unreadable && scan_literal(&at, "/") && scan_decimal(&at, &count) ? count : UNKNOWN;
}

static struct error *add_tasks_if_of(uid_t uid, pid_t pid, uint64_t *tasks)
{
	_cleanup_process_ struct process process = PROCESS_INIT;
	struct process_status status;
	struct process_stat stat;
	TRY(process_open(pid, 0, &process));
	TRY(process_read_status(&process, &status));
	TRY(process_read_stat(&process, &stat));
	*tasks += status.uid == uid ? stat.threads : 0;
	return NULL;
}

/* RLIMIT_NPROC counts all tasks of the target's user, unless that is root. Only a low one is worth the
 * counting. */
static struct error *probe_user_tasks(const struct process *process)
{
	_cleanup_buffer_ struct buffer limits = { 0 };
	struct process_status status;
	TRY(process_read_status(process, &status));
	TRY(process_read_entry(process, "limits", &limits));
	uint64_t limit = scan_number_field(buffer_text(&limits), "Max processes", 1);
	uint64_t most = subtract_or_zero(limit, TASK_RESERVE), tasks = 0;
	if (!status.uid || !is_known(limit) || count_host_tasks() <= most)
		return NULL;
	_cleanup_free_ pid_t *pids = NULL;
	size_t count = 0;
	error_destroy(process_list_pids(&pids, &count));
	for (size_t i = 0; i < count; i++)
		error_destroy(add_tasks_if_of(status.uid, pids[i], &tasks));
	return tasks > most ? error_new(ERROR_LIMIT,
					"its user is near its limit on the number of tasks (RLIMIT_NPROC)")
			    : NULL;
}

static struct error *probe_cgroup_tasks(const struct process *process)
{
	struct cgroup cgroup;
	TRY(cgroup_locate_controller(process, "pids", &cgroup));
	if (cgroup_spare_tasks(&cgroup) < TASK_RESERVE)
		return error_new(ERROR_LIMIT, "its cgroup is near its limit on the number of tasks");
	return NULL;
}

static struct error *probe_memory_limit(const struct process *process)
{
	struct cgroup cgroup;
	TRY(cgroup_locate(process, &cgroup));
	if (cgroup.hidden)
		return error_new(ERROR_NOT_FOUND,
				 "its memory cgroup cannot be seen from here, and may have a limit");
	return NULL;
}

static struct error *probe_tracing(const struct process *process)
{
	/* The kernel asks the same of one who opens this as of one who attaches. */
	_cleanup_close_ int memory = -1;
	return process_open_entry(process, "mem", O_RDONLY, &memory);
}

static struct error *(*const probes[CAPTURE_METHOD_COUNT][6])(const struct process *process) = {
	[CAPTURE_PRECOPY] = { probe_tracing, inject_probe, write_watch_probe },
	[CAPTURE_FORK] = { probe_tracing, inject_probe, probe_memory_limit, probe_cgroup_tasks,
			   probe_user_tasks },
	[CAPTURE_COPY] = { probe_tracing },
	[CAPTURE_EVENTS] = { probe_memory_limit },
};

struct error *source_probe(const struct process *process, enum capture_method method)
{
	for (size_t i = 0; probes[method][i]; i++)
		TRY(probes[method][i](process));
	return NULL;
}
