/*
 * Long work, each piece on a thread of its own. A job is reference-counted: whoever is given one releases it.
 * A finished job can still be found by its id for ten minutes, or until 256 later ones have finished.
 */
#pragma once

#include "store/store.h"

struct job;
struct jobs;
struct watch;

/* With this many unfinished, further jobs are refused as busy. */
#define JOBS_MAX_UNFINISHED 64

enum job_state { JOB_QUEUED, JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED };

struct job_status {
	char id[ID_SIZE];
	const char *kind;     /* "snapshot", "gc", "recording", "leak_hunt", or a job_spec's */
	char target[ID_SIZE]; /* may be empty */
	enum job_state state;
	char phase[48];	 /* what it is doing, such as "walking"; may be empty */
	double progress; /* 0 to 1, or NAN if it cannot tell */
	int64_t created_at, finished_at;
	char result[ID_SIZE]; /* the id of what it made, such as a snapshot; may be empty */
};

/* What happens to a job while an earlier one of the same kind and target is unfinished. */
enum job_overlap {
	JOBS_OVERLAP,
	JOBS_MERGE,   /* it is not started, and the earlier one is given instead */
	JOBS_IN_TURN, /* it stays queued */
};

struct job_spec {
	const char *kind;   /* a static string */
	const char *target; /* may be NULL */
	struct error *(*run)(struct job *job, void *context);
	/* Called when the job's last reference goes, or at once if the job is refused. May be NULL. */
	void (*destroy)(void *context);
	void *context;
	enum job_overlap overlap;
	/* Called once those who wait have the result, for what takes long to let go. May be NULL. */
	void (*tidy_up)(void *context);
};

/* The watch has one set of jobs. */
struct error *jobs_create(struct jobs **ret);
/* Refuses new jobs, cancels the others, and waits for them. */
void jobs_stop(struct jobs *jobs);
struct error *jobs_stopping_error(void);
/* Forgets those that finished long ago. */
void jobs_expire(struct jobs *jobs);
void jobs_destroy(struct jobs *jobs);

/* Starts a job. `ret` may be NULL. */
struct error *job_start(struct watch *watch, const struct job_spec *spec, struct job **ret);
struct error *job_find(struct watch *watch, const char *id, struct job **ret);
void job_release(struct job *job);
void job_releasep(struct job **job);
#define _cleanup_job_ __attribute__((cleanup(job_releasep)))

void job_status(struct job *job, struct job_status *ret);
/* A copy of a failed job's error; NULL for any other job. */
struct error *job_error(struct job *job);
/* The spec's context, where `run` can leave its outcome. Valid while the job is held. */
void *job_context(struct job *job);

/* Blocks until the job has finished, then gives job_error(). */
struct error *job_wait(struct job *job);
/*
 * Calls `done` exactly once, with no lock held: on the job's thread when it finishes, or before returning if
 * it already has. If this fails, `done` is never called.
 */
struct error *job_when_done(struct job *job, void (*done)(struct job *job, void *context), void *context);

/* For `run`. */
void job_set_progress(struct job *job, const char *phase, double progress);
void job_set_queued(struct job *job, bool queued);
void job_set_result(struct job *job, const char *id);
/* The daemon is stopping, and waits for every job. */
bool job_cancelled(struct job *job);
/* Becomes readable then, for a call to the warden. */
const int *job_cancel_fd(struct job *job);
