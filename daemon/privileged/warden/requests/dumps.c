/* Reading a dump. The worker starts the dump reader, finds it the DAC, and opens assemblies for it. */
#include "warden/requests.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "heap/runtime/build.h"
#include "process/helper.h"
#include "protocol/dump.h"
#include "protocol/helpers.h"
#include "protocol/identifier.h"
#include "warden/dac/find.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LAYOUT_READER_STARTS = 64, EXIT_WAIT_MS = 5000, MESSAGE_WAIT_MS = 5000 };

struct dump_job {
	struct warden_context *context;
	struct helper reader, layout_reader;
	int socket, library_fd;
	const char *runtime_folder;
	unsigned layout_reader_starts;
	/* Of the next answer. */
	int fds[MESSAGE_MAX_FDS];
	size_t fd_count;
};

static void dump_job_deinit(struct dump_job *job)
{
	helper_kill(&job->reader);
	helper_kill(&job->layout_reader);
	closep(&job->socket);
	closep(&job->library_fd);
}

static struct error *find_library(struct dump_job *job, const struct message *request)
{
	struct warden_context *context = job->context;
	struct build runtime;
	if (job->library_fd >= 0)
		return error_new(ERROR_DENIED, "the dump reader asked for a second runtime");
	TRY(message_decode(request, &build_record, context->arena, &runtime));
	return dac_find_for_build(context->options, &runtime, context->arena, &job->library_fd,
				  &job->runtime_folder);
}

static struct error *start_layout_reader(struct dump_job *job)
{
	if (job->library_fd < 0 || ++job->layout_reader_starts > MAX_LAYOUT_READER_STARTS)
		return error_new(ERROR_UNSUPPORTED, "its runtime's DAC crashed %d times",
				 MAX_LAYOUT_READER_STARTS);
	helper_kill(&job->layout_reader);
	TRY(helper_start_confined(HELPER_LAYOUT_READER,
				  confine_unrelated_user(0, job->context->options->server_user.uid),
				  job->library_fd, &job->layout_reader, job->fds));
	job->fd_count = 1;
	return NULL;
}

/* Only a regular file whose mode lets anyone read it. Opening a device can have effects, so it looks first.
 */
static void offer(struct dump_job *job, const char *path)
{
	_cleanup_close_ int place =
		path && job->fd_count < MESSAGE_MAX_FDS ? open(path, O_PATH | O_CLOEXEC) : -1;
	struct stat about;
	char link[32];
	if (place < 0 || fstat(place, &about) < 0 || !S_ISREG(about.st_mode) ||
	    (!(about.st_mode & S_IROTH) && !geteuid()))
		return;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", place);
	job->fds[job->fd_count] = open(link, O_RDONLY | O_CLOEXEC);
	job->fd_count += job->fds[job->fd_count] >= 0;
}

/* These are read as data, for the names in them, and never run. */
static struct error *offer_mapped_file(struct dump_job *job, const struct message *request)
{
	const struct dac_places *places = &job->context->options->dac;
	_cleanup_arena_ struct arena arena = { 0 };
	struct assembly_path wanted;
	TRY(message_decode(request, &assembly_path_record, &arena, &wanted));
	const char *name = text_base_name(wanted.path), *shared = strstr(wanted.path, "/shared/Microsoft.");
	if (job->runtime_folder && (text_ends_with(name, ".dll") || text_equal(name, RUNTIME_FILE_NAME)))
		offer(job, arena_printf(&arena, "%s%s", job->runtime_folder, name));
	if (!text_ends_with(name, ".dll"))
		return NULL;
	if (job->runtime_folder && shared)
		offer(job, arena_printf(&arena, "%s../../..%s", job->runtime_folder, shared));
	for (size_t i = 0; i < places->folder_count; i++)
		offer(job, arena_printf(&arena, "%s/%s", places->folders[i], name));
	offer(job, wanted.path[0] == '/' ? wanted.path : NULL);
	return NULL;
}

static struct error *answer(struct dump_job *job, const struct message *request)
{
	_cleanup_error_ struct error *refusal = request->kind == DUMP_RUNTIME ? find_library(job, request)
						: request->kind == DUMP_LAYOUT_READER
							? start_layout_reader(job)
							: offer_mapped_file(job, request);
	struct error *error =
		refusal ? message_send_error(job->socket, refusal)
			: message_send_fds(job->socket, request->kind, NULL, NULL, job->fds, job->fd_count);
	while (job->fd_count)
		close(job->fds[--job->fd_count]);
	return error;
}

static struct error *serve(struct dump_job *job)
{
	for (;;) {
		_cleanup_message_ struct message request = { 0 };
		_cleanup_arena_ struct arena arena = { 0 };
		struct capture_news news;
		struct pollfd sockets[] = { { job->socket, POLLIN, 0 }, { job->context->caller_fd, 0, 0 } };
		if (TEMP_FAILURE_RETRY(poll(sockets, ARRAY_SIZE(sockets), -1)) < 0 || sockets[1].revents)
			return error_new(ERROR_OTHER, "reading the dump was cancelled");
		_cleanup_error_ struct error *error =
			message_receive(job->socket, MIB, MESSAGE_WAIT_MS, &request);
		if (error)
			return (error->code == ERROR_GONE ? helper_wait(&job->reader, EXIT_WAIT_MS) : NULL)
				       ?: TAKE_PTR(error);
		if (request.kind == DUMP_DONE)
			return NULL;
		TRY(request.kind != DUMP_NEWS ? answer(job, &request) : message_decode(&request, &capture_news_record, &arena, &news) ?: warden_report_progress(job->context, &news));
	}
}

struct error *handle_read_dump(struct warden_context *context, const void *argument, void *result)
{
	(void)result;
	const struct dump_order *order = argument;
	_cleanup_(dump_job_deinit) struct dump_job job = { context, .socket = -1, .library_fd = -1 };
	if (context->fd_count != DUMP_VALUES + (size_t)(order->values_bytes != 0))
		return error_new(ERROR_INVALID, "reading a dump needs its files");
	if (order->values_bytes && !name_switch_is_always_on(&context->options->allow_values))
		return error_new(ERROR_DENIED, "a dump's values may be read only under --allow-values, with "
					       "no section that turns that off");
	TRY(helper_start_confined(HELPER_DUMP_READER, context->options->server_user, -1, &job.reader,
				  &job.socket));
	TRY(message_send_fds(job.socket, DUMP_ORDER, &dump_order_record, order, context->fds,
			     context->fd_count));
	return serve(&job);
}
