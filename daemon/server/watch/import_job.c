#include "watch/import_job.h"

#include "base/cleanup.h"
#include "base/unknown.h"
#include "heap/dumps/file_kind.h"
#include "store/fixed_text.h"
#include "store/memory_check.h"
#include "store/transfer.h"
#include "store/values.h"
#include "warden_client/capture.h"
#include "watch/examiner.h"
#include "watch/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

struct import {
	struct watch *watch;
	struct import_request request;
	char name[NAME_SIZE];
	bool is_new;
};

/* The job is kept for minutes, and a dump is large. Freeing an upload takes a while. */
static void close_input(void *context)
{
	closep(&((struct import *)context)->request.fd);
}

static void import_destroy(void *context)
{
	close_input(context);
	free(context);
}

static bool on_progress(void *job, const struct capture_progress *progress)
{
	job_set_progress(job, progress->phase, progress->fraction);
	return !job_cancelled(job);
}

static struct error *convert(struct job *job, const struct import *import, struct snapshot *draft,
			     int values_fd)
{
	_cleanup_close_ int spool = -1;
	struct dump_order order = {
		import->request.modified_at, .memory_bytes = known_or(room_allowance(), 0),
		.values_bytes = values_fd < 0 ? 0 : watch_options(import->watch)->max_values_bytes
	};
	struct capture_options options = { .output_fd = snapshot_draft_fd(draft),
					   .values_fd = values_fd,
					   .on_progress = on_progress,
					   .context = job,
					   .cancel_fd = job_cancel_fd(job) };
	TRY(store_create_spool(watch_store(import->watch), &spool, &order.spool_bytes));
	struct error *error =
		capture_read_dump(watch_warden(import->watch), &options, &order, import->request.fd, spool);
	/* Damage here is the caller's bad input. */
	if (error && error->code == ERROR_CORRUPT)
		error->code = ERROR_INVALID;
	return error_wrap(error, "cannot import the file");
}

static struct error *run(struct job *job, void *context)
{
	struct import *import = context;
	struct store *store = watch_store(import->watch);
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;
	_cleanup_close_ int values_fd = -1;
	struct stat values = { 0 };
	TRY(import->request.values ? store_values_create_file(store, &values_fd) : NULL);
	TRY(snapshot_draft(store, &snapshot) ?: convert(job, import, snapshot, values_fd));
	job_set_progress(job, "storing", 1);
	enum file_kind kind;
	TRY(file_kind_of(import->request.fd, &kind));
	TRY(snapshot_import(snapshot, import->name[0] ? import->name : NULL,
			    kind == FILE_CORE || kind == FILE_GCDUMP, &import->is_new));

	const char *id = snapshot_entry(snapshot)->id;
	job_set_result(job, id);
	if (!import->request.examined_later)
		examiner_enqueue(watch_examiner(import->watch), id);
	/* Only a core dump has any. */
	return values_fd >= 0 && fstat(values_fd, &values) == 0 && values.st_size
		       ? store_values_keep(store, id, values_fd)
		       : NULL;
}

struct error *watch_import(struct watch *watch, const struct import_request *request, struct job **ret)
{
	TRY(store_check_snapshot_name(request->name));
	_cleanup_free_ struct import *import = calloc(1, sizeof(*import));
	TRY_ALLOC(import);
	*import = (struct import){ watch, .request = *request };
	TEXT_SET(import->name, request->name);
	if ((import->request.fd = fcntl(request->fd, F_DUPFD_CLOEXEC, 0)) < 0)
		return error_os(errno, "keeping the file open");
	return job_start(watch,
			 &(struct job_spec){ .kind = "import",
					     .run = run,
					     .tidy_up = close_input,
					     .destroy = import_destroy,
					     .context = TAKE_PTR(import),
					     .overlap = JOBS_IN_TURN },
			 ret);
}

bool import_was_known(struct job *job)
{
	return !((const struct import *)job_context(job))->is_new;
}
