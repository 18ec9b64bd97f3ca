/*
 * The GC's limits. The runtime does not tell them to a debugger, so they are worked out as the GC works
 * them out at start-up: from the environment, then from the program's runtimeconfig.json.
 */
#pragma once

#include "heap/heap_reader.h"

struct gc_settings {
	uint64_t hard_limit_bytes; /* UNKNOWN if there is none */
	uint64_t loh_threshold_bytes;
	uint32_t tuning; /* enum tuning */
};

/* Gives the value of a runtimeconfig.json setting such as "System.GC.HeapHardLimit", or NULL. */
struct gc_knobs {
	const char *(*find)(const struct gc_knobs *knobs, const char *name);
	/* Optional: a number that the program has put into AppContext for GC.RefreshMemoryLimit, or 0. */
	uint64_t (*find_refreshed)(const struct gc_knobs *knobs, const char *name);
	/* Optional: whether the runtime's own variables hold this number. */
	bool (*is_in_use)(const struct gc_knobs *knobs, uint64_t number);
};

/* `knobs` may be NULL. */
struct gc_settings gc_settings_derive(const struct heap_reader_host *host, const struct gc_knobs *knobs);
