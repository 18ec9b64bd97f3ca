#include "cli/input_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "cli/start_warden.h"
#include "store/transfer.h"
#include "store/values.h"
#include "watch/examiner.h"
#include "watch/import_job.h"

void input_files_deinit(struct input_files *inputs)
{
	for (size_t i = 0; i < inputs->count; i++)
		closep(&inputs->files[i].fd);
	closep(&inputs->output_fd);
	watch_destroyp(&inputs->watch);
	store_closep(&inputs->store);
	warden_destroyp(&inputs->warden);
}

struct error *input_files_open(struct input_files *inputs, char **paths, size_t count)
{
	for (; inputs->count < MIN(count, (size_t)MAX_INPUT_FILES) && *paths; paths++) {
		int fd = open(*paths, O_RDONLY | O_NOCTTY | O_CLOEXEC);

		if (fd < 0)
			return error_os(errno, "cannot read %s", *paths);
		inputs->files[inputs->count++] = (struct input_file){ *paths, .fd = fd };
	}
	return NULL;
}

/* A pipe cannot be read twice. */
static struct error *spool(struct store *store, int *fd)
{
	_cleanup_close_ int copy = -1;
	char block[65536];
	ssize_t size;

	TRY(store_create_spool(store, &copy, &(uint64_t){ 0 }));
	while ((size = TEMP_FAILURE_RETRY(read(*fd, block, sizeof(block)))) > 0)
		TRY(io_write_all(copy, block, (size_t)size));
	if (size < 0)
		return error_os(errno, "reading it");
	closep(fd);
	*fd = TAKE_FD(copy);
	return NULL;
}

static struct error *import_one(struct input_file *file, struct watch *watch, bool values)
{
	_cleanup_job_ struct job *job = NULL;
	struct stat about;
	char id[ID_SIZE];

	if (fstat(file->fd, &about) < 0)
		return error_os(errno, "reading it");
	TRY(S_ISREG(about.st_mode) ? NULL : spool(watch_store(watch), &file->fd));
	struct import_request request = { file->fd,
					  S_ISREG(about.st_mode) ? about.st_mtim.tv_sec * 1000 +
									   about.st_mtim.tv_nsec / 1000000
								 : clock_wall_ms(),
					  .values = values, .examined_later = true };
	TRY(watch_import(watch, &request, &job));
	TRY(scratch_await(job, id));
	closep(&file->fd);
	return store_snapshot_get(watch_store(watch), id, &file->entry);
}

static int by_time(const void *a, const void *b)
{
	return COMPARE((*(const struct snapshot_entry *const *)a)->taken_at,
		       (*(const struct snapshot_entry *const *)b)->taken_at);
}

struct error *input_files_import(struct input_files *inputs, struct watch *watch, bool with_values)
{
	if (with_values && inputs->count > VALUES_MAX_SETS)
		log_warning("values are kept only of the last %d files that were given", VALUES_MAX_SETS);
	for (size_t i = 0; i < inputs->count; i++) {
		struct input_file *file = &inputs->files[i];

		TRY(error_wrap(import_one(file, watch, with_values && i + VALUES_MAX_SETS >= inputs->count),
			       "%s", file->path));
	}
	return NULL;
}

void input_files_examine(const struct input_files *inputs, struct watch *watch, bool awaits_latest)
{
	const struct snapshot_entry *in_order[MAX_INPUT_FILES];

	for (size_t i = 0; i < inputs->count; i++)
		in_order[i] = &inputs->files[i].entry;
	qsort((void *)in_order, inputs->count, sizeof(*in_order), by_time);
	for (size_t i = 0; i < inputs->count; i++) {
		if (awaits_latest || i + 1 < inputs->count)
			log_failure(watch_await_examination(watch, in_order[i]->id), "examining a snapshot");
		else
			examiner_enqueue(watch_examiner(watch), in_order[i]->id);
	}
}

struct error *input_files_load(struct input_files *inputs, const struct settings *settings, char **paths,
			       size_t count)
{
	struct warden_options warden = { .observe_only.by_default = true, .dac = dac_places_of(settings) };
	_cleanup_close_ int directory_fd = -1;

	if (!settings->verbose)
		log_set_level(LOG_LEVEL_ERROR);
	TRY(input_files_open(inputs, paths, count));
	TRY(confine_find_user(settings->user, &warden.server_user));
	TRY(scratch_begin(settings->output, &directory_fd, &inputs->output_fd));
	TRY(warden_start(&warden, &inputs->warden));
	TRY(scratch_open_store(&directory_fd, warden.server_user, &inputs->store));
	TRY(watch_create(&(struct watch_options){ .store = inputs->store,
						  .warden = inputs->warden,
						  .finds_nothing = true,
						  .defaults = settings->target },
			 &inputs->watch));
	TRY(input_files_import(inputs, inputs->watch, false));
	if (!settings->classes)
		input_files_examine(inputs, inputs->watch, true);
	return NULL;
}
