/* From a return address to the statement that made the call, or to none: never to a wrong one. */
#pragma once

#include "allocations/code_map.h"
#include "allocations/pdb.h"

/*
 * `body` is the method's IL, which optimized code needs; it may be empty. Gives NULL for code without a map,
 * for what the compiler added, and wherever the map leaves doubt.
 */
const struct sequence_point *source_line_find(const struct code *code, uint64_t return_address,
					      const sequence_points *points, struct cursor body);
