#include "tracer/reap.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/io.h"
#include "base/util.h"
#include "process/description.h"
#include "process/status.h"

static struct error *reap_in(const struct injector *injector, struct tracee *thread, void *inner_pid)
{
	return inject_reap(injector, thread, *(pid_t *)inner_pid);
}

struct error *reap_child(const struct sleeper_terms *terms, pid_t inner_pid)
{
	return sleeper_borrow(terms, reap_in, &inner_pid);
}

/* No C library makes a child that has no exit signal. */
static bool is_image_of(const struct process_stat *stat, pid_t parent)
{
	return stat->parent_pid == parent && stat->exit_signal == 0 && stat->forked_without_exec;
}

static bool ended_as_images_do(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) == INJECT_ORPHAN_STATUS : WTERMSIG(status) == SIGKILL;
}

/* By path, since a zombie has no `struct process`. */
static bool read_entry(pid_t pid, const char *name, struct buffer *ret)
{
	char path[48];
	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	buffer_truncate(ret, 0);
	_cleanup_error_ struct error *unreadable = io_read_file(AT_FDCWD, path, MIB, ret);
	return !unreadable;
}

static struct error *reap_if_stray(const struct sleeper_terms *terms, pid_t pid, bool *ret_live)
{
	_cleanup_buffer_ struct buffer text = { 0 };
	struct process_stat stat;
	struct process_status status;
	if (!read_entry(pid, "stat", &text))
		return NULL;
	_cleanup_error_ struct error *malformed = process_parse_stat(buffer_text(&text), &stat);
	if (malformed || !is_image_of(&stat, terms->injector->process->pid))
		return NULL;
	*ret_live |= stat.state == 't';
	if (stat.state != 'Z' || !ended_as_images_do(stat.exit_status) || !read_entry(pid, "status", &text))
		return NULL;
	TRY(process_parse_status(buffer_text(&text), &status));
	/* While it is traced, its own tracer is about to remove it. */
	return status.tracer_pid ? NULL : reap_child(terms, status.inner_pid);
}

/* Not every kernel lists a process's children, so this looks for them as ps does. */
struct error *reap_strays(const struct sleeper_terms *terms, bool *ret_live)
{
	_cleanup_free_ pid_t *pids = NULL;
	size_t count;
	*ret_live = false;
	TRY(process_list_pids(&pids, &count));
	for (size_t i = 0; i < count; i++)
		TRY(reap_if_stray(terms, pids[i], ret_live));
	return NULL;
}
