/*
 * Where the memory went: a container's charge, or one process's memory, as parts that add up to it exactly.
 */
#pragma once

#include "model/heap.h"
#include "model/memory.h"

/* From the container down to the process. */
enum account_part {
	PART_PAGE_CACHE_RECLAIMABLE,
	PART_PAGE_CACHE_UNRECLAIMABLE,
	PART_KERNEL,
	PART_OTHER_PROCESSES,
	PART_SWAP,
	PART_LIVE_OBJECTS,
	PART_GARBAGE,
	PART_GC_FREE,
	PART_GC_EMPTY_REGIONS,
	PART_GC_HEAP, /* in place of the last four, where the heap was not walked */
	PART_GC_BOOKKEEPING,
	PART_LOADER_AND_JIT,
	PART_MALLOC_IN_USE,
	PART_MALLOC_FREE,
	PART_MALLOC, /* in place of the last two, where malloc could not be read */
	PART_STACKS,
	PART_IMAGES,
	PART_MAPPED_FILES,
	PART_SHARED_MEMORY,
	PART_PROFILER,
	PART_OTHER_MAPPINGS,
	PART_CHARGED_ELSEWHERE, /* never positive */
	PART_UNEXPLAINED,	/* may be negative */
	PART_COUNT
};

enum account_state {
	ACCOUNT_ABSENT,	 /* the part makes no sense for this snapshot */
	ACCOUNT_UNKNOWN, /* its bytes are within another part */
	ACCOUNT_KNOWN,
};

enum { ACCOUNT_MAX_NOTES = 6 };

struct account {
	bool of_container;
	uint64_t total_bytes;	 /* with swap */
	uint64_t repeated_bytes; /* in the process's RSS, but left out here: pages that it maps twice */
	struct {
		enum account_state state;
		int64_t bytes; /* 0 unless known */
	} parts[PART_COUNT];
	const char *notes[ACCOUNT_MAX_NOTES]; /* may point into `memory` */
	size_t note_count;
};

/*
 * `heap` may be NULL. It accounts for the process alone if asked to, or if its container's figures are
 * unknown.
 */
void account_compute(const struct memory *memory, const struct heap *heap, bool process_only,
		     struct account *ret);

/* A comparison adds the baseline's notes that the current account lacks, each after these words. */
#define ACCOUNT_BASELINE_NOTE "About the baseline: "
bool account_has_note(const struct account *account, const char *text);

struct account_term {
	const char *name, *label, *group, *description;
};

extern const struct account_term account_terms[PART_COUNT];
