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

struct identity {
	uint64_t recording;	   /* random; differs for each start of the recording */
	uint64_t series;	   /* goes up each time the recording loses track and begins afresh */
	const char *series_reason; /* why the previous series ended; NULL for the first */
	const char *failure;	   /* why this snapshot has no ranges, or NULL */
	/* In order of address, apart from each other, and covering the start of every live object. */
	struct labelled_range *ranges;
	size_t range_count;
	uint64_t number; /* of this snapshot in its series, from 1 */
	/*
	 * In order of address: where a background GC may have let a new object take over a dead one's label.
	 * Here `label` is the `number` of the last snapshot before that.
	 */
	struct labelled_range *doubts;
	size_t doubt_count;
};

extern const struct section_type identity_section;
