#include "tracer/tracer.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/log.h"
#include "tracer/copy.h"
#include "tracer/deadline.h"
#include "tracer/image.h"
#include "tracer/loader_heaps.h"
#include "tracer/precopy.h"
#include "tracer/protocol.h"
#include "tracer/reap.h"
#include "tracer/write_access.h"

/* How long past a deadline the tracer may take to let go in good order. */
#define GRACE_NS (100 * NS_PER_MS)
/* Freeing an image takes about as long as making it, and holds nothing but the image. */
#define IMAGE_GRACE_NS (3 * NS_PER_SECOND)
#define MIN_SLEEPER_BUDGET_NS (500 * NS_PER_MS)
#define GUARD_CHECK_MS 10
#define MAX_STOPS 200
#define PAUSE_NICENESS (-20)

enum tracer_state { UNPREPARED, RUNNING, STOPPED, IMAGED, COPIED, GUARDING };

struct tracer {
	int supervisor, walker;
	struct tracer_orders orders;
	enum tracer_state state;
	struct process process;
	struct freeze freeze;
	struct injector injector;
	struct image image;
	struct guard guard;
	struct loader_heaps loader_heaps;
	struct copy copy; /* for a fork, of the loader heaps */
	struct precopy precopy;
	bool image_was_read;
	int niceness; /* outside a pause */
	unsigned stop_count;
	uint64_t stopped_at_ns, next_stop_ns;
};

static struct sleeper_terms sleeper_terms(const struct tracer *tracer)
{
	return (struct sleeper_terms){ &tracer->injector, &tracer->orders.identity,
				       MAX(tracer->orders.budget_ns, MIN_SLEEPER_BUDGET_NS), GRACE_NS };
}

/* Even a copy removes earlier images, where that is safe. */
static struct error *prepare_injection(struct tracer *tracer)
{
	bool image_lives = false;
	struct sleeper_terms terms = sleeper_terms(tracer);
	struct error *error =
		injector_init(&tracer->injector, &tracer->process) ?: reap_strays(&terms, &image_lives);
	if (error && (tracer->orders.method != CAPTURE_COPY || error->code != ERROR_UNSUPPORTED))
		return error;
	error_destroy(error);
	deadline_disarm();
	if (image_lives && tracer->orders.method == CAPTURE_FORK)
		return error_new(ERROR_UNSUPPORTED, "another capture holds an image of it");
	return NULL;
}

static struct error *start_guard(struct tracer *tracer)
{
	const struct tracer_orders *orders = &tracer->orders;
	struct cgroup cgroup = { 0 };
	if (orders->method == CAPTURE_FORK || orders->shared_path_length)
		TRY(cgroup_locate(&tracer->process, &cgroup));
	if (orders->method == CAPTURE_FORK)
		return guard_start(&tracer->guard, &orders->guard, &cgroup);
	cgroup.path[orders->shared_path_length] = '\0';
	helper_offer_to_oom_killer();
	return guard_start(&tracer->guard, &orders->guard, &cgroup)
		       ?: guard_watch_copy(&tracer->guard, &tracer->copy);
}

static struct error *prepare(struct tracer *tracer)
{
	const struct tracer_orders *orders = &tracer->orders;
	TRY(process_open((pid_t)orders->target.pid, orders->target.start_ticks, &tracer->process));
	TRY(tracee_check_untouched(&tracer->process));
	TRY(prepare_injection(tracer));
	struct sleeper_terms terms = sleeper_terms(tracer);
	if (orders->method == CAPTURE_PRECOPY)
		TRY(precopy_begin(&tracer->precopy, &terms, &tracer->copy));
	if (orders->copy_capacity)
		TRY(copy_init(&tracer->copy, orders->copy_capacity));
	TRY(start_guard(tracer));
	copy_populate(&tracer->copy, orders->copy_expected);
	TRY(freeze_survey(&tracer->freeze));
	tracer->state = RUNNING;
	return message_send_fds(tracer->walker, TRACER_PREPARE, NULL, NULL, &tracer->copy.fd,
				orders->method != CAPTURE_FORK);
}

static struct error *stop(struct tracer *tracer)
{
	/* However often the walker asks, the target runs for at least as long as it stands. */
	if (++tracer->stop_count > MAX_STOPS)
		return error_new(ERROR_LIMIT, "it was in a GC at each of %d stops", MAX_STOPS);
	clock_sleep_ms((double)subtract_or_zero(tracer->next_stop_ns, clock_monotonic_ns()) / NS_PER_MS);
	/* So that a busy host does not lengthen the pause. It is refused without CAP_SYS_NICE. */
	setpriority(PRIO_PROCESS, 0, PAUSE_NICENESS);

	deadline_arm(tracer->orders.budget_ns, GRACE_NS);
	tracer->state = STOPPED;
	tracer->stopped_at_ns = clock_monotonic_ns();
	TRY(freeze_stop(&tracer->freeze));
	TRY(process_check_identity(&tracer->process, &tracer->orders.identity));
	struct tracer_stop answer = { clock_monotonic_ns(), freeze_server_gc_is_awake(&tracer->freeze) };
	return message_send(tracer->walker, TRACER_STOP, &tracer_stop_record, &answer);
}

static struct tracer_pause end_pause(struct tracer *tracer, enum tracer_state next)
{
	freeze_resume(&tracer->freeze);
	uint64_t now = clock_monotonic_ns(), duration = now - tracer->stopped_at_ns;
	tracer->next_stop_ns = now + duration;
	tracer->state = next;
	if (next == IMAGED)
		deadline_arm(TRACER_LEASE_MS * NS_PER_MS, IMAGE_GRACE_NS);
	else
		deadline_disarm();
	if (next != IMAGED)
		setpriority(PRIO_PROCESS, 0, tracer->niceness);
	return (struct tracer_pause){ duration };
}

static struct error *resume(struct tracer *tracer)
{
	struct tracer_pause pause = end_pause(tracer, RUNNING);
	return message_send(tracer->walker, TRACER_RESUME, &tracer_pause_record, &pause);
}

static struct error *send_threads(struct tracer *tracer)
{
	struct tracer_threads threads = { (const uint8_t *)tracer->freeze.states.items,
					  tracer->freeze.states.count * sizeof(struct thread_state) };
	return message_send(tracer->walker, TRACER_THREADS, &tracer_threads_record, &threads);
}

/* Memory is read through a thread that we hold, since the first may have exited. */
static pid_t held_thread(const struct tracer *tracer)
{
	return tracer->freeze.threads.items[0].tid;
}

static struct error *fork_image(struct tracer *tracer)
{
	if (tracer->orders.copy_capacity)
		TRY(loader_heaps_copy(&tracer->loader_heaps, &tracer->process, held_thread(tracer),
				      &tracer->copy));
	TRY(image_clone(&tracer->image, &tracer->injector, &tracer->freeze));
	TRY(guard_watch(&tracer->guard, tracer->image.child.tid));
	struct tracer_pause pause = end_pause(tracer, IMAGED);
	if (!tracer->orders.dies_as_group)
		image_offer_to_oom_killer(&tracer->image);
	_cleanup_close_ int memory = -1, maps = -1;
	TRY(image_isolate(&tracer->image, &tracer->injector, &memory, &maps));
	TRY(loader_heaps_install(&tracer->loader_heaps, &tracer->copy, &tracer->injector,
				 &tracer->image.child));
	copy_deinit(&tracer->copy);
	return message_send_fds(tracer->walker, TRACER_FORK, &tracer_pause_record, &pause,
				(int[]){ memory, maps }, 2);
}

static struct error *copy_ranges(struct tracer *tracer, const struct message *request)
{
	_cleanup_arena_ struct arena arena = { .limit = 4 * TRACER_MESSAGE_LIMIT };
	struct tracer_ranges ranges;
	TRY(message_decode(request, &tracer_ranges_record, &arena, &ranges));
	TRY(copy_fill(&tracer->copy, held_thread(tracer), ranges.items, ranges.count));
	struct tracer_pause pause = end_pause(tracer, GUARDING);
	TRY(message_send(tracer->walker, TRACER_COPY, &tracer_pause_record, &pause));
	copy_unmap(&tracer->copy);
	return NULL;
}

static struct error *copy_round(struct tracer *tracer)
{
	struct tracer_round round;
	TRY(precopy_round(&tracer->precopy, &round.copied_bytes));
	return message_send(tracer->walker, TRACER_ROUND, &tracer_round_record, &round);
}

static struct error *copy_last_round(struct tracer *tracer)
{
	TRY(precopy_last_round(&tracer->precopy, held_thread(tracer)));
	struct tracer_pause pause = end_pause(tracer, COPIED);
	return message_send(tracer->walker, TRACER_LAST_ROUND, &tracer_pause_record, &pause);
}

static struct error *send_contents(struct tracer *tracer)
{
	_cleanup_vector_ extent_list extents = { 0 };
	_cleanup_vector_ VECTOR(struct heap_range) readable = { 0 };
	const struct maps *maps = &tracer->precopy.maps;
	TRY(precopy_list(&tracer->precopy, &extents));
	for (const struct mapping *mapping = maps->items; mapping < maps->items + maps->count; mapping++)
		TRY_ALLOC(!mapping->readable ||
			  vector_push(&readable, (struct heap_range){ mapping->start, mapping->end }));
	tracer->state = GUARDING;
	struct tracer_contents contents = { extents.items, extents.count, readable.items, readable.count };
	TRY(message_send(tracer->walker, TRACER_CONTENTS, &tracer_contents_record, &contents));
	precopy_deinit(&tracer->precopy);
	copy_unmap(&tracer->copy);
	return NULL;
}

static struct error *confirm_image(struct tracer *tracer)
{
	TRY(guard_check(&tracer->guard));
	tracer->image_was_read = true;
	return message_send(tracer->walker, TRACER_CONFIRM, NULL, NULL);
}

static struct error *release_ranges(struct tracer *tracer, const struct message *request)
{
	_cleanup_arena_ struct arena arena = { .limit = 4 * TRACER_MESSAGE_LIMIT };
	struct tracer_ranges ranges;
	TRY(message_decode(request, &tracer_ranges_record, &arena, &ranges));
	for (const struct heap_range *range = ranges.items;
	     range < ranges.items + ranges.count && !deadline_has_passed(); range++) {
		if (range->start < range->end)
			TRY(inject_release(&tracer->injector, &tracer->image.child, range->start,
					   range->end - range->start));
	}
	return NULL;
}

static struct error *obey_walker(struct tracer *tracer, const struct message *request)
{
	enum tracer_state state = tracer->state;
	enum capture_method method = tracer->orders.method;
	if (request->kind == TRACER_PREPARE && state == UNPREPARED)
		return prepare(tracer);
	if (request->kind == TRACER_STOP && state == RUNNING)
		return stop(tracer);
	if (request->kind == TRACER_THREADS && (state == STOPPED || state == IMAGED || state == COPIED))
		return send_threads(tracer);
	if (request->kind == TRACER_RESUME && state == STOPPED)
		return resume(tracer);
	if (request->kind == TRACER_FORK && state == STOPPED && method == CAPTURE_FORK)
		return fork_image(tracer);
	if (request->kind == TRACER_COPY && state == STOPPED && method == CAPTURE_COPY)
		return copy_ranges(tracer, request);
	if (request->kind == TRACER_ROUND && state == RUNNING && method == CAPTURE_PRECOPY)
		return copy_round(tracer);
	if (request->kind == TRACER_LAST_ROUND && state == STOPPED && method == CAPTURE_PRECOPY)
		return copy_last_round(tracer);
	if (request->kind == TRACER_CONTENTS && state == COPIED)
		return send_contents(tracer);
	if (request->kind == TRACER_RELEASE && state == IMAGED)
		return release_ranges(tracer, request);
	if (request->kind == TRACER_CONFIRM && (state == IMAGED || state == GUARDING))
		return confirm_image(tracer);
	return error_new(ERROR_INVALID, "the tracer was asked for step %u out of turn", request->kind);
}

/* Returns when there is a reason to let go; a closed socket gives ERROR_GONE. */
static struct error *serve(struct tracer *tracer)
{
	_cleanup_message_ struct message message = { 0 };
	for (;;) {
		struct pollfd sockets[] = { { tracer->supervisor, POLLIN, 0 },
					    { tracer->walker, POLLIN, 0 } };
		poll(sockets, ARRAY_SIZE(sockets), tracer->guard.started ? GUARD_CHECK_MS : -1);
		TRY(guard_check(&tracer->guard));
		if (deadline_has_passed())
			return tracer->state == STOPPED
				       ? error_new(ERROR_TIMEOUT, "its layout was still being read")
				       : error_new(ERROR_OTHER, "the capture's supervisor stopped answering");
		if (tracer->state == IMAGED && image_has_ended(&tracer->image))
			return error_new(ERROR_GONE, "the image of the process was killed");
		if (sockets[0].revents) {
			TRY(message_receive(tracer->supervisor, 0, -1, &message));
			if (tracer->state == IMAGED)
				deadline_arm(TRACER_LEASE_MS * NS_PER_MS, IMAGE_GRACE_NS);
		}
		if (sockets[1].revents) {
			TRY(message_receive(tracer->walker, TRACER_MESSAGE_LIMIT, -1, &message));
			TRY(obey_walker(tracer, &message));
		}
	}
}

static void drop_image(struct tracer *tracer)
{
	deadline_arm(IMAGE_GRACE_NS, IMAGE_GRACE_NS);
	image_kill(&tracer->image);
	guard_stop(&tracer->guard);
	if (!tracer->image.inner_pid || tracer->image.child.tid)
		return;
	struct sleeper_terms terms = sleeper_terms(tracer);
	_cleanup_error_ struct error *error = reap_child(&terms, tracer->image.inner_pid);
	if (error && process_is_alive(&tracer->process))
		log_debug("the next capture of process %d will remove this one's image: %s",
			  tracer->process.pid, error->message);
	/* After a failure, a thread may be yet to stop. And an image that was not read is about to be made
	 * again. */
	if (!error && tracer->image_was_read) {
		setpriority(PRIO_PROCESS, 0, tracer->niceness);
		write_access_restore(&tracer->process);
	}
}

int tracer_serve(int supervisor, int walker)
{
	struct tracer tracer = {
		.supervisor = supervisor,
		.walker = walker,
		.process = PROCESS_INIT,
		.freeze.process = &tracer.process,
		.copy = COPY_INIT,
		.precopy = PRECOPY_INIT,
		.niceness = getpriority(PRIO_PROCESS, 0),
	};
	_cleanup_arena_ struct arena arena = { 0 };
	_cleanup_error_ struct error *error =
		deadline_init()
			?: message_expect(supervisor, TRACER_ORDERS, KIB, -1, &tracer_orders_record, &arena,
					  &tracer.orders)
			?: serve(&tracer);

	freeze_resume(&tracer.freeze);
	/* Whatever else failed did so because of that. */
	struct error *dropped = guard_check(&tracer.guard);
	if (dropped)
		error_destroy(TAKE(error, dropped));
	if (tracer.image.child.tid || tracer.image.inner_pid)
		drop_image(&tracer);
	/* Whatever blocks from here on, a thread that was slow to stop waits no longer than this. */
	deadline_arm(GRACE_NS, GRACE_NS);
	if (error)
		error_destroy(message_send_error(walker, error));
	guard_stop(&tracer.guard);
	freeze_deinit(&tracer.freeze);
	vector_deinit(&tracer.loader_heaps.ranges);
	process_close(&tracer.process);
	/* Freeing a copy takes a while, and nothing is held once there is one. */
	if (tracer.state == GUARDING)
		deadline_disarm();
	precopy_deinit(&tracer.precopy);
	copy_deinit(&tracer.copy);
	return 0;
}

int tracer_main(void)
{
	/* The end of the supervisor shows on its socket, and there may be a zombie to remove first. */
	prctl(PR_SET_PDEATHSIG, 0);
	return tracer_serve(HELPER_FD(0), HELPER_FD(1));
}

struct error *tracer_give_orders(int socket, const struct tracer_orders *orders)
{
	return message_send(socket, TRACER_ORDERS, &tracer_orders_record, orders);
}

void tracer_renew_lease(int socket)
{
	struct pollfd room = { socket, POLLOUT, 0 };
	if (poll(&room, 1, 0) > 0 && room.revents == POLLOUT)
		error_destroy(message_send(socket, TRACER_RENEW, NULL, NULL));
}
