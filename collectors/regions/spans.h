/* A set of addresses that can say quickly how many of them lie in any range. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

/* Of ascending ranges that each have an `end`, the first that ends above `address`, or NULL. */
#define FIRST_ENDING_ABOVE(ranges, count, address)                                                           \
	({                                                                                                   \
		size_t low = 0;                                                                              \
		for (size_t high = (count); low < high;) {                                                   \
			size_t middle = low + (high - low) / 2;                                              \
			if ((ranges)[middle].end > (address))                                                \
				high = middle;                                                               \
			else                                                                                 \
				low = middle + 1;                                                            \
		}                                                                                            \
		low < (count) ? &(ranges)[low] : NULL;                                                       \
	})

struct span {
	uint64_t start, end;
	uint64_t bytes_before; /* in all earlier spans */
};

/* Ascending and disjoint. The zero value is empty; free it with vector_deinit(). */
typedef VECTOR(struct span) span_set;

/* Adds a range that starts no lower than any before it. False when memory runs out. */
__attribute__((warn_unused_result)) bool spans_append(span_set *spans, uint64_t start, uint64_t end);

/* The first span that ends above `address`, or NULL. */
const struct span *spans_from(const span_set *spans, uint64_t address);
bool spans_contain(const span_set *spans, uint64_t address);
uint64_t spans_bytes(const span_set *spans, uint64_t start, uint64_t end);
