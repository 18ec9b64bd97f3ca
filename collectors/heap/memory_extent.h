/* Stretches of a target's addresses, and where their bytes are kept. */
#pragma once

#include <stdint.h>

#include "base/record.h"

/* A half-open range of target addresses. */
struct heap_range {
	uint64_t start, end;
};

/* `size` bytes of the target at `address` lie at `offset` in a file. */
struct memory_extent {
	uint64_t address, size, offset;
};

/* Offsets of extents that no file holds. The first reads as zeros, and the second cannot be read. */
#define EXTENT_ZEROS (UINT64_C(1) << 63)
#define EXTENT_MISSING (UINT64_C(1) << 62)

extern const struct record_type memory_extent_record;
