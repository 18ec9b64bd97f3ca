#include "tracer/write_access.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/util.h"
#include "process/maps.h"
#include "regions/residency.h"

#define PAGE (4 * KIB)
enum { BATCH_PAGES = 512 };

/* Of a page map's entry. A write to any other kind of page would take memory. */
#define ENTRY_KIND (UINT64_C(1) << 63 | UINT64_C(1) << 61 | UINT64_C(1) << 56)
#define PRESENT_ANONYMOUS_UNSHARED (UINT64_C(1) << 63 | UINT64_C(1) << 56)

/* The kernel readies the whole range for writing before it reads the one byte to write, which cannot be read.
 */
static bool ready_for_writing(pid_t pid, uint64_t address, uint64_t size)
{
	struct iovec nothing = { NULL, 1 }, remote = { (void *)(uintptr_t)address, size };
	return process_vm_writev(pid, &nothing, 1, &remote, 1, 0) < 0 && errno == EFAULT;
}

static bool writes_nothing(void)
{
	volatile char byte = 1;
	return ready_for_writing(getpid(), (uintptr_t)&byte, 1) && byte == 1;
}

static bool restore_batch(const struct process *process, int pagemap, uint64_t address, size_t count)
{
	uint64_t entries[BATCH_PAGES];
	if (!pagemap_read(pagemap, address / PAGE, entries, count))
		return false;
	for (size_t first = 0, end; first < count; first = end + 1) {
		for (end = first; end < count && (entries[end] & ENTRY_KIND) == PRESENT_ANONYMOUS_UNSHARED;)
			end++;
		if (end > first &&
		    !ready_for_writing(process->pid, address + first * PAGE, (end - first) * PAGE))
			return false;
	}
	return true;
}

void write_access_restore(const struct process *process)
{
	_cleanup_maps_ struct maps maps = { 0 };
	_cleanup_close_ int pagemap = -1;
	_cleanup_error_ struct error *gone = process_open_entry(process, "pagemap", O_RDONLY, &pagemap)
						     ?: maps_read(process, MAPS_USAGE, &maps);
	if (gone || !writes_nothing())
		return;
	for (const struct mapping *mapping = maps.items; mapping < maps.items + maps.count; mapping++) {
		/* A page that was given up with MADV_FREE could no longer be reclaimed. */
		if (!mapping->writable || mapping->shared || !mapping->anonymous_bytes ||
		    mapping->lazily_freed_bytes)
			continue;
		for (uint64_t at = mapping->start; at < mapping->end; at += BATCH_PAGES * PAGE) {
			if (!restore_batch(process, pagemap, at,
					   MIN((mapping->end - at) / PAGE, (size_t)BATCH_PAGES)))
				return;
		}
	}
}
