/*
 * The `precopy` method. All the memory that a fork would freeze, and the loader heaps, is copied in rounds
 * while the target runs. Each round copies what has been written since the last, so little is left for the
 * one in the pause.
 *
 * A page's copy counts only while the kernel shows that page as watched, there and unwritten since before it
 * was read. Memory that was given back, mapped again or moved fails that test, and is read again.
 */
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "base/vector.h"
#include "process/maps.h"
#include "tracer/copy.h"
#include "tracer/write_watch.h"

typedef VECTOR(struct memory_extent) extent_list;

struct precopy {
	const struct process *process;
	struct copy *copy;
	struct write_watch watch;
	unsigned rounds;

	struct maps maps;	       /* as of the last round */
	struct map tracts_by_address;  /* every one that a round has met */
	VECTOR(struct tract *) tracts; /* those of the last round, in address order */
	struct arena arena;

	/* Pages of the copy are given out from the start. Loose ones come from a block of their own. */
	pthread_mutex_t lock;
	uint32_t used_pages, next_loose_page;
};

#define PRECOPY_INIT ((struct precopy){ .watch = WRITE_WATCH_INIT, .lock = PTHREAD_MUTEX_INITIALIZER })

/* Borrows a thread for a moment. ERROR_UNSUPPORTED, from any of these, means that another method may do. */
struct error *precopy_begin(struct precopy *precopy, const struct sleeper_terms *terms, struct copy *copy);
/* While the target runs. Gives the bytes that it copied. */
struct error *precopy_round(struct precopy *precopy, uint64_t *ret_bytes);
/* With every thread stopped, among them `tid`. Fails with ERROR_TIMEOUT at the deadline. */
struct error *precopy_last_round(struct precopy *precopy, pid_t tid);
/* Afterwards: where the memory of that instant lies in the copy. What is left out does not change as a
 * process runs. */
struct error *precopy_list(const struct precopy *precopy, extent_list *out);
/* Makes the target's pages writable again. */
void precopy_deinit(struct precopy *precopy);
