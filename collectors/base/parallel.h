/* Work for two threads. More would take processors from the application that we watch. */
#pragma once

#include <stddef.h>

/* Calls `work` with each argument, side by side if a thread can be had, else one after the other. */
void run_in_parallel(void *(*work)(void *argument), void *here, void *there);

struct half {
	int index; /* 0 or 1 */
	size_t first, end;
};

/* Covers the numbers below `count` with two halves, side by side. A short run is all in the first half. */
void run_in_halves(size_t count, void (*work)(void *context, struct half half), void *context);

/*
 * Likewise, to fill a list that has room for `count` items. `keep` writes at most one item for each of its
 * numbers to `out`, and gives how many. The list then holds them all in order, and their count is returned.
 */
size_t keep_in_halves(size_t count, size_t (*keep)(void *context, struct half half, void *out), void *context,
		      void *items, size_t item_size);
