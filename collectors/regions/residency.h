/* Which pages of a process are in memory, and a way to read those pages alone. */
#pragma once

#include "base/memory_reader.h"
#include "regions/source.h"
#include "regions/spans.h"

/* The bits of an entry of /proc/PID/pagemap. */
#define PAGEMAP_PRESENT (UINT64_C(1) << 63)
#define PAGEMAP_FILE (UINT64_C(1) << 61)      /* shared memory too */
#define PAGEMAP_EXCLUSIVE (UINT64_C(1) << 56) /* mapped by this process alone */
#define PAGEMAP_FRAME ((UINT64_C(1) << 55) - 1)

/* Reads the entries of `count` pages, from page number `first`. False if the process has ended. */
bool pagemap_read(int fd, uint64_t first, uint64_t *entries, size_t count);

struct residency {
	span_set resident; /* without the shared zero page, like the kernel's RSS */
	span_set file;	   /* those of them that belong to a file or to shared memory */
	span_set repeated; /* those of them that the process also maps elsewhere, less one mapping of each */
};

enum residency_method {
	RESIDENCY_BEST,	   /* PAGEMAP_SCAN where the kernel has it (Linux 6.7) */
	RESIDENCY_ENTRIES, /* an entry for every page */
};

struct error *residency_read(const struct regions_source *source, enum residency_method method,
			     struct residency *ret);
void residency_deinit(struct residency *residency);

/* A reader that stops at a page that is not in memory, since reading it would bring it in. Borrows both. */
struct resident_reader {
	struct memory_reader reader;
	const struct regions_source *source;
	const span_set *resident;
};

struct resident_reader resident_reader(const struct regions_source *source, const span_set *resident);
