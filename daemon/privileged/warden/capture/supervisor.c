#include "warden/capture/supervisor.h"

#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/unknown.h"
#include "diagnostics/session.h"
#include "process/files.h"
#include "process/maps.h"
#include "protocol/helpers.h"
#include "tracer/deadline.h"
#include "tracer/tracee.h"

#define WATCH_PERIOD_MS 25
#define TIME_LIMIT_MS 150000
#define TIME_LIMIT_MS_PER_MIB 100
#define STOPPED_LIMIT_MS 2000
#define HELPER_EXIT_MS 10000
#define MAX_LAYOUT_READER_STARTS 64
#define MAX_ASSEMBLIES 4096

void supervisor_end_tracer(struct supervisor *supervisor)
{
	closep(&supervisor->tracer_socket);
	/* Whatever went wrong with it, the walker has heard. */
	if (supervisor->tracer.pid)
		error_destroy(helper_wait(&supervisor->tracer, HELPER_EXIT_MS));
}

static struct error *start_layout_reader(struct supervisor *supervisor, int *ret_socket)
{
	if (supervisor->library_fd < 0 || ++supervisor->layout_reader_starts > MAX_LAYOUT_READER_STARTS)
		return error_new(ERROR_UNSUPPORTED, "its runtime's DAC crashed %d times",
				 MAX_LAYOUT_READER_STARTS);
	helper_kill(&supervisor->layout_reader);
	struct confine_user user = confine_unrelated_user(supervisor->identity.uid,
							  supervisor->context->options->server_user.uid);
	return helper_start_confined(HELPER_LAYOUT_READER, user, supervisor->library_fd,
				     &supervisor->layout_reader, ret_socket);
}

static struct error *start_tracer(struct supervisor *supervisor, const struct capture_plan *plan,
				  int *ret_socket)
{

	struct tracer_orders orders = {
		.target = { (uint32_t)supervisor->target->pid, supervisor->target->start_ticks },
		.identity = supervisor->identity,
		.method = plan->method,
		.budget_ns = supervisor->orders.argument.max_pause_ms * NS_PER_MS,
		.copy_capacity = plan->buffer_bytes,
		.copy_expected = plan->copied_bytes + plan->copied_bytes / 32,
		.guard = plan->guard,
		.shared_path_length = (uint32_t)strlen(supervisor->room.shared.path),
		.dies_as_group = cgroup_kills_as_group(&supervisor->room.target),
	};
	int control[2], requests[2];
	TRY(message_socket_pair(control));
	_cleanup_close_ int ours = control[0], from_us = control[1];
	TRY(message_socket_pair(requests));
	_cleanup_close_ int walkers = requests[0], from_walker = requests[1];
	TRY(tracer_give_orders(ours, &orders));
	TRY(helper_start(HELPER_TRACER, (int[]){ from_us, from_walker }, 2, &supervisor->tracer));
	supervisor->tracer_socket = TAKE_FD(ours);
	*ret_socket = TAKE_FD(walkers);
	return NULL;
}

static struct error *answer_plan(struct supervisor *supervisor, const struct message *request)
{
	_cleanup_arena_ struct arena arena = { 0 };
	_cleanup_close_ int socket = -1;
	struct heap_needs needs;
	struct capture_plan plan = { 0 };
	TRY(message_decode(request, &heap_needs_record, &arena, &needs));
	supervisor_end_tracer(supervisor);
	_cleanup_error_ struct error *error = supervisor_plan(supervisor, &needs, &arena, &plan);
	if (!error && plan.needs_tracer)
		error = start_tracer(supervisor, &plan, &socket);
	if (error)
		return message_send_error(supervisor->walker_socket, error);
	supervisor->method = plan.method;
	supervisor->events_buffer_mb =
		plan.method == CAPTURE_EVENTS ? (uint32_t)(plan.buffer_bytes / MIB) : 0;
	return message_send_fds(supervisor->walker_socket, WALKER_PLAN, &capture_plan_record, &plan, &socket,
				socket >= 0);
}

static struct error *start_session(struct supervisor *supervisor, enum session_kind kind, uint32_t buffer_mb,
				   int *ret)
{
	struct session session;
	/* The runtime of a stopped process would take the command whenever it next ran. */
	TRY(tracee_check_untouched(supervisor->target));
	TRY(session_start(supervisor->target, kind, buffer_mb, &session));
	*ret = session.fd;
	return NULL;
}

/* An overlay's device numbers differ between a mapping and its file, so the name stands in for them. */
static bool is_mapped(const struct maps *maps, const char *name, const struct stat *file)
{
	for (const struct mapping *mapping = maps->items; mapping < maps->items + maps->count; mapping++) {
		if (mapping->inode == file->st_ino &&
		    (mapping->device == file->st_dev || !strcmp(mapping_file_name(mapping), name)))
			return true;
	}
	return false;
}

/* The walker is not trusted, and gets only a file that the target itself has mapped. */
static struct error *open_assembly(struct supervisor *supervisor, const struct message *request, int *ret)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct assembly_path assembly;
	TRY(message_decode(request, &assembly_path_record, &arena, &assembly));
	_cleanup_maps_ struct maps maps = { 0 };
	_cleanup_close_ int fd = -1;
	struct stat file;
	TRY(maps_read(supervisor->target, MAPS_RANGES, &maps));
	TRY(process_open_file(supervisor->target, assembly.path, &fd));
	if (fstat(fd, &file) < 0 || !is_mapped(&maps, basename(assembly.path), &file))
		return error_new(ERROR_DENIED, "the process has not loaded that file");
	*ret = TAKE_FD(fd);
	return NULL;
}

static struct error *open_for_walker(struct supervisor *supervisor, const struct message *request, int *ret)
{
	bool by_events = supervisor->method == CAPTURE_EVENTS;
	if (request->kind == WALKER_LAYOUT_READER)
		return start_layout_reader(supervisor, ret);
	if (request->kind == WALKER_HEAP_DUMP && supervisor->events_buffer_mb)
		return start_session(supervisor, SESSION_HEAP_DUMP, TAKE(supervisor->events_buffer_mb, 0),
				     ret);
	if (request->kind == WALKER_RUNDOWN && by_events && !TAKE(supervisor->rundown_begun, true))
		return start_session(supervisor, SESSION_RUNDOWN, 0, ret);
	if (request->kind == WALKER_ASSEMBLY && by_events && supervisor->assemblies_opened++ < MAX_ASSEMBLIES)
		return open_assembly(supervisor, request, ret);
	return error_new(ERROR_DENIED, "the walker asked for step %u out of turn", request->kind);
}

static struct error *answer_with_fd(struct supervisor *supervisor, const struct message *request)
{
	_cleanup_close_ int fd = -1;
	_cleanup_error_ struct error *error = open_for_walker(supervisor, request, &fd);
	if (error)
		return message_send_error(supervisor->walker_socket, error);
	return message_send_fds(supervisor->walker_socket, request->kind, NULL, NULL, &fd, 1);
}

static struct error *pass_on_news(struct supervisor *supervisor, const struct message *request)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct capture_news news;
	TRY(message_decode(request, &capture_news_record, &arena, &news));
	news.target_died = false;
	return warden_report_progress(supervisor->context, &news);
}

static struct error *answer_walker(struct supervisor *supervisor, struct capture_outcome *ret, bool *ret_done)
{
	_cleanup_message_ struct message request = { 0 };
	struct error *error =
		message_receive(supervisor->walker_socket, WALKER_MESSAGE_LIMIT, STOPPED_LIMIT_MS, &request);
	if (error && error->code == ERROR_GONE) {
		struct error *end = helper_wait(&supervisor->walker, HELPER_EXIT_MS);
		if (end) {
			error_destroy(error);
			return end;
		}
	}
	TRY(error);
	switch (request.kind) {
	case WALKER_NEWS:
		return pass_on_news(supervisor, &request);
	case WALKER_PLAN:
		return answer_plan(supervisor, &request);
	case WALKER_DONE:
		*ret_done = true;
		return message_decode(&request, &capture_outcome_record, supervisor->context->arena, ret);
	default:
		return answer_with_fd(supervisor, &request);
	}
}

static bool is_stopped(const struct helper *helper)
{
	siginfo_t info = { 0 };
	return helper->pid && waitid(P_PID, (id_t)helper->pid, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
	       info.si_pid;
}

/* Times in milliseconds. */
struct deadlines {
	double started, limit;
	double watched, running; /* when each was last so */
};

static struct error *keep_watch(struct supervisor *supervisor, struct deadlines *deadlines)
{
	double now = clock_monotonic_ms();
	if (now - deadlines->watched < WATCH_PERIOD_MS)
		return NULL;
	deadlines->watched = now;
	bool tracer_lives = supervisor->tracer_socket >= 0;
	/* Once the image has gone, the walker has all that it needs of the target. */
	if ((tracer_lives || supervisor->method == CAPTURE_NONE) && !process_is_alive(supervisor->target))
		return error_new(ERROR_GONE, "the process has ended");
	if (supervisor->method != CAPTURE_NONE)
		TRY(room_check(&supervisor->room));
	if (tracer_lives)
		tracer_renew_lease(supervisor->tracer_socket);

	if (!is_stopped(&supervisor->walker) && !is_stopped(&supervisor->tracer))
		deadlines->running = now;
	if (now - deadlines->running > STOPPED_LIMIT_MS) {
		if (is_stopped(&supervisor->tracer))
			helper_kill(&supervisor->tracer);
		return error_new(ERROR_OTHER,
				 "the capture was abandoned because one of its processes was stopped");
	}
	if (now - deadlines->started > deadlines->limit)
		return error_new(ERROR_TIMEOUT, "the capture was abandoned after %.0f s",
				 deadlines->limit / 1000);
	return NULL;
}

struct error *supervisor_serve(struct supervisor *supervisor, struct capture_outcome *ret)
{
	double start = clock_monotonic_ms();
	uint64_t resident_mib = known_or(supervisor->orders.process.resident_bytes, 0) / MIB;
	struct deadlines deadlines = { start, (double)(TIME_LIMIT_MS + resident_mib * TIME_LIMIT_MS_PER_MIB),
				       start, start };
	for (bool done = false; !done;) {
		enum { WALKER, CALLER, TRACER };
		struct pollfd sockets[] = {
			[WALKER] = { supervisor->walker_socket, POLLIN, 0 },
			[CALLER] = { supervisor->context->caller_fd, 0, 0 },
			[TRACER] = { supervisor->tracer_socket, 0, 0 },
		};
		if (poll(sockets, ARRAY_SIZE(sockets), WATCH_PERIOD_MS) < 0 && errno != EINTR)
			return error_os(errno, "waiting for the walker");
		if (sockets[CALLER].revents)
			return error_new(ERROR_OTHER, "the capture was cancelled");
		if (sockets[TRACER].revents)
			supervisor_end_tracer(supervisor);
		if (sockets[WALKER].revents)
			TRY(answer_walker(supervisor, ret, &done));
		if (!done)
			TRY(keep_watch(supervisor, &deadlines));
	}
	return NULL;
}
