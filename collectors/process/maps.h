/* /proc/PID/maps and /proc/PID/smaps. */
#pragma once

#include "process/process.h"

/* The VmFlags of smaps that matter to us. */
enum mapping_flag {
	MAPPING_DONT_FORK = 1 << 0,    /* dc */
	MAPPING_WIPE_ON_FORK = 1 << 1, /* wf */
	MAPPING_IO = 1 << 2,	       /* io */
	MAPPING_PFN = 1 << 3,	       /* pf */
	MAPPING_HUGETLB = 1 << 4,      /* ht */
	MAPPING_DONT_DUMP = 1 << 5,    /* dd */
};

struct mapping {
	uint64_t start, end, offset;
	uint64_t inode;
	dev_t device;
	bool readable, writable, executable, shared;
	bool deleted;	  /* the kernel's " (deleted)", which is taken off the path */
	const char *path; /* raw bytes, as the target chose them; "" when anonymous */

	/* From smaps only, and otherwise 0. */
	unsigned flags;
	uint64_t resident_bytes, proportional_bytes, anonymous_bytes, swap_bytes;
	uint64_t shared_clean_bytes, shared_dirty_bytes, private_clean_bytes, private_dirty_bytes;
	uint64_t lazily_freed_bytes;
	uint64_t hugetlb_bytes; /* which the kernel leaves out of resident_bytes */
};

/* In ascending order and without overlaps, even if the address space changed while it was read. */
struct maps {
	struct mapping *items;
	size_t count;
	char *text; /* holds the paths */
};

enum maps_detail {
	MAPS_RANGES, /* maps: about a millisecond */
	MAPS_USAGE,  /* smaps: walks the page tables, about 10 ms for each resident GB */
};

#define _cleanup_maps_ __attribute__((cleanup(maps_deinit)))

struct error *maps_read(const struct process *process, enum maps_detail detail, struct maps *ret);
/* Reads either file from a descriptor that someone else opened, from its current position to its end. */
struct error *maps_read_fd(int fd, struct maps *ret);
struct error *maps_parse(const char *text, size_t size, struct maps *ret);
/* Accepts a zeroed struct. */
void maps_deinit(struct maps *maps);

/* The mapping that holds an address, or NULL. */
const struct mapping *maps_find(const struct maps *maps, uint64_t address);
/* The base (the first private mapping at offset 0) of a file such as "libcoreclr.so", or NULL. */
const struct mapping *maps_find_file(const struct maps *maps, const char *file_name);
/* What follows the last slash of its path. */
const char *mapping_file_name(const struct mapping *mapping);
