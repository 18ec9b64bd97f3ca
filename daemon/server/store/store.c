#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "store/cache.h"
#include "store/internal.h"

#define CATALOGUE "catalogue.db"
#define FLUSH_INTERVAL_MS 5000
#define CACHE_IDLE_MS 60000

void store_new_id(char prefix, char ret[ID_SIZE])
{
	unsigned char random[ID_LENGTH];
	while (getrandom(random, sizeof(random), 0) != sizeof(random))
		if (errno != EINTR)
			abort();
	for (size_t i = 2; i < ID_LENGTH; i++)
		ret[i] = ID_DIGITS[random[i] % 32];
	ret[0] = prefix;
	ret[1] = '-';
	memset(ret + ID_LENGTH, 0, ID_SIZE - ID_LENGTH);
}

static struct error *open_directory(struct store *store, const char *path)
{
	store->directory_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (store->directory_fd < 0)
		return error_os(errno, "opening it");
	store->lock_fd = openat(store->directory_fd, "lock", O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (store->lock_fd < 0)
		return error_os(errno, "creating its lock file");
	if (flock(store->lock_fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK)
			return error_os(errno, "locking it");
		return error_new(ERROR_CONFLICT,
				 "another heapwatch is using it; stop that one, or choose another "
				 "--state-dir");
	}
	if (mkdirat(store->directory_fd, "snapshots", 0700) < 0 && errno != EEXIST)
		return error_os(errno, "creating snapshots/");
	store->snapshots_fd = openat(store->directory_fd, "snapshots", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return store->snapshots_fd < 0 ? error_os(errno, "opening snapshots/") : NULL;
}

static void set_health(struct store *store, const struct error *error)
{
	if (error && !store->write_error)
		log_error("cannot write to %s: %s", store->display_name, error->message);
	if (!error && store->write_error)
		log_info("writing to %s works again", store->display_name);
	error_destroy(store->write_error);
	store->write_error = error ? error_copy(error) : NULL;
}

/*
 * A full disk must not keep anyone from reading and deleting, and both write to the catalogue. So it then
 * carries on in memory, and store_maintain() writes it back. Returns whether to try again what gave `error`.
 */
static bool ride_out(struct store *store, struct database *database, const struct error *error)
{
	if (!error || (error->errnum != ENOSPC && error->errnum != EDQUOT) || database_is_in_memory(database))
		return false;
	set_health(store, error);
	log_failure(database_move_to_memory(database), "keeping the catalogue in memory");
	return database_is_in_memory(database);
}

DEFINE_CLEANUP(struct database *, database_close)

/* On failure the store keeps the database that it has. */
static struct error *open_catalogue(struct store *store)
{
	_cleanup_(database_closep) struct database *database = NULL;
	/* SQLite would let everyone read a file that it creates. */
	int fd = openat(store->directory_fd, CATALOGUE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_os(errno, "opening " CATALOGUE);
	close(fd);
	TRY(database_open(store->catalogue_path, &database));
	_cleanup_error_ struct error *error = schema_prepare(database);
	TRY(ride_out(store, database, error) ? schema_prepare(database) : TAKE_PTR(error));
	database_close(store->database);
	store->database = TAKE_PTR(database);
	return NULL;
}

static struct error *replace_catalogue(struct store *store)
{
	LOCK_SCOPE(&store->mutex);
	if (renameat(store->directory_fd, CATALOGUE, store->directory_fd, CATALOGUE ".damaged") < 0 &&
	    errno != ENOENT)
		return error_os(errno, "setting the damaged catalogue aside");
	unlinkat(store->directory_fd, CATALOGUE "-wal", 0);
	TRY(open_catalogue(store));
	log_warning("the catalogue in %s is damaged. It is kept as " CATALOGUE
		    ".damaged, and a new one is built from the snapshot files; the timeline is lost",
		    store->display_name);
	return NULL;
}

static struct error *start(struct store *store, const char *directory)
{
	char *path;
	TRY(open_directory(store, directory));
	TRY(cache_create(store->max_cache_bytes, &store->cache));
	TRY_ALLOC(asprintf(&path, "%s/" CATALOGUE, directory) >= 0);
	store->catalogue_path = path;
	struct error *error = open_catalogue(store);
	if (error && error->code == ERROR_CORRUPT) {
		error_destroy(error);
		error = replace_catalogue(store);
	}
	TRY(error);
	TRY(recovery_run(store, true));
	disk_limit_apply(store, NULL);
	return NULL;
}

struct error *store_open(const struct store_options *options, struct store **ret)
{
	struct store *store = malloc(sizeof(*store));
	TRY_ALLOC(store);
	*store = (struct store){
		.display_name = strdup(options->display_name ?: options->directory),
		.directory_fd = -1,
		.lock_fd = -1,
		.snapshots_fd = -1,
		.max_disk_bytes = options->max_disk_bytes ?: STORE_DEFAULT_MAX_DISK,
		.max_cache_bytes = options->max_cache_bytes ?: STORE_DEFAULT_MAX_CACHE,
		.locks = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL },
		.mutex = PTHREAD_MUTEX_INITIALIZER,
	};
	struct error *error = store->display_name ? start(store, options->directory) : error_no_memory();
	if (error) {
		store_close(store);
		return error_wrap(error, "state directory %s", options->display_name ?: options->directory);
	}
	*ret = store;
	return NULL;
}

void store_close(struct store *store)
{
	if (!store)
		return;
	if (store->database)
		error_destroy(timeline_flush(store));
	if (store->database && database_is_in_memory(store->database))
		error_destroy(database_move_to_disk(store->database));
	database_close(store->database);
	cache_destroy(store->cache);
	values_expire(store, INFINITY);
	vector_deinit(&store->value_sets);
	vector_deinit(&store->pending_samples);
	vector_deinit(&store->pending_gcs);
	error_destroy(store->write_error);
	closep(&store->snapshots_fd);
	closep(&store->lock_fd);
	closep(&store->directory_fd);
	free(store->catalogue_path);
	free(store->display_name);
	free(store);
}

static bool is_disk_fault(const struct error *error)
{
	int number = error->errnum;
	return number == ENOSPC || number == EDQUOT || number == EROFS || number == EIO || number == EFBIG;
}

struct error *store_write(struct store *store, bool durable,
			  struct error *(*work)(struct database *database, const void *context),
			  const void *context)
{
	struct error *error = database_transaction(store->database, durable, work, context);
	if (ride_out(store, store->database, error)) {
		error_destroy(error);
		error = database_transaction(store->database, durable, work, context);
	}
	if (error && error->code != ERROR_NOT_FOUND)
		set_health(store, error);
	return error;
}

static struct error *run_query(struct database *database, const void *query)
{
	return database_run(database, query);
}

struct error *store_change(struct store *store, const struct query *query)
{
	LOCK_SCOPE(&store->mutex);
	return store_write(store, true, run_query, query);
}

struct error *store_select(struct store *store, const struct query *query, const struct row_type *type,
			   void *ret, size_t *count)
{
	LOCK_SCOPE(&store->mutex);
	return database_rows(store->database, query, type, ret, count);
}

struct error *store_note_failure(struct store *store, struct error *error)
{
	if (!error || !is_disk_fault(error))
		return error;
	LOCK_SCOPE(&store->mutex);
	set_health(store, error);
	_cleanup_error_ struct error *cause = error;
	return error_new(ERROR_NO_SPACE,
			 "cannot store the snapshot in %s (%s); free some space there, or lower --max-disk",
			 store->display_name, cause->message);
}

struct error *store_health(struct store *store)
{
	LOCK_SCOPE(&store->mutex);
	if (!store->write_error)
		return NULL;
	return error_new(ERROR_NO_SPACE, "cannot write to %s: %s", store->display_name,
			 store->write_error->message);
}

/* A small write can succeed on a full disk, so the store is well again only once a sizeable one does. */
static bool disk_takes_writes(struct store *store)
{
	_cleanup_close_ int fd =
		openat(store->snapshots_fd, "probe.tmp", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	unlinkat(store->snapshots_fd, "probe.tmp", 0);
	return fd >= 0 && posix_fallocate(fd, 0, 1 << 20) == 0;
}

void store_maintain(struct store *store)
{
	cache_expire(store->cache, CACHE_IDLE_MS);
	values_expire(store, clock_monotonic_ms());

	LOCK_SCOPE(&store->mutex);
	double now = clock_monotonic_ms();
	if (now - store->flushed_ms < FLUSH_INTERVAL_MS && !store->write_error)
		return;
	store->flushed_ms = now;
	struct error *error = timeline_flush(store);
	if (!error && store->write_error && !database_is_damaged(store->database) &&
	    disk_takes_writes(store)) {
		if (database_is_in_memory(store->database))
			error = database_move_to_disk(store->database);
		set_health(store, error);
	}
	error_destroy(error);
}

static bool is_damaged(struct store *store)
{
	LOCK_SCOPE(&store->mutex);
	return database_is_damaged(store->database);
}

bool store_repair(struct store *store)
{
	if (!is_damaged(store))
		return false;
	STORE_LOCK_SCOPE(store, LOCK_ALL);
	_cleanup_error_ struct error *error = replace_catalogue(store);
	if (error) {
		pthread_mutex_lock(&store->mutex);
		set_health(store, error);
		pthread_mutex_unlock(&store->mutex);
		return false;
	}
	log_failure(recovery_run(store, false), "rebuilding the catalogue");
	return true;
}

uint64_t store_catalogue_bytes(struct store *store)
{
	struct stat main = { 0 }, log = { 0 };
	fstatat(store->directory_fd, CATALOGUE, &main, 0);
	fstatat(store->directory_fd, CATALOGUE "-wal", &log, 0);
	return (uint64_t)(main.st_size + log.st_size);
}

void store_usage(struct store *store, struct store_usage *ret)
{
	static const struct sql_column columns[] = { COLUMN(struct store_usage, snapshots),
						     COLUMN(struct store_usage, disk_bytes) };
	static const struct row_type row = { ROW_COLUMNS(struct store_usage, columns) };

	LOCK_SCOPE(&store->mutex);
	struct error *error = database_row(
		store->database,
		QUERY("SELECT count(*), ifnull(sum(file_bytes + ?3), 0) + ?2 FROM snapshots",
		      .numbers = { (int64_t)store_catalogue_bytes(store), SNAPSHOT_OVERHEAD_BYTES }),
		&row, ret);
	if (error)
		ret->snapshots = ret->disk_bytes = UNKNOWN;
	error_destroy(error);
	ret->max_disk_bytes = store->max_disk_bytes;
	ret->cache_bytes = cache_bytes(store->cache);
	ret->max_cache_bytes = store->max_cache_bytes;
}
