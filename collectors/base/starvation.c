#include "base/starvation.h"

#include <sys/resource.h>
#include <time.h>

#include "base/clock.h"
#include "base/util.h"

/* A rest is so many times as long as what was lost, which bounds the share of time that further tries lose.
 */
enum { REST_FACTOR = 10 };
#define LEAST_LOSS_NS UINT64_C(4000000)
#define LONGEST_REST_NS UINT64_C(1000000000)

struct stint stint_begin(void)
{
	struct timespec cpu = { 0 };
	struct rusage usage = { 0 };
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
	getrusage(RUSAGE_THREAD, &usage);
	return (struct stint){ clock_monotonic_ns(),
			       (uint64_t)cpu.tv_sec * 1000000000 + (uint64_t)cpu.tv_nsec, usage.ru_nivcsw,
			       usage.ru_nvcsw };
}

uint64_t stint_end(struct stint begun)
{
	struct stint now = stint_begin();
	uint64_t had = now.cpu_ns - begun.cpu_ns, lost = subtract_or_zero(now.wall_ns - begun.wall_ns, had);
	bool was_starved = now.preemptions != begun.preemptions && now.waits == begun.waits &&
			   lost > MAX(2 * had, LEAST_LOSS_NS);
	return was_starved ? MIN(REST_FACTOR * lost, LONGEST_REST_NS) : 0;
}
