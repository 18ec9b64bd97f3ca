/* A set of addresses that can say quickly how many of them lie in any range. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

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
