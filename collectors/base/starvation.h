/*
 * On a busy host, a thread of low priority holds up those who wait for its share of the work. So it times
 * each stretch, and after one in which it was starved it leaves the work to the others for a while.
 */
#pragma once

#include <stdint.h>

/* What a thread has had so far. */
struct stint {
	uint64_t wall_ns, cpu_ns;
	long preemptions, waits;
};

struct stint stint_begin(void);
/* How long it should rest: 0 unless it was starved. One that also waited of its own accord cannot tell. */
uint64_t stint_end(struct stint begun);
