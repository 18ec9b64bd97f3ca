/*
 * The `counts` section: the runtime's own facts about single objects, which are no values of the
 * application's. A collection has a count and a capacity. An async method's state machine has, as its count,
 * the number of the await at which it waits, from 1; or 0 if it does not wait.
 */
#pragma once

#include "model/section.h"

#include <stdbool.h>
#include <stdint.h>

/* Larger figures are stored as the second. */
#define COUNT_UNKNOWN UINT32_MAX
#define COUNT_HUGE (UINT32_MAX - 1)

struct counts {
	uint32_t *objects; /* live ones, in order; nothing checks them against the graph */
	uint32_t *counts, *capacities;
	size_t count;
};

extern const struct section_type counts_section;

/* Either may be UNKNOWN. */
struct fill {
	uint64_t count, capacity;
};

struct fill counts_at(const struct counts *counts, size_t index);
/* `counts` may be NULL. */
struct fill counts_of_object(const struct counts *counts, uint32_t object);
