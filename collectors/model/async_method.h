/* Async methods that wait, as the graph shows them. */
#pragma once

#include "model/counts.h"
#include "model/graph.h"
#include "model/types.h"

struct async_wait {
	uint32_t await;	  /* which of the method's, from 1; 0 if it does not wait */
	uint32_t awaited; /* the task or other source that it waits for, or NO_OBJECT */
};

/* `box` is a live object of a type for which is_state_machine_box() holds. */
struct async_wait async_wait_of(const struct graph *graph, const struct types *types,
				const struct counts *counts, uint32_t box);
