/*
 * The managed heap in figures. Small, so that it can be loaded for every summary. Any uint64_t may be
 * UNKNOWN.
 */
#pragma once

#include "model/resources.h"

enum generation {
	GENERATION_0,
	GENERATION_1,
	GENERATION_2,
	GENERATION_LOH,
	GENERATION_POH,
	GENERATION_FROZEN,
	GENERATION_COUNT
};

/* "gen0", "gen1", "gen2", "loh", "poh", "frozen" */
extern const char *const generation_names[GENERATION_COUNT];

/* size = live + garbage + free */
struct generation_totals {
	uint64_t size_bytes, live_bytes, garbage_bytes, free_bytes;
	uint64_t live_objects;
};

struct loh_totals {
	uint64_t fragment_count, fragment_bytes, largest_fragment_bytes;
	uint64_t unusable_bytes; /* in fragments under the threshold */
	uint64_t threshold_bytes;
};

/* These numbers are stored. */
enum handle_kind {
	HANDLE_WEAK,
	HANDLE_STRONG,
	HANDLE_PINNED,
	HANDLE_DEPENDENT,
	HANDLE_EMPTY, /* has no object: mostly a weak one whose object has gone. The runtime keeps a few to
			 hand out */
	HANDLE_KIND_COUNT
};

/* "weak", "strong", "pinned", "dependent", "empty" */
extern const char *const handle_kind_names[HANDLE_KIND_COUNT];

struct gc_facts {
	bool server, regions;
	bool conserves_memory;
	bool background_gc;	  /* one was running */
	uint32_t heap_count;	  /* 0 if unknown */
	uint64_t committed_bytes; /* regions in use, empty ones and bookkeeping */
	uint64_t free_region_bytes;
	uint64_t hard_limit_bytes; /* UNKNOWN also when there is none */
};

struct heap {
	uint64_t live_bytes, live_objects;
	uint64_t garbage_bytes, garbage_objects;
	/*
	 * Parts of the live bytes: what only stacks and registers reach; what only the finalizer queue does.
	 */
	uint64_t stack_only_bytes, finalizer_queue_bytes;
	uint64_t finalizer_queue_objects; /* the queue's length */
	/* Part of the garbage: what the next GC will keep, for a finalizer to see. */
	uint64_t garbage_awaiting_finalization_bytes;
	uint64_t duplicate_string_bytes; /* live strings, less one of each value */
	uint64_t assembly_count, dynamic_assembly_count;
	uint64_t bytes_assembly_count;	     /* loaded from bytes or a stream: neither dynamic nor a file's */
	uint64_t collectible_assembly_count; /* however they were loaded */
	uint64_t loader_bytes;		     /* reserved for types, methods and stubs */
	struct generation_totals generations[GENERATION_COUNT];
	struct loh_totals loh;
	struct gc_facts gc;
	struct kind_count handles[HANDLE_KIND_COUNT];
	uint64_t waiting_async_methods;
};

extern const struct section_type heap_section;

/* A run of free space in the large object heap. The padding between two large objects is none. */
struct loh_fragment {
	uint64_t address, size_bytes;
	uint64_t offset_bytes; /* into the LOH, with its regions laid end to end */
};

/* In address order. */
struct loh_fragments {
	struct loh_fragment *fragments;
	size_t fragment_count;
};

extern const struct section_type loh_fragments_section;
