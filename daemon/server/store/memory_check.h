/*
 * Whether work on a snapshot's graph fits in the memory that is free. heapwatch may share a limit with its
 * target, so it uses at most half of that. The store checks this itself whenever it loads a graph.
 */
#pragma once

#include "store/snapshot.h"

/* Peak bytes for each object to load a graph, with room for a few references. */
enum { GRAPH_MEMORY_COST = 32 };

/* Names who tells the free bytes, or UNKNOWN, for this whole process. With NULL, everything fits. */
void room_use_gauge(uint64_t (*free_bytes)(void));

/* The most that one piece of work may take now, or UNKNOWN. */
uint64_t room_allowance(void);
/* ERROR_BUSY unless that many bytes for each of the snapshot's objects fit. */
struct error *memory_check(struct snapshot *snapshot, uint64_t bytes_an_object);
