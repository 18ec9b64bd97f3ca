/* Lists the objects and references of one segment at a time, in columns small enough to stay in the cache. */
#pragma once

#include "heap/walk/walk.h"
#include "heap/walk/window.h"

enum { SHAPE_CACHE = 2048 };

struct scanned_object {
	uint32_t type, words, offset;
	uint32_t first_edge; /* among the scanner's */
	uint8_t state;
};

/* What the scanners of one walk count against its `max_bytes`. Both are atomic. */
struct scan_memory {
	uint64_t graph_bytes; /* its peak, were it to end here */
	uint64_t scratch_bytes;
};

/* Starts as zeros, but for the first two and the window's memory. */
struct scanner {
	struct walk *walk;
	struct scan_memory *memory;
	VECTOR(struct scanned_object) objects;
	VECTOR(uint64_t) targets; /* of the edges; 0 for one that is dropped, or filled in later */
	VECTOR(uint16_t) slots;
	VECTOR(uint64_t) hashes;
	uint64_t granted_bytes; /* for those four */
	bool was_refused;
	uint64_t segment_start;
	const struct address_pair *dependent, *dependents_end; /* those still to come */
	struct shape
		shapes[SHAPE_CACHE]; /* by some bits of the method table; a size of 0 where there is none */
	struct window window;
};

/* Replaces the four columns. */
struct error *scanner_scan(struct scanner *scanner, const struct graph_segment *segment);
void scanner_free_columns(struct scanner *scanner);

/* `how_much` is "about" or the like. */
struct error *error_heap_too_large(const struct walk *walk, const char *how_much, uint64_t bytes);
