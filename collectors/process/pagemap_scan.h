/* The PAGEMAP_SCAN request on /proc/PID/pagemap, from Linux 6.7. Older kernel headers lack it. */
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>

struct scan_run {
	uint64_t start, end, categories;
};

struct scan_request {
	uint64_t size, flags, start, end, walk_end, runs, run_capacity, max_pages;
	uint64_t inverted, required, any_of, returned;
};

#define SCAN_IOCTL _IOWR('f', 16, struct scan_request)

/* Flags: write-protect the pages that match; fail with EPERM where that could not be done. */
enum { SCAN_PROTECT = 1 << 0, SCAN_CHECK_WATCHED = 1 << 1 };

/* Categories. */
enum {
	SCAN_WATCHED = 1 << 0,
	SCAN_WRITTEN = 1 << 1,
	SCAN_FILE = 1 << 2,
	SCAN_PRESENT = 1 << 3,
	SCAN_SWAPPED = 1 << 4,
	SCAN_ZERO_PAGE = 1 << 5,
};
