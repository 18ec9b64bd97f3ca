#pragma once
/*
 * The guard of an image. Each page that the target writes while its image lives is duplicated, and charged to
 * the target's cgroup. A real-time thread reads that charge every millisecond, and kills the image while
 * there is still room for all that the target's cores could write before it has gone.
 *
 * Each reading also sets a timer that kills the tracer, and so the image, by the time that the room could
 * have run out. So a guard that is stopped or starved costs the image, and never the target.
 *
 * A copy is guarded likewise. It is charged to us, and so competes with the target only under a limit above
 * both.
 */

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "process/room_gauge.h"
#include "tracer/copy.h"

struct guard_orders {
	uint64_t floor_bytes;  /* with less room than this, the image goes */
	uint64_t bytes_per_ms; /* how fast the target can have pages duplicated */
	uint64_t whole_bytes;  /* the most that the image can ever cost */
};

/* The shortest time that the timer gives the guard. The floor must allow for it. */
#define GUARD_SHORTEST_LEASE_MS 8

/* The zero value has not started. */
struct guard {
	struct guard_orders orders;
	struct room_gauge gauge;
	pthread_t thread;
	sem_t begun;
	bool started, is_real_time;
	int image_fd;
	struct copy *copy; /* in place of an image */
	atomic_bool ending, tripped;
	uint64_t room_bytes; /* when it tripped */
};

/* Call it before the pause. It keeps the floor at this cgroup and those above, and on the host. */
struct error *guard_start(struct guard *guard, const struct guard_orders *orders,
			  const struct cgroup *cgroup);
/* In place of the next, before the copy has any page. */
struct error *guard_watch_copy(struct guard *guard, struct copy *copy);
/* Call it once, before the target runs again. The image must be our tracee. */
struct error *guard_watch(struct guard *guard, pid_t image);
/* Gives ERROR_LIMIT if the guard has killed the image, or dropped the copy. */
struct error *guard_check(const struct guard *guard);
void guard_stop(struct guard *guard);
