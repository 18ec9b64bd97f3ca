#include "tracer/guard.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/units.h"
#include "base/util.h"
#include "tracer/deadline.h"

#define PERIOD_MS 1
/* A thread of ordinary priority often waits longer than a real-time one, and so gets all the time that is
 * safe. */
#define REAL_TIME_LEASE_MS 30
#define LONGEST_LEASE_MS 1000

#ifndef SYS_process_mrelease
#define SYS_process_mrelease 448
#endif

static uint64_t lease_ms(const struct guard *guard, uint64_t room_bytes)
{
	const struct guard_orders *orders = &guard->orders;
	uint64_t spare = room_bytes - orders->floor_bytes;
	if (spare >= orders->whole_bytes)
		return LONGEST_LEASE_MS;
	/* The other half is for the dying tracer, and then the image, to get a processor. */
	return MIN(GUARD_SHORTEST_LEASE_MS + spare / 2 / orders->bytes_per_ms,
		   guard->is_real_time ? REAL_TIME_LEASE_MS : LONGEST_LEASE_MS);
}

static void trip(struct guard *guard, uint64_t room_bytes)
{
	guard->room_bytes = room_bytes;
	guard->tripped = true;
	if (guard->copy) {
		deadline_watchdog(0);
		copy_drop(guard->copy);
		return;
	}
	/* Without CAP_KILL, our own death is the only way that this thread has. */
	if (syscall(SYS_pidfd_send_signal, guard->image_fd, SIGKILL, NULL, 0) < 0 && errno != ESRCH)
		raise(SIGKILL);
	deadline_watchdog(0);
	/* From Linux 5.15: frees its memory now, and not when the image next gets a processor. */
	syscall(SYS_process_mrelease, guard->image_fd, 0);
}

static bool take_reading(struct guard *guard)
{
	const struct guard_orders *orders = &guard->orders;
	uint64_t room = room_gauge_read(&guard->gauge,
					orders->floor_bytes + REAL_TIME_LEASE_MS * orders->bytes_per_ms);
	if (room < orders->floor_bytes)
		trip(guard, room);
	else
		deadline_watchdog(lease_ms(guard, room) * NS_PER_MS);
	return !guard->tripped;
}

static void *keep_guard(void *context)
{
	struct guard *guard = context;
	/* For where real time is refused. Linux gives each thread a niceness of its own. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	sem_wait(&guard->begun);
	while (!guard->ending && !guard->tripped && take_reading(guard))
		clock_sleep_ms(PERIOD_MS);
	deadline_watchdog(0);
	return NULL;
}

struct error *guard_start(struct guard *guard, const struct guard_orders *orders, const struct cgroup *cgroup)
{
	*guard = (struct guard){ .orders = *orders, .image_fd = -1 };
	guard->orders.bytes_per_ms = MAX(orders->bytes_per_ms, 1);
	sem_init(&guard->begun, 0, 0);
	struct error *error = room_gauge_open(&guard->gauge, cgroup);

	/* The deadline's signal must interrupt the thread that traces. */
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	int failure = error ? 0 : pthread_create(&guard->thread, NULL, keep_guard, guard);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error || failure) {
		room_gauge_close(&guard->gauge);
		return error ?: error_os(failure, "starting the image's guard");
	}
	guard->started = true;
	/* It is refused without CAP_SYS_NICE, and in a cgroup with no real-time budget. */
	guard->is_real_time = !pthread_setschedparam(guard->thread, SCHED_FIFO,
						     &(struct sched_param){ .sched_priority = 1 });
	return NULL;
}

static struct error *begin(struct guard *guard)
{
	take_reading(guard);
	sem_post(&guard->begun);
	return guard_check(guard);
}

struct error *guard_watch_copy(struct guard *guard, struct copy *copy)
{
	guard->copy = copy;
	return begin(guard);
}

struct error *guard_watch(struct guard *guard, pid_t image)
{
	guard->image_fd = (int)syscall(SYS_pidfd_open, image, 0);
	if (guard->image_fd < 0)
		return error_os(errno, "taking hold of the image");
	return begin(guard);
}

struct error *guard_check(const struct guard *guard)
{
	if (!guard->tripped)
		return NULL;
	return error_new(ERROR_LIMIT,
			 "its %s was dropped, to keep it from running out of memory, with %s left",
			 guard->copy ? "copy" : "image", units_size(guard->room_bytes).text);
}

void guard_stop(struct guard *guard)
{
	if (!TAKE(guard->started, false))
		return;
	guard->ending = true;
	sem_post(&guard->begun);
	pthread_join(guard->thread, NULL);
	closep(&guard->image_fd);
	room_gauge_close(&guard->gauge);
}
