#include "watch/recording_jobs.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/unknown.h"
#include "base/util.h"
#include "store/fixed_text.h"
#include "watch/recordings.h"
#include "watch/roster.h"
#include "watch/snapshot_job.h"

#define PROGRESS_POLL_MS 100

static const enum recorder_kind leak_hunt_recorders[] = { RECORDER_IDENTITY, RECORDER_ALLOCATIONS };

struct task {
	struct target *target;
	enum recorder_kind kind;
	uint64_t duration_ms;
	char caller[NAME_SIZE];
};

static void task_destroy(void *context)
{
	struct task *task = context;
	target_release(task->target);
	free(task);
}

static struct error *start_task(const char *kind, struct error *(*run)(struct job *, void *),
				const struct task *task, struct job **ret)
{
	struct task *copy = malloc(sizeof(*copy));
	TRY_ALLOC(copy);
	*copy = *task;
	target_retain(task->target);
	struct job_spec spec = { kind, target_id(task->target), run, task_destroy,
				 copy, .overlap = JOBS_OVERLAP };
	return job_start(target_watch(task->target), &spec, ret);
}

static struct error *check_request(struct target *target, const struct recorder *recorder,
				   uint64_t duration_ms)
{
	if (duration_ms > RECORDING_MAX_DURATION_MS)
		return error_new(ERROR_INVALID,
				 "a recording can last at most 24 hours; --record has no limit");
	if (!recorder || !recorder->unavailable)
		TRY(error_wrap(target_require(target, "recordings"), "cannot record"));
	if (target_settings(target)->observe_only)
		return error_new(ERROR_UNSUPPORTED, "cannot record: this process is only observed; remove "
						    "observe-only from its settings");
	return NULL;
}

struct error *watch_recording_status(struct watch *watch, const char *id, const char *name,
				     struct recording_status *ret)
{
	enum recorder_kind kind;
	TRY(recorder_find(name, &kind));
	*ret = (struct recording_status){
		.name = recorders[kind]->name,
		.cost = recorders[kind]->cost,
		.remaining_ms = UNKNOWN,
		.default_duration_ms = recorders[kind]->default_duration_ms,
	};
	_cleanup_target_ struct target *target = NULL;
	_cleanup_error_ struct error *error = roster_find(watch_roster(watch), id, &target);
	if (target)
		recordings_describe(target_recordings(target), kind, ret);
	return error && error->code == ERROR_NOT_FOUND ? TAKE_PTR(error) : NULL;
}

static struct error *run_start(struct job *job, void *context)
{
	const struct task *task = context;
	job_set_result(job, recorders[task->kind]->name);
	job_set_progress(job, "starting", NAN);
	struct recordings *recordings = target_recordings(task->target);
	struct recording_status before, after;
	recordings_describe(recordings, task->kind, &before);
	struct error *error = recordings_start(recordings, task->kind, task->duration_ms);
	recordings_describe(recordings, task->kind, &after);
	/* --record tries again and again, and one line for each reason is enough. */
	if (error && strcmp(before.reason, after.reason) != 0)
		log_warning("%s: %s", target_title(task->target).text, error->message);
	return error;
}

struct error *watch_recording_start(struct watch *watch, const char *id, const char *name,
				    uint64_t duration_ms, struct job **ret)
{
	enum recorder_kind kind;
	_cleanup_target_ struct target *target = NULL;
	TRY(recorder_find(name, &kind));
	TRY(roster_find(watch_roster(watch), id, &target));
	TRY(check_request(target, recorders[kind], duration_ms));
	struct task task = { target, kind,
			     .duration_ms = duration_ms ?: recorders[kind]->default_duration_ms };
	return start_task("recording", run_start, &task, ret);
}

/* Takes a snapshot as a part of `job`, which gets its progress and its result. */
static struct error *take_snapshot(struct job *job, const struct task *task, enum snapshot_cause cause)
{
	_cleanup_job_ struct job *snapshot = NULL;
	TRY(snapshot_job_start(task->target,
			       &(struct snapshot_request){ .cause = cause, .caller = task->caller },
			       &snapshot));
	struct job_status status;
	for (job_status(snapshot, &status); status.state < JOB_SUCCEEDED; job_status(snapshot, &status)) {
		job_set_progress(job, status.phase, status.progress);
		clock_sleep_ms(PROGRESS_POLL_MS);
	}
	job_set_result(job, status.result);
	return job_error(snapshot);
}

static struct error *explain_loss(struct error *cause)
{
	return error_wrap(cause,
			  "what it recorded after the last snapshot is lost, since its closing snapshot "
			  "could not be taken");
}

/* What a recording has gathered is kept only in snapshots. Ending matters more, so it ends even without. */
static struct error *take_closing_snapshot(struct job *job, const struct task *task)
{
	if (target_is_suspended(task->target))
		return explain_loss(
			error_new(ERROR_CONFLICT, "automatic snapshots of this service are suspended"));
	return explain_loss(take_snapshot(job, task, CAUSE_RECORDING_END));
}

static struct error *run_stop(struct job *job, void *context)
{
	const struct task *task = context;
	struct recordings *recordings = target_recordings(task->target);
	struct recording_status status;
	recordings_describe(recordings, task->kind, &status);
	_cleanup_error_ struct error *loss =
		status.state == RECORDING_RUNNING
			? explain_loss(take_snapshot(job, task, CAUSE_RECORDING_END))
			: NULL;
	job_set_result(job, recorders[task->kind]->name);
	job_set_progress(job, "stopping", NAN);
	recordings_stop(recordings, task->kind, loss ? loss->message : NULL);
	return NULL;
}

struct error *watch_recording_stop(struct watch *watch, const char *id, const char *name, const char *caller,
				   struct job **ret)
{
	enum recorder_kind kind;
	_cleanup_target_ struct target *target = NULL;
	TRY(recorder_find(name, &kind));
	TRY(roster_find(watch_roster(watch), id, &target));
	struct task task = { .target = target, .kind = kind };
	TEXT_SET(task.caller, caller);
	return start_task("recording", run_stop, &task, ret);
}

static struct error *start_hunt_recordings(const struct task *task)
{
	for (size_t i = 0; i < ARRAY_SIZE(leak_hunt_recorders); i++)
		TRY(recordings_start(target_recordings(task->target), leak_hunt_recorders[i],
				     task->duration_ms));
	return NULL;
}

static struct error *run_leak_hunt(struct job *job, void *context)
{
	const struct task *task = context;
	job_set_progress(job, "starting", NAN);
	TRY(start_hunt_recordings(task));
	TRY(take_snapshot(job, task, CAUSE_LEAK_HUNT));
	/* Again, so that both run for the whole time after the baseline, and end together. */
	return start_hunt_recordings(task);
}

struct error *watch_leak_hunt(struct watch *watch, const char *id, uint64_t duration_ms, const char *caller,
			      struct job **ret)
{
	_cleanup_target_ struct target *target = NULL;
	TRY(roster_find(watch_roster(watch), id, &target));
	TRY(check_request(target, NULL, duration_ms));
	struct task task = { .target = target, .duration_ms = duration_ms ?: LEAK_HUNT_DEFAULT_DURATION_MS };
	TEXT_SET(task.caller, caller);
	return start_task("leak_hunt", run_leak_hunt, &task, ret);
}

static struct error *run_closing(struct job *job, void *context)
{
	const struct task *task = context;
	struct error *loss = take_closing_snapshot(job, task);
	recordings_finish_closing(target_recordings(task->target), loss ? loss->message : NULL);
	return loss;
}

static void find_wanted(struct target *target, bool ret[RECORDER_COUNT])
{
	const struct target_settings *settings = target_settings(target);
	/* The names were checked at start-up. */
	error_destroy(recorder_parse_list(settings->observe_only ? NULL : settings->record, ret));
	ret[RECORDER_ALLOCATIONS] |= !settings->observe_only && target_is_from_run(target) &&
				     watch_options(target_watch(target))->exact_allocations;
}

void recording_jobs_tend(struct target *target)
{
	struct recordings *recordings = target_recordings(target);
	bool wanted[RECORDER_COUNT];
	recordings_check(recordings);
	find_wanted(target, wanted);
	for (enum recorder_kind kind = 0; kind < RECORDER_COUNT; kind++) {
		if (!wanted[kind] || !recordings_reserve_start(recordings, kind))
			continue;
		_cleanup_error_ struct error *error = start_task(
			"recording", run_start, &(struct task){ .target = target, .kind = kind }, NULL);
		if (error)
			recordings_abandon_start(recordings, kind, error);
	}
	if (recordings_begin_closing(recordings)) {
		_cleanup_error_ struct error *loss = explain_loss(
			start_task("snapshot", run_closing, &(struct task){ .target = target }, NULL));
		if (loss)
			recordings_finish_closing(recordings, loss->message);
	}
}
