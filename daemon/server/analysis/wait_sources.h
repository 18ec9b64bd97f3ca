/* What an async method waits for, in words. */
#pragma once

#include "analysis/heap_view.h"
#include "base/map.h"

/* Maps each waiter in the queue of a semaphore or a channel, and each TaskCompletionSource's task, to that
 * object. */
struct error *wait_sources_find(const struct heap_view *view, struct map *out);

/* "the semaphore Shop.Api.gate", "a delay"... `source` and its `name` may be missing. NULL when memory runs
 * out. */
const char *wait_describe(const struct heap_view *view, uint32_t awaited, uint32_t source, const char *name,
			  struct arena *arena);
