/* From a return address to the statement that made the call, or to none: never to a wrong one. */
#pragma once

#include "allocations/code_map.h"
#include "allocations/pdb.h"

struct call_site {
	const struct code *code;
	uint64_t return_address;
	bool allocates_array; /* the call is to the runtime, for an array */
};

/*
 * `body` is the method's IL, which optimized code needs; it may be empty. Gives NULL for code without a map,
 * for what the compiler added, and wherever the map leaves doubt.
 */
const struct sequence_point *source_line_find(const struct call_site *site, const sequence_points *points,
					      struct cursor body);
