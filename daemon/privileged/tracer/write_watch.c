#include "tracer/write_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "process/scan.h"

/* Older kernel headers lack these. */
enum { FEATURE_WP_UNPOPULATED = 1 << 13, FEATURE_WP_ASYNC = 1 << 15 };

enum { PAGE = 4096 };
/* The watch begins as a descriptor of the target's, which must not be why it cannot open a file. */
enum { DESCRIPTOR_RESERVE = 8 };

struct error *write_watch_probe(const struct process *process)
{
	_cleanup_close_ int pagemap = -1;
	_cleanup_buffer_ struct buffer limits = { 0 };
	struct stat descriptors;
	TRY(process_open_entry(process, "pagemap", O_RDONLY, &pagemap));
	if (ioctl(pagemap, SCAN_IOCTL, &(struct scan_request){ .size = sizeof(struct scan_request) }) < 0)
		return error_new(ERROR_UNSUPPORTED,
				 "PAGEMAP_SCAN, which came with Linux 6.7, is not available");

	/* That folder's size is their number. */
	TRY(process_read_entry(process, "limits", &limits));
	if (fstatat(process->proc_fd, "fd", &descriptors, 0) == 0 &&
	    (uint64_t)descriptors.st_size + DESCRIPTOR_RESERVE >
		    scan_number_field(buffer_text(&limits), "Max open files", 1))
		return error_new(ERROR_LIMIT, "it is near its limit on open files");
	return NULL;
}

static struct error *take_descriptor(const struct injector *injector, struct tracee *thread, void *ret)
{
	return inject_take_userfaultfd(injector, thread, ret);
}

struct error *write_watch_open(struct write_watch *watch, const struct sleeper_terms *terms)
{
	struct uffdio_api api = { .api = UFFD_API, .features = FEATURE_WP_ASYNC | FEATURE_WP_UNPOPULATED };
	TRY(process_open_entry(terms->injector->process, "pagemap", O_RDONLY, &watch->pagemap));
	TRY(sleeper_borrow(terms, take_descriptor, &watch->faults));
	if (ioctl(watch->faults, UFFDIO_API, &api) < 0)
		return error_new(ERROR_UNSUPPORTED, "the kernel has no asynchronous write protection: %s",
				 strerror(errno));
	return NULL;
}

void write_watch_close(struct write_watch *watch)
{
	closep(&watch->faults);
	closep(&watch->pagemap);
}

struct error *write_watch_add(const struct write_watch *watch, struct heap_range range)
{
	struct uffdio_register request = { { range.start, range.end - range.start },
					   UFFDIO_REGISTER_MODE_WP,
					   0 };
	if (ioctl(watch->faults, UFFDIO_REGISTER, &request) < 0 && errno == EBUSY)
		return error_new(ERROR_UNSUPPORTED, "another userfaultfd watches its memory");
	return NULL;
}

void write_watch_remove(const struct write_watch *watch, struct heap_range range)
{
	ioctl(watch->faults, UFFDIO_UNREGISTER,
	      &(struct uffdio_range){ range.start, range.end - range.start });
}

bool write_watch_covers(const struct write_watch *watch, uint64_t page)
{
	struct scan_request request = { sizeof(request), SCAN_CHECK_WATCHED, page, .end = page + PAGE };
	return ioctl(watch->pagemap, SCAN_IOCTL, &request) >= 0;
}

int write_watch_scan(const struct write_watch *watch, struct heap_range *range, bool protect, bool of_file,
		     struct scan_run *runs, size_t capacity)
{
	/* To protect a page that was never touched would give the target page tables that it has no use for.
	 */
	struct scan_request request = {
		.size = sizeof(request),
		.flags = protect ? SCAN_PROTECT : 0,
		.start = range->start,
		.end = range->end,
		.runs = (uintptr_t)runs,
		.run_capacity = capacity,
		.any_of = SCAN_PRESENT | SCAN_SWAPPED,
		.returned = SCAN_WATCHED | SCAN_WRITTEN | SCAN_PRESENT | (of_file ? SCAN_FILE : 0),
	};
	int count = ioctl(watch->pagemap, SCAN_IOCTL, &request);
	if (count < 0 || request.walk_end <= range->start)
		return -1;
	/* Some kernels report an earlier end than that of their last run. */
	range->start = MAX(request.walk_end, count ? runs[count - 1].end : 0);
	return count;
}
