/* The `regions` and `modules` sections: a process's address space, and its native libraries. */
#pragma once

#include "model/memory.h"

enum region_access {
	REGION_READ = 1,
	REGION_WRITE = 2,
	REGION_EXECUTE = 4,
	REGION_SHARED = 8,
	REGION_ACCESS_LIMIT = 16,
};

enum region_type { REGION_PRIVATE, REGION_MAPPED, REGION_IMAGE, REGION_TYPE_COUNT };

/* A run of pages with one protection and one use. A mapping of the kernel's may hold several. */
struct region {
	uint64_t start, size_bytes;
	uint64_t allocation_base; /* where the thing that it is part of begins: an image, a stack, an arena...
				   */
	uint64_t resident_bytes;
	uint64_t private_bytes; /* see struct memory */
	uint8_t access;		/* enum region_access */
	uint8_t type;		/* enum region_type */
	uint8_t use;		/* enum memory_use */
	bool from_file;		/* a file on a disk backs it, until it is written */
	const char *comment;	/* raw bytes; may be "" */
};

/* Ascending and disjoint. The gaps between them are free. */
struct regions {
	struct region *items;
	size_t count;
};

struct native_module {
	const char *path; /* raw bytes */
	bool deleted;
	uint64_t start, mapped_bytes, resident_bytes, private_bytes;
};

struct modules {
	struct native_module *items; /* by address */
	size_t count;
};

extern const struct section_type regions_section, modules_section;

static inline bool region_is_committed(const struct region *region)
{
	return region->access & (REGION_READ | REGION_WRITE | REGION_EXECUTE);
}

/* In Win32's words, such as "PAGE_READWRITE". */
const char *region_protect_name(const struct region *region);
/* In Linux's, such as "rw-p". */
const char *region_permissions(const struct region *region);
/* "private", "mapped" or "image". */
const char *region_type_name(enum region_type type);
