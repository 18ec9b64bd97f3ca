/* Sums up the collections of the last five minutes. Times are monotonic. Pure logic. */
#pragma once

#include "model/gc_activity.h"

enum { GC_WINDOW_SLICES = 30, GC_WINDOW_GROUPS = 24 };
#define GC_WINDOW_SLICE_NS UINT64_C(10000000000)

/* An activity with room for its groups. Unusual ones past that room are counted with the last. */
struct gc_tally {
	struct gc_activity activity; /* its `groups` is NULL until gc_window_sum() */
	struct gc_group groups[GC_WINDOW_GROUPS];
};

/* The zero value is not listening. */
struct gc_window {
	uint64_t since_ns;
	struct {
		uint64_t number; /* time / GC_WINDOW_SLICE_NS */
		struct gc_tally tally;
	} slices[GC_WINDOW_SLICES];
	uint64_t last_number, last_end_ns, last_bytes; /* of the latest collection */
};

/* Says that every collection since this time is being reported, unless an earlier one was given. */
void gc_window_listen(struct gc_window *window, uint64_t since_ns);
void gc_window_add(struct gc_window *window, const struct gc_record *gc);

/* False if it is not listening. The result points into itself. */
bool gc_window_sum(const struct gc_window *window, uint64_t now_ns, struct gc_tally *ret);
