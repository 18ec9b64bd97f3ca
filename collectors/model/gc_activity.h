/* The `gc_activity` section: the collections of the last few minutes before a snapshot. */
#pragma once

#include "model/gc.h"
#include "model/section.h"

/* Collections that are alike. */
struct gc_group {
	uint32_t generation, reason; /* as in struct gc_record */
	bool background;
	uint64_t count, pause_ns, longest_pause_ns;
};

/* Pauses of up to 1 ms, 10 ms, 100 ms, 1 s, and longer. */
enum { GC_PAUSE_BANDS = 5 };

struct gc_pause_band {
	uint64_t count;
};

struct gc_activity {
	uint64_t window_ns;
	/* What the heap gained from the end of one collection to the start of the next, and over how long. */
	uint64_t allocated_bytes, allocating_ns;
	struct gc_group *groups;
	size_t group_count;
	struct gc_pause_band bands[GC_PAUSE_BANDS];
};

extern const struct section_type gc_activity_section;

/* The longest pause of a band; UNKNOWN for the last. */
uint64_t gc_pause_band_limit_ns(size_t band);

struct gc_totals {
	uint64_t collections, full_collections, longest_pause_ns;
	double paused_share, allocated_bytes_per_second; /* NAN if unknown */
};

/* Of NULL, all unknown. */
struct gc_totals gc_activity_total(const struct gc_activity *activity);
