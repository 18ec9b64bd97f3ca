/* The address ranges that the .NET runtime says are its own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct record_type;

enum runtime_range_kind {
	/* The first six are in the order of enum generation. */
	RUNTIME_RANGE_GEN0,
	RUNTIME_RANGE_GEN1,
	RUNTIME_RANGE_GEN2,
	RUNTIME_RANGE_LOH,
	RUNTIME_RANGE_POH,
	RUNTIME_RANGE_FROZEN,
	RUNTIME_RANGE_FREE_REGION, /* empty, and kept by the GC for reuse */
	RUNTIME_RANGE_BOOKKEEPING, /* card tables, mark arrays and the like */
	RUNTIME_RANGE_HANDLES,
	RUNTIME_RANGE_LOADER, /* types and methods */
	RUNTIME_RANGE_STUBS,
	RUNTIME_RANGE_CODE, /* compiled by the JIT */
	RUNTIME_RANGE_KIND_COUNT,
};

/* start <= used_end <= committed_end <= end. Where the runtime does not tell, the middle two equal `end`. */
struct runtime_range {
	uint64_t start;	   /* may lie inside a page */
	uint64_t used_end; /* of a generation, where its objects end */
	uint64_t committed_end;
	uint64_t end;  /* of the reservation */
	uint32_t kind; /* enum runtime_range_kind */
	uint32_t heap; /* which of a server GC's heaps; else 0 */
};

/* Sorted by start. They come from the target, so a hostile one's may overlap. */
struct runtime_memory {
	struct runtime_range *ranges;
	size_t range_count;
};

extern const struct record_type runtime_range_record;
extern const struct record_type runtime_memory_record;
