#include "watch/job.h"

#include <math.h>
#include <sys/eventfd.h>

#include "base/cleanup.h"
#include "base/vector.h"
#include "store/fixed_text.h"
#include "watch/ticker.h"
#include "watch/watch.h"

#define KEEP_FINISHED 256
#define KEEP_FINISHED_MS (UINT64_C(10) * 60 * 1000)

struct callback {
	void (*done)(struct job *job, void *context);
	void *context;
};

/* Guarded by the mutex of `jobs`. */
struct job {
	struct jobs *jobs;
	struct job_spec spec;
	size_t references;
	struct job_status status;
	struct error *error;
	uint64_t finished_ms;
	VECTOR(struct callback) callbacks;
};

struct jobs {
	int stop_fd;
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	bool stopping;
	size_t threads;
	VECTOR(struct job *) known; /* oldest first, each retained */
};

static bool finished(const struct job *job)
{
	return job->status.state >= JOB_SUCCEEDED;
}

struct error *jobs_create(struct jobs **ret)
{
	_cleanup_close_ int stop_fd = eventfd(0, EFD_CLOEXEC);
	if (stop_fd < 0)
		return error_os(errno, "creating an eventfd");
	TRY_ALLOC(*ret = malloc(sizeof(**ret)));
	**ret = (struct jobs){ TAKE_FD(stop_fd), .mutex = PTHREAD_MUTEX_INITIALIZER,
			       .changed = PTHREAD_COND_INITIALIZER };
	return NULL;
}

struct error *jobs_stopping_error(void)
{
	return error_new(ERROR_BUSY, "heapwatch is shutting down");
}

void jobs_stop(struct jobs *jobs)
{
	LOCK_SCOPE(&jobs->mutex);
	jobs->stopping = true;
	eventfd_write(jobs->stop_fd, 1);
	while (jobs->threads > 0)
		pthread_cond_wait(&jobs->changed, &jobs->mutex);
}

void jobs_destroy(struct jobs *jobs)
{
	if (!jobs)
		return;
	vector_for_each(job, &jobs->known)
		job_release(*job);
	vector_deinit(&jobs->known);
	close(jobs->stop_fd);
	free(jobs);
}

static struct job *take_expired(struct jobs *jobs)
{
	LOCK_SCOPE(&jobs->mutex);
	vector_for_each(slot, &jobs->known) {
		struct job *job = *slot;
		if (!finished(job))
			continue;
		if (jobs->known.count <= KEEP_FINISHED + jobs->threads &&
		    now_ms() - job->finished_ms < KEEP_FINISHED_MS)
			return NULL;
		memmove(slot, slot + 1, (size_t)(vector_last(&jobs->known) - slot) * sizeof(struct job *));
		jobs->known.count--;
		return job;
	}
	return NULL;
}

void jobs_expire(struct jobs *jobs)
{
	for (struct job *job; (job = take_expired(jobs));)
		job_release(job);
}

static void finish(struct job *job, struct error *error)
{
	pthread_mutex_lock(&job->jobs->mutex);
	job->error = error;
	job->status.state = error ? JOB_FAILED : JOB_SUCCEEDED;
	job->status.phase[0] = '\0';
	job->status.progress = error ? job->status.progress : 1;
	job->status.finished_at = clock_wall_ms();
	job->finished_ms = now_ms();
	pthread_cond_broadcast(&job->jobs->changed);
	pthread_mutex_unlock(&job->jobs->mutex);

	/* Nobody adds to the callbacks of a finished job. */
	vector_for_each(callback, &job->callbacks)
		callback->done(job, callback->context);
	vector_deinit(&job->callbacks);
}

/* The oldest unfinished job of this one's kind and target, which may be itself. */
static struct job *first_alike(const struct job *job)
{
	vector_for_each(other, &job->jobs->known)
		if (!finished(*other) && strcmp((*other)->status.kind, job->status.kind) == 0 &&
		    strcmp((*other)->status.target, job->status.target) == 0)
			return *other;
	return NULL;
}

static void await_earlier(struct job *job)
{
	LOCK_SCOPE(&job->jobs->mutex);
	job->status.state = JOB_QUEUED;
	while (first_alike(job) != job)
		pthread_cond_wait(&job->jobs->changed, &job->jobs->mutex);
	job->status.state = JOB_RUNNING;
}

static void *run(void *argument)
{
	struct job *job = argument;
	struct jobs *jobs = job->jobs;
	pthread_setname_np(pthread_self(), "job");
	if (job->spec.overlap == JOBS_IN_TURN)
		await_earlier(job);
	finish(job, job->spec.run(job, job->spec.context));
	if (job->spec.tidy_up)
		job->spec.tidy_up(job->spec.context);
	job_release(job);
	jobs_expire(jobs);

	LOCK_SCOPE(&jobs->mutex);
	jobs->threads--;
	pthread_cond_broadcast(&jobs->changed);
	return NULL;
}

/* Gives a reference to the job, or to the one that it merges with. */
static struct error *launch(struct jobs *jobs, struct job *job, struct job **ret)
{
	LOCK_SCOPE(&jobs->mutex);
	if (jobs->stopping)
		return jobs_stopping_error();
	if (job->spec.overlap == JOBS_MERGE && (*ret = first_alike(job))) {
		(*ret)->references++;
		return NULL;
	}
	if (jobs->threads >= JOBS_MAX_UNFINISHED)
		return error_new(ERROR_BUSY, "%d jobs are unfinished already; try again when some have ended",
				 JOBS_MAX_UNFINISHED);
	TRY_ALLOC(vector_reserve(&jobs->known, jobs->known.count + 1));
	pthread_t thread;
	int failure = pthread_create(&thread, NULL, run, job);
	if (failure)
		return error_os(failure, "starting a thread");
	pthread_detach(thread);
	jobs->known.items[jobs->known.count++] = job;
	jobs->threads++;
	job->references += 3; /* the list's, the thread's and the caller's */
	*ret = job;
	return NULL;
}

struct error *job_start(struct watch *watch, const struct job_spec *spec, struct job **ret)
{
	_cleanup_job_ struct job *job = malloc(sizeof(*job));
	if (!job) {
		if (spec->destroy)
			spec->destroy(spec->context);
		return error_no_memory();
	}
	*job = (struct job){
		.jobs = watch_jobs(watch),
		.spec = *spec,
		.references = 1,
		.status = { .kind = spec->kind,
			    .state = JOB_RUNNING,
			    .progress = NAN,
			    .created_at = clock_wall_ms() },
	};
	store_new_id('j', job->status.id);
	TEXT_SET(job->status.target, spec->target);
	_cleanup_job_ struct job *started = NULL;
	TRY(launch(job->jobs, job, &started));
	if (ret)
		*ret = TAKE_PTR(started);
	return NULL;
}

struct error *job_find(struct watch *watch, const char *id, struct job **ret)
{
	struct jobs *jobs = watch_jobs(watch);
	LOCK_SCOPE(&jobs->mutex);
	vector_for_each(job, &jobs->known) {
		if (strcmp((*job)->status.id, id) == 0) {
			(*job)->references++;
			*ret = *job;
			return NULL;
		}
	}
	return error_new(ERROR_NOT_FOUND,
			 "there is no job \"%.100s\"; a finished one is kept for ten minutes", id);
}

static bool was_last_reference(struct job *job)
{
	LOCK_SCOPE(&job->jobs->mutex);
	return --job->references == 0;
}

void job_release(struct job *job)
{
	if (!job || !was_last_reference(job))
		return;
	if (job->spec.destroy)
		job->spec.destroy(job->spec.context);
	error_destroy(job->error);
	free(job);
}

void job_releasep(struct job **job)
{
	job_release(*job);
}

void job_status(struct job *job, struct job_status *ret)
{
	LOCK_SCOPE(&job->jobs->mutex);
	*ret = job->status;
}

struct error *job_error(struct job *job)
{
	LOCK_SCOPE(&job->jobs->mutex);
	return job->error ? error_copy(job->error) : NULL;
}

void *job_context(struct job *job)
{
	return job->spec.context;
}

struct error *job_wait(struct job *job)
{
	pthread_mutex_lock(&job->jobs->mutex);
	while (!finished(job))
		pthread_cond_wait(&job->jobs->changed, &job->jobs->mutex);
	pthread_mutex_unlock(&job->jobs->mutex);
	return job_error(job);
}

struct error *job_when_done(struct job *job, void (*done)(struct job *job, void *context), void *context)
{
	{
		LOCK_SCOPE(&job->jobs->mutex);
		if (!finished(job)) {
			TRY_ALLOC(vector_push(&job->callbacks, (struct callback){ done, context }));
			return NULL;
		}
	}
	done(job, context);
	return NULL;
}

void job_set_progress(struct job *job, const char *phase, double progress)
{
	LOCK_SCOPE(&job->jobs->mutex);
	TEXT_SET(job->status.phase, phase);
	job->status.progress = progress;
}

void job_set_queued(struct job *job, bool queued)
{
	LOCK_SCOPE(&job->jobs->mutex);
	job->status.state = queued ? JOB_QUEUED : JOB_RUNNING;
}

void job_set_result(struct job *job, const char *id)
{
	LOCK_SCOPE(&job->jobs->mutex);
	TEXT_SET(job->status.result, id);
}

bool job_cancelled(struct job *job)
{
	LOCK_SCOPE(&job->jobs->mutex);
	return job->jobs->stopping;
}

const int *job_cancel_fd(struct job *job)
{
	return &job->jobs->stop_fd;
}
