#include "watch/gc_monitor.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "diagnostics/gc_telemetry.h"
#include "warden_client/sessions.h"
#include "watch/event_stream.h"

#define FIRST_DELAY_MS 100
#define LONGEST_DELAY_MS 60000
#define FORGET_DELAY_MS 500

struct gc_monitor {
	struct gc_monitor_options options;
	pthread_t thread;
	int quit_fd;
	int induced_fd;				  /* readable once `inducing_thread` has been set */
	uint64_t inducing_thread, program_thread; /* atomic. The second is known to be the program's own */

	struct gc_telemetry telemetry;
	uint64_t lost_events;
	uint64_t ended_threads; /* of all its streams */

	pthread_mutex_t lock;
	char reason[320]; /* empty while it is connected */
};

static void pass_on(void *context, const struct gc_record *gc, uint64_t trigger_thread)
{
	struct gc_monitor *monitor = context;
	monitor->options.on_gc(monitor->options.context, gc);
	if (gc->generation < 2 || !text_starts_with(gc_reason_name(gc->reason), "induced") ||
	    trigger_thread == __atomic_load_n(&monitor->program_thread, __ATOMIC_RELAXED))
		return;
	__atomic_store_n(&monitor->inducing_thread, trigger_thread, __ATOMIC_RELEASE);
	eventfd_write(monitor->induced_fd, 1);
}

static struct error *handle(void *context, const struct nettrace_event *event, uint64_t lost_events)
{
	struct gc_monitor *monitor = context;
	if (lost_events != monitor->lost_events)
		gc_telemetry_reset(&monitor->telemetry);
	monitor->lost_events = lost_events;
	gc_telemetry_event(&monitor->telemetry, event);
	return NULL;
}

static void set_reason(struct gc_monitor *monitor, const char *reason)
{
	pthread_mutex_lock(&monitor->lock);
	snprintf(monitor->reason, sizeof(monitor->reason), "%s", reason);
	pthread_mutex_unlock(&monitor->lock);
}

/* False if it must be tried again. */
static bool forget_other_session(struct gc_monitor *monitor)
{
	uint64_t thread = __atomic_load_n(&monitor->inducing_thread, __ATOMIC_ACQUIRE);
	_cleanup_error_ struct error *error = warden_forget_session(
		monitor->options.warden, monitor->options.target, thread, &monitor->quit_fd);
	if (error && error->code == ERROR_NOT_FOUND)
		__atomic_store_n(&monitor->program_thread, thread, __ATOMIC_RELAXED);
	return !error || error->code != ERROR_BUSY;
}

/* Meanwhile, it clears up after any tool that has forced a GC, since our session keeps the runtime from doing
 * so. */
static void await_end(struct gc_monitor *monitor, int ended_fd)
{
	for (int wait_ms = -1;;) {
		struct pollfd fds[] = { { monitor->quit_fd, POLLIN, 0 },
					{ ended_fd, POLLIN, 0 },
					{ monitor->induced_fd, POLLIN, 0 } };
		int ready = TEMP_FAILURE_RETRY(poll(fds, wait_ms == FORGET_DELAY_MS ? 2 : 3, wait_ms));
		if (ready < 0 || fds[0].revents || fds[1].revents)
			return;
		if (ready && eventfd_read(monitor->induced_fd, &(eventfd_t){ 0 }) == 0)
			wait_ms = FORGET_DELAY_MS;
		else
			wait_ms = forget_other_session(monitor)
					  ? -1
					  : MIN(wait_ms + wait_ms / 2, LONGEST_DELAY_MS);
	}
}

/* Returns when the stream has ended or the monitor is to quit. False if another would cost too much. */
static bool listen_once(struct gc_monitor *monitor)
{
	struct event_stream *stream = NULL;
	struct event_stream_options options = {
		.warden = monitor->options.warden,
		.target = monitor->options.target,
		.kind = SESSION_GC,
		.handle = handle,
		.context = monitor,
		.cancel_fd = &monitor->quit_fd,
		.ended_threads = monitor->ended_threads,
	};
	gc_telemetry_reset(&monitor->telemetry);
	_cleanup_error_ struct error *error = event_stream_open(&options, &stream);
	set_reason(monitor, error ? error->message : "");
	if (error)
		return true;
	await_end(monitor, event_stream_ended_fd(stream));
	error = event_stream_check(stream);
	set_reason(monitor, error ? error->message : "heapwatch has stopped listening");
	monitor->ended_threads = event_stream_status(stream).ended_threads;
	event_stream_destroy(stream);
	if (!error || error->code != ERROR_LIMIT)
		return true;
	log_warning("the GCs of process %u are no longer followed: %s", options.target.pid, error->message);
	return false;
}

static void *run(void *context)
{
	struct gc_monitor *monitor = context;
	int delay_ms = FIRST_DELAY_MS;
	do {
		double began_ms = clock_monotonic_ms();
		if (!listen_once(monitor))
			break;
		bool lasted = clock_monotonic_ms() - began_ms > LONGEST_DELAY_MS;
		delay_ms = lasted ? FIRST_DELAY_MS : delay_ms * 2;
		delay_ms = delay_ms < LONGEST_DELAY_MS ? delay_ms : LONGEST_DELAY_MS;
	} while (poll(&(struct pollfd){ monitor->quit_fd, POLLIN, 0 }, 1, delay_ms) <= 0);
	return NULL;
}

struct error *gc_monitor_create(const struct gc_monitor_options *options, struct gc_monitor **ret)
{
	_cleanup_close_ int quit_fd = eventfd(0, EFD_CLOEXEC);
	_cleanup_close_ int induced_fd = eventfd(0, EFD_CLOEXEC);
	if (quit_fd < 0 || induced_fd < 0)
		return error_os(errno, "starting a GC monitor");
	_cleanup_free_ struct gc_monitor *monitor = malloc(sizeof(*monitor));
	if (!monitor)
		return error_no_memory();
	*monitor = (struct gc_monitor){
		.options = *options,
		.quit_fd = quit_fd,
		.induced_fd = induced_fd,
		.telemetry = { .on_gc = pass_on, .context = monitor },
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.reason = "heapwatch is connecting to the runtime",
	};
	int result = pthread_create(&monitor->thread, NULL, run, monitor);
	if (result)
		return error_os(result, "starting a thread for a GC monitor");
	quit_fd = induced_fd = -1;
	*ret = TAKE_PTR(monitor);
	return NULL;
}

void gc_monitor_destroy(struct gc_monitor *monitor)
{
	if (!monitor)
		return;
	eventfd_write(monitor->quit_fd, 1);
	pthread_join(monitor->thread, NULL);
	close(monitor->quit_fd);
	close(monitor->induced_fd);
	free(monitor);
}

bool gc_monitor_is_connected(struct gc_monitor *monitor, char *reason, size_t reason_size)
{
	pthread_mutex_lock(&monitor->lock);
	bool connected = !monitor->reason[0];
	if (reason)
		snprintf(reason, reason_size, "%s", monitor->reason);
	pthread_mutex_unlock(&monitor->lock);
	return connected;
}
