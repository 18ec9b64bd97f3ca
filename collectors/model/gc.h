/* One garbage collection, as the runtime's events describe it. */
#pragma once

#include <stdint.h>

/* gen0, gen1, gen2, the large object heap and the pinned object heap, in the runtime's order. */
#define GC_GENERATIONS 5

enum gc_kind {
	GC_KIND_BLOCKING,
	GC_KIND_BACKGROUND,
	GC_KIND_FOREGROUND, /* a blocking GC of gen0 or gen1 while a background one runs */
};

/* Sizes and the pause are UNKNOWN when their event was not seen. */
struct gc_record {
	uint64_t number;     /* counts from 1 in each process */
	uint32_t generation; /* the oldest one collected: 0, 1 or 2 */
	uint32_t reason;     /* the runtime's code: see gc_reason_name() */
	enum gc_kind kind;
	uint64_t start_ns; /* CLOCK_MONOTONIC */
	uint64_t end_ns;
	uint64_t pause_ns;     /* every suspension that it needed */
	uint64_t before_bytes; /* objects, live or not, in the whole heap; free space is left out */
	uint64_t after_bytes;
	uint64_t generation_bytes[GC_GENERATIONS]; /* afterwards, free space included */
	uint64_t free_bytes[GC_GENERATIONS];	   /* afterwards: the fragmentation */
	uint64_t committed_bytes;		   /* afterwards, as GC.GetGCMemoryInfo reports it */
};

#define GC_REASON_INDUCED 1

/* snake_case names, such as "small_allocation", "induced" and "background"; "other" if not known. */
const char *gc_reason_name(uint32_t reason);
