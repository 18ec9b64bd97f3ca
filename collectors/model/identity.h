/*
 * What the `identity` recording knows at a snapshot. An object's identity is the label of its address. It is
 * the same in every snapshot of one series, and no other object of that series has it.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct section_type;

/* The byte at `address + n` has the label `label + n`. */
struct labelled_range {
	uint64_t address;
	uint64_t length;
	uint64_t label;
};

/* The index of the first of these ranges, in order of address, that ends after `address`; else `count`. */
size_t labelled_range_after(const struct labelled_range *ranges, size_t count, uint64_t address);
/* By address. */
void labelled_ranges_sort(struct labelled_range *ranges, size_t count);

/*
 * A background GC reports its survivors only after its sweep, and meanwhile the application allocates in
 * swept space: in the LOH, the POH and gen 0. A new object where a dead one lay is then reported as if it
 * were that one. This says when that was possible.
 */
struct gc_history {
	uint64_t gcs, background_gcs; /* since the series began */
	/*
	 * The value of `gcs` before each background GC that swept a snapshot's gen 0: it was the first GC
	 * after the snapshot, and did not begin by promoting those objects.
	 */
	uint64_t *young_sweeps;
	size_t young_sweep_count;
};

struct identity {
	uint64_t recording;	   /* random; differs for each start of the recording */
	uint64_t series;	   /* goes up each time the recording loses track and begins afresh */
	const char *series_reason; /* why the previous series ended; NULL for the first */
	const char *failure;	   /* why this snapshot has no ranges, or NULL */
	/* In order of address, apart from each other, and covering the start of every live object. */
	struct labelled_range *ranges;
	size_t range_count;
	struct gc_history history;
};

extern const struct section_type identity_section;
