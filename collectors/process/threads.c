#include "process/threads.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"
#include "process/scan.h"
#include "process/status.h"

static int compare_pids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static struct error *list_numbers(int directory_fd, pid_t **ret, size_t *ret_count)
{
	_cleanup_vector_ VECTOR(pid_t) numbers = { 0 };
	_Alignas(struct dirent64) char entries[8192];
	ssize_t size;

	while ((size = getdents64(directory_fd, entries, sizeof(entries))) > 0) {
		for (ssize_t offset = 0; offset < size;) {
			const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
			const char *name = entry->d_name;
			uint64_t number;

			if (scan_decimal(&name, &number))
				TRY_ALLOC(vector_push(&numbers, (pid_t)number));
			offset += entry->d_reclen;
		}
	}
	if (size < 0)
		return error_os(errno, "listing processes or threads");
	vector_sort(&numbers, compare_pids);
	*ret_count = numbers.count;
	*ret = TAKE_PTR(numbers.items);
	return NULL;
}

struct error *process_list_pids(pid_t **ret, size_t *ret_count)
{
	_cleanup_close_ int fd = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return error_os(errno, "opening /proc");
	return list_numbers(fd, ret, ret_count);
}

struct error *process_list_tids(const struct process *process, pid_t **ret, size_t *ret_count)
{
	_cleanup_close_ int fd = -1;

	TRY(process_open_entry(process, "task", O_RDONLY | O_DIRECTORY, &fd));
	return list_numbers(fd, ret, ret_count);
}

struct error *process_list_threads(const struct process *process, struct process_thread **ret,
				   size_t *ret_count)
{
	_cleanup_free_ pid_t *tids = NULL;
	size_t tid_count = 0, count = 0;

	TRY(process_list_tids(process, &tids, &tid_count));
	_cleanup_free_ struct process_thread *threads = calloc(tid_count + 1, sizeof(*threads));
	if (!threads)
		return error_no_memory();
	for (size_t i = 0; i < tid_count; i++) {
		struct process_status status;
		struct error *error = process_read_thread_status(process, tids[i], &status);

		if (error && error->code == ERROR_NOT_FOUND) {
			error_destroy(error);
			continue;
		}
		TRY(error);
		threads[count] = (struct process_thread){ .tid = tids[i],
							  .inner_tid = status.inner_pid,
							  .state = status.state };
		memcpy(threads[count++].name, status.name, sizeof(status.name));
	}
	if (!count)
		return process_gone_error(process->pid);
	*ret = threads;
	*ret_count = count;
	threads = NULL;
	return NULL;
}
