#include "watch/recordings.h"

#include "base/log.h"
#include "base/unknown.h"
#include "store/fixed_text.h"
#include "warden_client/processes.h"
#include "watch/target.h"
#include "watch/ticker.h"

#define FIRST_RETRY_MS 2000
#define LONGEST_RETRY_MS (UINT64_C(10) * 60 * 1000)
/* Recordings that end this close together share one closing snapshot. */
#define CLOSING_WINDOW_MS 2000

struct recording {
	const struct recorder *recorder;

	/* Guarded by the mutex. */
	bool busy;
	bool stopping; /* it is busy with its recorder's `stop`, which a capture need not wait for */
	enum recording_state state;
	int64_t started_at;
	uint64_t ends_ms; /* 0 for never */
	bool closing;	  /* its time is up, and a job is taking the closing snapshot */
	bool declined;	  /* somebody stopped it, or it cost too much */
	bool too_costly;  /* `reason` says why, and it ends as failed */
	uint64_t retry_ms, retry_delay_ms;
	char reason[SENTENCE_SIZE];

	/* These belong to the thread that made it busy. */
	bool started;
	void *handle;
	struct arena arena;
	struct process_description process;
	struct recording_target view;
};

struct recordings {
	struct target *target;
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	bool retired;
	struct recording each[RECORDER_COUNT];
};

#define for_each_recording(recording, recordings)                                                            \
	for (struct recording * (recording) = (recordings)->each;                                            \
	     (recording) < (recordings)->each + RECORDER_COUNT; (recording)++)

const char *recording_state_name(enum recording_state state)
{
	static const char *const names[] = { "off", "starting", "running", "failed" };
	return names[state];
}

struct error *recordings_create(struct target *target, struct recordings **ret)
{
	TRY_ALLOC(*ret = malloc(sizeof(**ret)));
	**ret = (struct recordings){ target, .mutex = PTHREAD_MUTEX_INITIALIZER,
				     .changed = PTHREAD_COND_INITIALIZER };
	for (size_t i = 0; i < RECORDER_COUNT; i++)
		(*ret)->each[i].recorder = recorders[i];
	return NULL;
}

void recordings_destroy(struct recordings *recordings)
{
	free(recordings);
}

void recordings_describe(struct recordings *recordings, enum recorder_kind kind, struct recording_status *ret)
{
	const struct recording *recording = &recordings->each[kind];
	LOCK_SCOPE(&recordings->mutex);
	ret->state = recording->state;
	ret->started_at = recording->started_at;
	TEXT_SET(ret->reason, recording->reason);
	if (recording->ends_ms) {
		ret->remaining_ms = subtract_or_zero(recording->ends_ms, now_ms());
		ret->ends_at = clock_wall_ms() + (int64_t)ret->remaining_ms;
	}
}

static void set_state(struct recordings *recordings, struct recording *recording, enum recording_state state,
		      const char *reason)
{
	LOCK_SCOPE(&recordings->mutex);
	recording->state = state;
	recording->stopping = recording->too_costly = false;
	recording->ends_ms = 0;
	recording->started_at = state == RECORDING_RUNNING ? clock_wall_ms() : 0;
	TEXT_SET(recording->reason, reason);
	if (state == RECORDING_FAILED) {
		recording->retry_delay_ms =
			MIN(recording->retry_delay_ms * 2 ?: FIRST_RETRY_MS, LONGEST_RETRY_MS);
		recording->retry_ms = now_ms() + recording->retry_delay_ms;
	}
	pthread_cond_broadcast(&recordings->changed);
}

static void announce_stop(struct recordings *recordings, struct recording *recording)
{
	LOCK_SCOPE(&recordings->mutex);
	recording->stopping = true;
	pthread_cond_broadcast(&recordings->changed);
}

/* The caller has made the recording busy, here and in begin(). */
static void end(struct recordings *recordings, struct recording *recording, enum recording_state state,
		const char *reason)
{
	if (TAKE(recording->started, false)) {
		announce_stop(recordings, recording);
		recording->recorder->stop(recording->handle);
		log_info("the %s recording of %s has ended%s%s", recording->recorder->name,
			 target_title(recordings->target).text, reason ? ": " : "", reason ?: "");
	}
	arena_deinit(&recording->arena);
	set_state(recordings, recording, state, reason);
}

static struct error *find_obstacle(const struct recorder *recorder, const struct process_description *process)
{
	if (recorder->unavailable) {
		const char *remedy = NULL;
		_cleanup_error_ struct error *reason = recorder->unavailable(process, &remedy);
		return reason ? target_refusal(reason->message, remedy) : NULL;
	}
	if (process->kind == PROCESS_NATIVE)
		return target_refusal("it is not a .NET process, or has not loaded its runtime yet", NULL);
	for (size_t i = 0; i < process->capability_count; i++) {
		const struct capability *capability = &process->capabilities[i];
		if (!capability->available && strcmp(capability->name, "recordings") == 0)
			return target_refusal(capability->reason ?: "it cannot be reached",
					      capability->remedy);
	}
	return NULL;
}

static struct error *begin(struct recordings *recordings, struct recording *recording)
{
	struct target *target = recordings->target;
	const struct watch_options *options = watch_options(target_watch(target));
	if (!target_is_running(target))
		return error_new(ERROR_GONE, "%s is no longer watched", target_title(target).text);
	TRY(warden_describe(options->warden, target_process(target), &recording->arena, &recording->process));
	_cleanup_error_ struct error *obstacle = find_obstacle(recording->recorder, &recording->process);
	/* The runtime of a program that heapwatch has just started may come up while the recorder connects.
	 */
	if (obstacle && (recording->recorder->unavailable || !recording->process.from_run))
		return TAKE_PTR(obstacle);
	recording->view = (struct recording_target){
		.warden = options->warden,
		.process = &recording->process,
		.id = target_id(target),
		.exact_allocations = options->exact_allocations,
	};
	_cleanup_error_ struct error *error =
		recording->recorder->start(&recording->view, &recording->handle);
	if (error)
		return obstacle ? TAKE_PTR(obstacle) : TAKE_PTR(error);
	recording->started = true;
	log_info("recording %s in %s", recording->recorder->name, target_title(target).text);
	return NULL;
}

static void make_busy(struct recordings *recordings, struct recording *recording)
{
	LOCK_SCOPE(&recordings->mutex);
	while (recording->busy)
		pthread_cond_wait(&recordings->changed, &recordings->mutex);
	recording->busy = true;
}

/* Only one that runs. With `wait`, it waits for one that is busy, unless that is with stopping. */
static bool make_busy_if_running(struct recordings *recordings, struct recording *recording, bool wait)
{
	LOCK_SCOPE(&recordings->mutex);
	while (wait && recording->busy && recording->state == RECORDING_RUNNING && !recording->stopping)
		pthread_cond_wait(&recordings->changed, &recordings->mutex);
	return recording->state == RECORDING_RUNNING && !TAKE(recording->busy, true);
}

static bool try_to_make_idle(struct recordings *recordings, struct recording *recording)
{
	LOCK_SCOPE(&recordings->mutex);
	recording->busy = recordings->retired && recording->started;
	pthread_cond_broadcast(&recordings->changed);
	return !recording->busy;
}

static void make_idle(struct recordings *recordings, struct recording *recording)
{
	while (!try_to_make_idle(recordings, recording))
		end(recordings, recording, RECORDING_OFF, NULL);
}

static void extend(struct recordings *recordings, struct recording *recording, uint64_t duration_ms,
		   bool fresh)
{
	LOCK_SCOPE(&recordings->mutex);
	if (fresh || recording->ends_ms)
		recording->ends_ms = duration_ms ? MAX(recording->ends_ms, now_ms() + duration_ms) : 0;
}

struct error *recordings_start(struct recordings *recordings, enum recorder_kind kind, uint64_t duration_ms)
{
	struct recording *recording = &recordings->each[kind];
	struct error *error = NULL;
	make_busy(recordings, recording);
	bool fresh = !recording->started;
	if (fresh) {
		set_state(recordings, recording, RECORDING_STARTING, NULL);
		error = begin(recordings, recording);
		if (error)
			end(recordings, recording, RECORDING_FAILED, error->message);
		else
			set_state(recordings, recording, RECORDING_RUNNING, NULL);
	}
	if (!error)
		extend(recordings, recording, duration_ms, fresh);
	make_idle(recordings, recording);
	return error_wrap(error, "cannot start the %s recording", recording->recorder->name);
}

static void decline(struct recordings *recordings, struct recording *recording)
{
	LOCK_SCOPE(&recordings->mutex);
	recording->declined = true;
}

void recordings_stop(struct recordings *recordings, enum recorder_kind kind, const char *remark)
{
	struct recording *recording = &recordings->each[kind];
	decline(recordings, recording);
	make_busy(recordings, recording);
	end(recordings, recording, RECORDING_OFF, remark);
	make_idle(recordings, recording);
}

static void mark_retired(struct recordings *recordings)
{
	LOCK_SCOPE(&recordings->mutex);
	recordings->retired = true;
}

void recordings_retire(struct recordings *recordings)
{
	mark_retired(recordings);
	for_each_recording(recording, recordings)
		if (make_busy_if_running(recordings, recording, false))
			make_idle(recordings, recording);
}

static void close_as_too_costly(struct recordings *recordings, struct recording *recording,
				const char *reason)
{
	LOCK_SCOPE(&recordings->mutex);
	recording->declined = recording->too_costly = true;
	recording->ends_ms = now_ms();
	TEXT_SET(recording->reason, reason);
}

void recordings_check(struct recordings *recordings)
{
	for_each_recording(recording, recordings) {
		if (!recording->recorder->check || !make_busy_if_running(recordings, recording, false))
			continue;
		_cleanup_error_ struct error *error = recording->recorder->check(recording->handle);
		if (error && error->code == ERROR_LIMIT)
			close_as_too_costly(recordings, recording, error->message);
		else if (error)
			end(recordings, recording, RECORDING_FAILED, error->message);
		make_idle(recordings, recording);
	}
}

bool recordings_reserve_start(struct recordings *recordings, enum recorder_kind kind)
{
	struct recording *recording = &recordings->each[kind];
	LOCK_SCOPE(&recordings->mutex);
	bool off = recording->state == RECORDING_OFF || recording->state == RECORDING_FAILED;
	if (!off || recording->busy || recording->declined || recordings->retired ||
	    now_ms() < recording->retry_ms)
		return false;
	recording->state = RECORDING_STARTING;
	return true;
}

void recordings_abandon_start(struct recordings *recordings, enum recorder_kind kind,
			      const struct error *error)
{
	struct recording *recording = &recordings->each[kind];
	make_busy(recordings, recording);
	if (!recording->started)
		set_state(recordings, recording, RECORDING_FAILED, error->message);
	make_idle(recordings, recording);
}

static bool ends_within(const struct recording *recording, uint64_t window_ms)
{
	return recording->ends_ms && recording->ends_ms <= now_ms() + window_ms;
}

bool recordings_begin_closing(struct recordings *recordings)
{
	LOCK_SCOPE(&recordings->mutex);
	bool due = false;
	for_each_recording(recording, recordings) {
		if (recording->closing)
			return false;
		due |= ends_within(recording, 0);
	}
	for_each_recording(recording, recordings)
		recording->closing = due && ends_within(recording, CLOSING_WINDOW_MS);
	return due;
}

static bool is_closing(struct recordings *recordings, const struct recording *recording)
{
	LOCK_SCOPE(&recordings->mutex);
	return recording->closing && ends_within(recording, CLOSING_WINDOW_MS);
}

/* Only the thread that has made it busy writes these fields. */
static void end_closed(struct recordings *recordings, struct recording *recording, const char *remark)
{
	char reason[SENTENCE_SIZE] = "";
	if (!recording->too_costly) {
		end(recordings, recording, RECORDING_OFF, remark);
		return;
	}
	TEXT_SET(reason, recording->reason);
	end(recordings, recording, RECORDING_FAILED, reason);
}

void recordings_finish_closing(struct recordings *recordings, const char *remark)
{
	for_each_recording(recording, recordings) {
		if (!is_closing(recordings, recording))
			continue;
		make_busy(recordings, recording);
		if (is_closing(recordings, recording))
			end_closed(recordings, recording, remark);
		make_idle(recordings, recording);
	}
	LOCK_SCOPE(&recordings->mutex);
	for_each_recording(recording, recordings)
		recording->closing = false;
}

void recordings_await_starts(struct recordings *recordings)
{
	LOCK_SCOPE(&recordings->mutex);
	for_each_recording(recording, recordings)
		while (recording->state == RECORDING_STARTING)
			pthread_cond_wait(&recordings->changed, &recordings->mutex);
}

struct error *recordings_around_capture(struct recordings *recordings,
					struct error *(*capture)(void *context, bool wait_out_background_gc,
								 struct snapshot **ret),
					void *context)
{
	struct recording *running[RECORDER_COUNT];
	size_t count = 0;
	bool wait_out_background_gc = false;
	for_each_recording(recording, recordings) {
		const struct recorder *recorder = recording->recorder;
		if (!make_busy_if_running(recordings, recording, true))
			continue;
		running[count++] = recording;
		wait_out_background_gc |= recorder->waits_out_background_gc;
		if (recorder->before_capture)
			log_failure(recorder->before_capture(recording->handle), "the %s recording",
				    recorder->name);
	}

	struct snapshot *snapshot = NULL;
	struct error *error = capture(context, wait_out_background_gc, &snapshot);

	for (size_t i = 0; i < count; i++) {
		const struct recorder *recorder = running[i]->recorder;
		if (recorder->after_capture)
			log_failure(recorder->after_capture(running[i]->handle, snapshot), "the %s recording",
				    recorder->name);
		make_idle(recordings, running[i]);
	}
	return error;
}
