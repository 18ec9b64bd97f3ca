#include "watch/examiner.h"

#include "base/cleanup.h"
#include "base/log.h"
#include "store/fixed_text.h"
#include "store/results.h"
#include "watch/examination.h"

/* When it falls this far behind, the oldest snapshots are left until somebody asks about them. */
#define MAX_UNEXAMINED WATCH_MAX_TARGETS

struct examiner {
	struct watch *watch;
	pthread_t thread;

	pthread_mutex_t mutex;
	pthread_cond_t changed;
	bool stopping;
	bool busy; /* some thread examines a snapshot, which may take most of the memory that is free */
	char waiting[MAX_UNEXAMINED][ID_SIZE]; /* a ring */
	size_t first, count;
};

static void set_busy(struct examiner *examiner, bool busy)
{
	LOCK_SCOPE(&examiner->mutex);
	while (busy && examiner->busy)
		pthread_cond_wait(&examiner->changed, &examiner->mutex);
	examiner->busy = busy;
	pthread_cond_broadcast(&examiner->changed);
}

struct error *watch_await_examination(struct watch *watch, const char *snapshot)
{
	struct snapshot_entry entry;
	TRY(store_snapshot_get(watch_store(watch), snapshot, &entry));
	if (snapshot_entry_is_settled(&entry))
		return NULL;
	set_busy(watch_examiner(watch), true);
	struct error *error = examination_run(watch_store(watch), entry.id);
	set_busy(watch_examiner(watch), false);
	watch_note_change(watch);
	return error;
}

static void drop_first(struct examiner *examiner)
{
	examiner->first = (examiner->first + 1) % MAX_UNEXAMINED;
	examiner->count--;
}

void examiner_enqueue(struct examiner *examiner, const char *snapshot)
{
	LOCK_SCOPE(&examiner->mutex);
	if (examiner->count == MAX_UNEXAMINED)
		drop_first(examiner);
	text_copy(examiner->waiting[(examiner->first + examiner->count++) % MAX_UNEXAMINED], ID_SIZE,
		  snapshot);
	pthread_cond_broadcast(&examiner->changed);
}

static bool take_next(struct examiner *examiner, char id[ID_SIZE])
{
	LOCK_SCOPE(&examiner->mutex);
	while (!examiner->stopping && examiner->count == 0)
		pthread_cond_wait(&examiner->changed, &examiner->mutex);
	if (examiner->stopping)
		return false;
	text_copy(id, ID_SIZE, examiner->waiting[examiner->first]);
	drop_first(examiner);
	return true;
}

static void *run(void *argument)
{
	struct examiner *examiner = argument;
	for (char id[ID_SIZE]; take_next(examiner, id);) {
		_cleanup_error_ struct error *error = watch_await_examination(examiner->watch, id);
		if (error && error->code != ERROR_NOT_FOUND) /* deleted meanwhile */
			log_warning("examining snapshot %s: %s", id, error->message);
	}
	return NULL;
}

struct error *examiner_create(struct watch *watch, struct examiner **ret)
{
	_cleanup_free_ struct examiner *examiner = malloc(sizeof(*examiner));
	TRY_ALLOC(examiner);
	*examiner = (struct examiner){ watch, .mutex = PTHREAD_MUTEX_INITIALIZER,
				       .changed = PTHREAD_COND_INITIALIZER };
	int failure = pthread_create(&examiner->thread, NULL, run, examiner);
	if (failure)
		return error_os(failure, "starting the examiner");
	pthread_setname_np(examiner->thread, "examiner");
	*ret = TAKE_PTR(examiner);
	return NULL;
}

/* Returns false if it had been told before. */
static bool tell_to_stop(struct examiner *examiner)
{
	LOCK_SCOPE(&examiner->mutex);
	pthread_cond_broadcast(&examiner->changed);
	return !TAKE(examiner->stopping, true);
}

void examiner_stop(struct examiner *examiner)
{
	if (examiner && tell_to_stop(examiner))
		pthread_join(examiner->thread, NULL);
}

void examiner_destroy(struct examiner *examiner)
{
	examiner_stop(examiner);
	free(examiner);
}
