#include "store/values.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/capture.h"
#include "store/handle.h"
#include "store/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct value_set {
	struct kept_values kept;
	char snapshot[ID_SIZE];
	double deadline_ms;  /* monotonic */
	unsigned references; /* atomic */
	void *file;
	struct arena arena;
};

void kept_values_release(struct kept_values *values)
{
	struct value_set *set = values ? CONTAINER_OF(values, struct value_set, kept) : NULL;
	if (!set || __atomic_sub_fetch(&set->references, 1, __ATOMIC_ACQ_REL))
		return;
	if (set->file != MAP_FAILED)
		munmap(set->file, set->kept.bytes);
	arena_deinit(&set->arena);
	free(set);
}

/* Those of one snapshot, if it is not NULL, and all that have expired by then. */
static void drop(struct store *store, const char *snapshot, double now_ms)
{
	LOCK_SCOPE(&store->mutex);
	for (size_t i = store->value_sets.count; i--;) {
		struct value_set *set = store->value_sets.items[i];
		if (set->deadline_ms > now_ms && !text_equal(set->snapshot, snapshot))
			continue;
		vector_remove_unordered(&store->value_sets, i);
		kept_values_release(&set->kept);
	}
}

void store_values_delete(struct store *store, const char *snapshot)
{
	drop(store, snapshot, clock_monotonic_ms());
}

void values_expire(struct store *store, double now_ms)
{
	drop(store, NULL, now_ms);
}

static struct error *check_room(const struct store *store)
{
	if (store->value_sets.count < VALUES_MAX_SETS)
		return NULL;
	return error_new(ERROR_CONFLICT,
			 "%d snapshots have values already. Delete the values of one, such as %s, or wait "
			 "until they expire",
			 VALUES_MAX_SETS, store->value_sets.items[0]->snapshot);
}

struct error *store_values_create_file(struct store *store, int *ret)
{
	LOCK_SCOPE(&store->mutex);
	TRY(check_room(store));
	*ret = memfd_create("heapwatch-values", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	return *ret < 0 ? error_os(errno, "making room for the values") : NULL;
}

struct error *store_values_keep(struct store *store, const char *snapshot, int fd)
{
	struct stat about;
	/* Once it is sealed, what was checked cannot change. */
	if (fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) < 0 || fstat(fd, &about) < 0)
		return error_os(errno, "sealing the values");
	struct value_set *set = malloc(sizeof(*set));
	TRY_ALLOC(set);
	*set = (struct value_set){
		.kept = { .bytes = (uint64_t)about.st_size,
			  .expires_at = clock_wall_ms() + VALUES_LIFETIME_MS },
		.deadline_ms = clock_monotonic_ms() + VALUES_LIFETIME_MS,
		.references = 1,
		.file = mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, fd, 0),
	};
	_cleanup_values_ struct kept_values *kept = &set->kept;
	TEXT_SET(set->snapshot, snapshot);
	if (set->file == MAP_FAILED || madvise(set->file, kept->bytes, MADV_DONTDUMP) < 0)
		return error_os(errno, "mapping the values");
	TRY(values_parse(set->file, kept->bytes, &set->arena, &kept->values));

	store_values_delete(store, snapshot);
	LOCK_SCOPE(&store->mutex);
	TRY(check_room(store));
	TRY_ALLOC(vector_push(&store->value_sets, set));
	kept = NULL;
	return NULL;
}

static struct kept_values *find(struct store *store, const char *snapshot)
{
	LOCK_SCOPE(&store->mutex);
	vector_for_each(set, &store->value_sets) {
		if (text_equal((*set)->snapshot, snapshot)) {
			__atomic_add_fetch(&(*set)->references, 1, __ATOMIC_RELAXED);
			return &(*set)->kept;
		}
	}
	return NULL;
}

struct error *snapshot_values(struct snapshot *snapshot, struct kept_values **ret)
{
	const struct capture *capture;
	values_expire(snapshot->store, clock_monotonic_ms());
	if ((*ret = find(snapshot->store, snapshot->entry.id)))
		return NULL;
	TRY(snapshot_section(snapshot, &capture_section, &capture));
	if (capture->had_values)
		return error_new(ERROR_GONE, "this snapshot's values are gone: they last for 15 minutes, in "
					     "memory. Take another snapshot with values");
	if (capture->method == CAPTURE_GCDUMP)
		return error_new(ERROR_CONFLICT, "a .gcdump has no values. A core dump has");
	return error_new(ERROR_CONFLICT, "this snapshot was taken without values. Take another with values");
}
