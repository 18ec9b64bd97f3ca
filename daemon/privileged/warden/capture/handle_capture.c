/* The capture request: setting a supervisor up, and saying how its capture ended. */
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "diagnostics/port.h"
#include "protocol/helpers.h"
#include "regions/source.h"
#include "tracer/loader_heaps.h"
#include "warden/capture/supervisor.h"
#include "warden/dac/find.h"
#include "warden/inspector.h"
#include "warden/requests.h"

#define SEND_TIMEOUT_SECONDS 30
#define EXIT_WAIT_MS 5000
#define MAX_SETTINGS_BYTES (64 * KIB)

static void supervisor_deinit(struct supervisor *supervisor)
{
	/* The tracer first, since it may hold the target. */
	closep(&supervisor->tracer_socket);
	helper_kill(&supervisor->walker);
	helper_kill(&supervisor->layout_reader);
	supervisor_end_tracer(supervisor);
	closep(&supervisor->walker_socket);
	closep(&supervisor->library_fd);
}

static struct error *check_request(const struct warden_context *context,
				   const struct capture_argument *argument)
{
	if (!argument->max_pause_ms || argument->max_pause_ms > CAPTURE_LONGEST_MAX_PAUSE_MS)
		return error_new(ERROR_INVALID, "the longest pause must be between 1 ms and %d ms",
				 CAPTURE_LONGEST_MAX_PAUSE_MS);
	if (!capture_method_can_be_asked(argument->method))
		return error_new(ERROR_INVALID, "a running process cannot be read by `%s`",
				 capture_method_name(argument->method));
	if (context->fd_count != 1u + (argument->values_bytes != 0))
		return error_new(ERROR_INVALID,
				 "a capture needs one file to write to, and one for any values");
	if (argument->values_bytes &&
	    !name_switch_get(&context->options->allow_values, context->target_name, false))
		return error_new(ERROR_DENIED,
				 "the values of %s may not be read: that takes --allow-values, or "
				 "allow-values in its section of the config file",
				 context->target_name);
	return NULL;
}

static struct error *open_library(struct supervisor *supervisor, const struct maps *maps)
{
	struct dac_library dac;
	TRY(dac_find_for_process(supervisor->context->options, supervisor->target, maps, DAC_SEARCH_ALL,
				 &dac));
	supervisor->library_fd = dac.fd;
	supervisor->orders.runtime_base = dac.runtime_base;
	return NULL;
}

/* The rest of an environment may hold secrets, and stays here. */
static struct error *gather_settings(struct supervisor *supervisor)
{
	struct host_memory host;
	_cleanup_buffer_ struct buffer all = { 0 }, settings = { 0 };
	TRY(host_memory_read(&host));
	TRY(process_read_entry(supervisor->target, "environ", &all));
	for (size_t at = 0; at < all.size && settings.size < MAX_SETTINGS_BYTES;
	     at += strlen(all.data + at) + 1) {
		const char *variable = all.data + at;
		bool is_setting = text_starts_with(variable, "DOTNET_") ||
				  text_starts_with(variable, "COMPlus_") ||
				  text_starts_with(variable, "MALLOC_") ||
				  text_starts_with(variable, "GLIBC_TUNABLES=");
		if (is_setting && strlen(variable) < MAX_SETTINGS_BYTES)
			buffer_append(&settings, variable, strlen(variable) + 1);
	}
	TRY(buffer_check(&settings));
	struct walker_orders *orders = &supervisor->orders;
	TRY_ALLOC(orders->settings =
			  arena_copy(supervisor->context->arena, buffer_text(&settings), settings.size, 1));
	orders->settings_size = settings.size;
	TRY(cgroup_limit_seen_by_runtime(supervisor->target, &supervisor->room.target,
					 orders->process.runtime_version, &orders->container_limit_bytes));
	orders->host_total_bytes = host.total_bytes;
	orders->clock_offset_ns = diagnostics_clock_offset(supervisor->target);
	return NULL;
}

/* Consumes the refusal, which may be NULL. */
static struct error *note_refusal(struct supervisor *supervisor, struct error *refusal, const char **ret)
{
	_cleanup_error_ struct error *consumed = refusal;
	if (consumed)
		TRY_ALLOC(*ret = arena_strdup(supervisor->context->arena, consumed->message));
	return NULL;
}

static struct error *study_mappings(struct supervisor *supervisor, const struct maps *maps)
{
	for (const struct mapping *mapping = maps->items; mapping < maps->items + maps->count; mapping++) {
		if (mapping->writable && !mapping->shared)
			supervisor->writable_bytes += mapping->end - mapping->start;
	}
	if (supervisor->orders.process.kind == PROCESS_NATIVE)
		return NULL;
	supervisor->loader_bytes = loader_heaps_size(maps);
	return note_refusal(supervisor, open_library(supervisor, maps), &supervisor->orders.heap_refusal);
}

/*
 * Under Yama, a process of our own user may hide its memory from us, and still answer on its diagnostics
 * socket.
 */
static struct error *study_memory(struct supervisor *supervisor, struct regions_source **ret)
{
	struct walker_orders *orders = &supervisor->orders;
	struct error *error = regions_source_gather(supervisor->target, ret);
	if (!error)
		return study_mappings(supervisor, &(*ret)->maps);
	if (error->code != ERROR_DENIED || orders->process.kind == PROCESS_NATIVE ||
	    orders->argument.observe_only)
		return error;
	TRY(note_refusal(supervisor, error, &orders->regions_refusal));
	orders->heap_refusal = orders->regions_refusal;
	return NULL;
}

static struct error *start_walker(struct supervisor *supervisor)
{
	struct warden_context *context = supervisor->context;
	TRY(helper_start_confined(HELPER_WALKER, context->options->server_user, context->fds[0],
				  &supervisor->walker, &supervisor->walker_socket));
	struct timeval patience = { .tv_sec = SEND_TIMEOUT_SECONDS };
	if (setsockopt(supervisor->walker_socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) < 0)
		return error_os(errno, "setting a timeout on the walker's socket");
	return NULL;
}

static struct error *capture(struct supervisor *supervisor, struct capture_outcome *ret)
{
	const struct process *target = supervisor->target;
	/* Before all else, so that whatever follows is known to be of this program. */
	TRY(process_read_identity(target, &supervisor->identity));
	TRY(room_watch_init(&supervisor->room, target));
	TRY(room_check_start(&supervisor->room));
	TRY(start_walker(supervisor));
	TRY(inspector_describe(supervisor->context->options->server_user, target, supervisor->context->arena,
			       &supervisor->orders.process));

	_cleanup_regions_source_ struct regions_source *source = NULL;
	_cleanup_close_ int maps = -1;
	TRY(process_open_entry(target, "maps", O_RDONLY, &maps));
	if (supervisor->orders.process.kind != PROCESS_NATIVE)
		TRY(gather_settings(supervisor));
	TRY(study_memory(supervisor, &source));
	TRY(message_send_fds(supervisor->walker_socket, WALKER_ORDERS, &walker_orders_record,
			     &supervisor->orders, (int[]){ maps, supervisor->context->fds[1] },
			     supervisor->context->fd_count));
	if (source)
		TRY(regions_source_send(supervisor->walker_socket, source));
	return supervisor_serve(supervisor, ret);
}

/*
 * A process that is being killed first loses its memory, which fails a capture in many ways, and only then
 * ends.
 */
static bool has_died(const struct supervisor *supervisor, bool wait_if_dying)
{
	struct stat executable;
	bool is_dying = fstatat(supervisor->target->proc_fd, "exe", &executable, 0) < 0 && errno != EACCES;
	for (int waited = 0; wait_if_dying && is_dying && waited < EXIT_WAIT_MS; waited += 10) {
		if (!process_is_alive(supervisor->target))
			break;
		clock_sleep_ms(10);
	}
	return !process_is_alive(supervisor->target);
}

struct error *handle_capture(struct warden_context *context, const void *record, void *result)
{
	struct capture_outcome *outcome = result;
	TRY(check_request(context, record));
	struct supervisor supervisor = {
		.context = context,
		.target = &context->target,
		.orders = { .argument = *(const struct capture_argument *)record,
			    .started_at_ns = clock_monotonic_ns() },
		.library_fd = -1,
		.walker_socket = -1,
		.tracer_socket = -1,
		.method = CAPTURE_NONE,
	};
	supervisor.orders.argument.observe_only |= context->observe_only;
	_cleanup_error_ struct error *error = capture(&supervisor, outcome);
	supervisor_deinit(&supervisor);

	bool is_whole = !error && outcome->outcome == ATTEMPT_DONE;
	if (has_died(&supervisor, !is_whole)) {
		TRY(warden_report_progress(context, &(struct capture_news){ .target_died = true }));
		return is_whole ? NULL
				: error_new(ERROR_GONE, "process %d ended during the capture",
					    context->target.pid);
	}
	/* To the caller, ERROR_GONE speaks of the target alone. */
	if (error && error->code == ERROR_GONE)
		return error_new(ERROR_OTHER, "the capture of process %d failed: %s", context->target.pid,
				 error->message);
	return TAKE_PTR(error);
}
