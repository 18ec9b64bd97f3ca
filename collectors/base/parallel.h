/*
 * Work for several processors. The caller takes part at its own priority. The other threads have a low one,
 * so that they use only what the application that we watch leaves idle.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/starvation.h"

enum { PARALLEL_MAX_THREADS = 16, MAX_PARTS = 2 * PARALLEL_MAX_THREADS };

/* How many threads work side by side: one for each processor that we may run on, up to any limit. */
size_t parallel_threads(void);
/* Call it before any thread starts. */
void parallel_limit_threads(size_t count);

typedef void parallel_task(void *context, size_t index);

/* Starts the tasks in order, each as a thread comes free. With one thread, each ends before the next begins.
 */
void run_in_parallel(size_t count, parallel_task *task, void *context);
/* Likewise, for tasks that can fail. Gives one of the failures, after which no further task starts. */
struct error *try_in_parallel(size_t count, struct error *(*task)(void *context, size_t index),
			      void *context);
/* Likewise, with every thread at the caller's priority: for work that a stopped target waits for. */
void run_urgently(size_t count, parallel_task *task, void *context);
/* Task 0 here, and task 1 beside it at the same priority, or after it if no thread can be had. */
void run_side_by_side(parallel_task *task, void *context);

/*
 * For a task that works through a long list of its own. If a stint has starved a thread of low priority, it
 * should nap for as long as the list lasts and the second says so. Runs that start meanwhile do without it.
 */
void parallel_end_stint(struct stint stint);
bool parallel_nap(void);

struct part {
	size_t index; /* below MAX_PARTS */
	size_t first, end;
};

/* Covers the numbers below `count` with parts, and gives how many those were. A short run is one part. */
size_t run_in_parts(size_t count, void (*work)(void *context, struct part part), void *context);

/*
 * Likewise, to fill a list that has room for `count` items. `keep` writes at most one item for each of its
 * numbers to `out`, and gives how many. The list then holds them all in order, and their count is returned.
 */
size_t keep_in_parts(size_t count, size_t (*keep)(void *context, struct part part, void *out), void *context,
		     void *items, size_t item_size);
