/* Reads what model/counts.h holds, from each segment as it is scanned. The table in count_reader.c says what.
 */
#pragma once

#include "base/memory_reader.h"
#include "base/vector.h"

struct scanned_segment;
struct walk;

/* Until marking, these bits of an object's state say how many bytes of its size are padding. */
#define OBJECT_PADDING_MASK 7

/* Where a number is in an object. A size of 0 means that there is none. */
struct number_place {
	uint32_t offset, size;
};

struct count_recipe {
	const struct counted_kind *kind; /* NULL for a type that has no count */
	struct number_place count, less, limit;
	uint32_t storage_slot; /* 0 if there is none */
};

/* The zero value is ready. */
struct count_reader {
	VECTOR(struct count_recipe) recipes; /* by type */
	VECTOR(uint32_t) objects, counts, capacities;
	size_t published_count; /* of those, for the scanners; atomic */
	struct window *window;
};

void count_reader_deinit(struct count_reader *reader);

/* Before a scanned segment is released, and once walk_type_details() knows the type of each of its objects.
 */
struct error *walk_read_counts(struct walk *walk, const struct memory_reader *heap,
			       struct scanned_segment scanned);

/* Between resolving the edges and marking: takes capacities from the lengths of arrays. */
void walk_find_capacities(struct walk *walk);

/* After marking: gives the model those of the live objects. */
struct error *walk_keep_live_counts(struct walk *walk);
