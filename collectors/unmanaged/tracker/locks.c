/*
 * The locks lie in pages that the kernel wipes in a forked child. Handlers from pthread_atfork could not do
 * this safely: other libraries' handlers run between ours and the fork, and they allocate.
 */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "unmanaged/tracker/tracker.h"

enum { SPINS = 100, YIELDS = 20, NAP_NS = 50000, LOCKS_IN_PAGES = 2 * TRACKER_PAGE / sizeof(struct lock) };

_Static_assert((int)LOCK_COUNT <= (int)LOCKS_IN_PAGES, "the locks must fit their pages");

struct lock locks_held[LOCKS_IN_PAGES] __attribute__((aligned(TRACKER_PAGE)));
struct lock locks_unfinished[LOCK_COUNT];

bool locks_init(void)
{
	return system_call(SYS_madvise, (long)locks_held, sizeof(locks_held), MADV_WIPEONFORK, 0) == 0;
}

void lock_wait(unsigned lock)
{
	int *held = &locks_held[lock].value;
	for (unsigned tries = 0;
	     __atomic_load_n(held, __ATOMIC_RELAXED) || __atomic_exchange_n(held, 1, __ATOMIC_ACQUIRE);
	     tries++) {
		if (tries < SPINS) {
			__builtin_ia32_pause();
		} else if (tries < SPINS + YIELDS) {
			system_call(SYS_sched_yield, 0, 0, 0, 0);
		} else {
			/* Yielding alone would never let a holder of lower priority run. */
			struct timespec nap = { .tv_nsec = NAP_NS };
			system_call(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, (long)&nap, 0);
		}
	}
}
