#include "watch/snapshot_job.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/units.h"
#include "base/unknown.h"
#include "store/fixed_text.h"
#include "store/snapshot.h"
#include "store/suspensions.h"
#include "store/values.h"
#include "warden_client/capture.h"
#include "watch/blame.h"
#include "watch/capture_queue.h"
#include "watch/examiner.h"
#include "watch/readings.h"
#include "watch/recordings.h"
#include "watch/roster.h"
#include "watch/sampler.h"
#include "watch/schedule.h"
#include "watch/ticker.h"

struct order {
	struct target *target;
	struct watch *watch;
	char name[NAME_SIZE], caller[NAME_SIZE];
	enum snapshot_cause cause;
	bool force_gc, triggered;
	struct trigger trigger;
	struct turn *turn;
	struct capture_options options;

	/* What the job makes of it. */
	struct job *job;
	bool near_limit, touched;
	struct capture_result result;
	struct snapshot *snapshot;
};

static void order_destroy(void *context)
{
	struct order *order = context;
	turn_end(order->turn);
	closep(&order->options.values_fd);
	target_release(order->target);
	free(order);
}

static bool on_progress(void *context, const struct capture_progress *progress)
{
	struct order *order = context;
	order->touched |= strcmp(progress->phase, "pausing") == 0 || strcmp(progress->phase, "walking") == 0;
	job_set_progress(order->job, progress->phase, progress->fraction);
	return !job_cancelled(order->job);
}

static bool is_near_limit(const struct order *order)
{
	struct target_readings readings;
	readings_describe(target_readings(order->target), &readings);
	struct trigger_input input = { .sample = &readings.sample,
				       .gc_limit_bytes = readings.gc_hard_limit_bytes,
				       .gc_estimate_bytes = readings.gc_estimated_bytes };
	return (order->triggered && order->trigger.kind == TRIGGER_NEAR_LIMIT) ||
	       trigger_limit_share(&input) >= target_settings_default.triggers.limit_share;
}

static struct error *capture(void *context, bool wait_out_background_gc, struct snapshot **ret)
{
	struct order *order = context;
	struct capture_options *options = &order->options;
	options->output_fd = snapshot_draft_fd(order->snapshot);
	options->on_progress = on_progress;
	options->context = order;
	options->cancel_fd = job_cancel_fd(order->job);
	options->wait_out_background_gc = wait_out_background_gc;

	struct gc_tally gcs;
	bool has_gcs = readings_sum_gcs(target_readings(order->target), &gcs);
	order->near_limit = is_near_limit(order);
	struct error *error = capture_take(watch_warden(order->watch), options, &order->result);
	turn_release_host(order->turn);
	TRY(error);
	job_set_progress(order->job, "storing", 1);
	TRY(snapshot_seal(order->snapshot));
	if (has_gcs)
		TRY(snapshot_add_section(order->snapshot, &gc_activity_section, &gcs.activity));
	*ret = order->snapshot;
	return NULL;
}

static struct error *collect_first(const struct order *order)
{
	_cleanup_job_ struct job *gc = NULL;
	job_set_progress(order->job, "collecting", 0);
	TRY(watch_force_gc(order->watch, target_id(order->target), order->caller[0] ? order->caller : NULL,
			   &gc));
	return job_wait(gc);
}

static struct error *take(struct order *order)
{
	struct store *store = watch_store(order->watch);
	struct recordings *recordings = target_recordings(order->target);
	const char *id = target_id(order->target);
	if (order->force_gc)
		TRY(collect_first(order));
	job_set_queued(order->job, true);
	if (!order->triggered)
		recordings_await_starts(recordings);
	turn_await(order->turn);
	job_set_queued(order->job, false);
	if (job_cancelled(order->job))
		return jobs_stopping_error();

	_cleanup_target_ struct target *still_running = NULL;
	TRY(roster_find(watch_roster(order->watch), id, &still_running));
	struct target_entry entry;
	_cleanup_error_ struct error *unsaved = store_target_get(store, id, &entry);
	if (unsaved)
		TRY(target_save(order->target));

	TRY(snapshot_draft(store, &order->snapshot));
	TRY(store_note_failure(store, recordings_around_capture(recordings, capture, order)));
	struct snapshot_label label = { id, order->name, order->cause, order->trigger.detail };
	TRY(snapshot_commit(order->snapshot, &label));
	const struct snapshot_entry *taken = snapshot_entry(order->snapshot);
	return order->options.values_bytes && taken->has_heap
		       ? store_values_keep(store, taken->id, order->options.values_fd)
		       : NULL;
}

/* Where the capture may have killed the target, the service's other runs are not put at the same risk. */
static void examine_death(const struct order *order)
{
	struct target *target = order->target;
	struct target_entry entry = target_entry(target), previous = { 0 };
	if (entry.previous_run[0])
		error_destroy(store_target_get(watch_store(order->watch), entry.previous_run, &previous));
	struct death_in_capture death = {
		.touched = order->touched,
		.held_memory = order->result.charged_target,
		.near_limit = order->near_limit,
		.repeated = previous.died_in_capture,
	};
	death.kind = sampler_find_exit(target, &death.status);
	if (blame_capture(&death)) {
		char reason[SENTENCE_SIZE], time[CLOCK_TEXT_SIZE];
		snprintf(reason, sizeof(reason),
			 "Automatic snapshots of this service are suspended, because %s died during a "
			 "capture at "
			 "%s, and the capture may have been the cause.",
			 target_title(target).text, clock_format(clock_wall_ms(), time));
		log_warning("%s Resume them in the dashboard or the API.", reason);
		log_failure(suspensions_set(watch_suspensions(order->watch), &entry, reason), "suspending %s",
			    entry.name);
	}
	target_set_died_in_capture(target);
	target_save_or_log(target);
}

static void tell_schedule(const struct order *order, const struct error *error)
{
	struct target_readings readings;
	readings_describe(target_readings(order->target), &readings);
	struct snapshot_report report = {
		.cause = order->cause,
		.trigger = order->triggered ? &order->trigger : NULL,
		.complete = !error && snapshot_entry(order->snapshot)->complete,
		.error = error,
		.outcome = order->result.outcome,
		.paused = order->result.paused_ns > 0,
		.resident_bytes = readings.sample.bytes[SAMPLE_RESIDENT],
	};
	schedule_learn(target_schedule(order->target), &report);
}

static void log_outcome(const struct order *order, const struct error *error)
{
	char reason[2 * NAME_SIZE];
	snprintf(reason, sizeof(reason), "%s%s%s", snapshot_cause_name(order->cause),
		 order->caller[0] ? ", asked by " : "", order->caller);
	struct target_title title = target_title(order->target);
	const struct snapshot_entry *entry = error ? NULL : snapshot_entry(order->snapshot);
	if (error)
		log_warning("snapshot of %s (%s) failed: %s", title.text, reason, error->message);
	else if (!entry->has_heap)
		log_info("snapshot #%" PRIu64 " of %s (%s): no heap", entry->number, title.text, reason);
	else
		log_info("snapshot #%" PRIu64 " of %s (%s): %s, paused %s, %s live", entry->number,
			 title.text, reason, entry->method, units_duration(entry->pause_ms).text,
			 units_size(entry->live_bytes).text);
}

static struct error *run(struct job *job, void *context)
{
	struct order *order = context;
	order->job = job;
	struct error *error = take(order);
	struct target_cost cost = {
		.snapshots = !error,
		.snapshots_failed = error != NULL,
		.capture_pause_ms = (double)order->result.paused_ns / 1e6,
	};
	target_add_cost(order->target, &cost);
	log_outcome(order, error);
	if (order->result.target_died)
		examine_death(order);
	tell_schedule(order, error);
	if (!error) {
		const char *id = snapshot_entry(order->snapshot)->id;
		job_set_result(job, id);
		readings_add_snapshot(target_readings(order->target), order->snapshot);
		examiner_enqueue(watch_examiner(order->watch), id);
	}
	/* A finished job is kept for minutes. */
	snapshot_close(TAKE_PTR(order->snapshot));
	closep(&order->options.values_fd);
	turn_end(TAKE_PTR(order->turn));
	return error;
}

static enum turn_kind urgency(const struct snapshot_request *request)
{
	if (request->trigger)
		return request->trigger->kind == TRIGGER_NEAR_LIMIT ? TURN_NEAR_LIMIT : TURN_TRIGGERED;
	return request->cause == CAUSE_SCHEDULED ? TURN_SCHEDULED : TURN_REQUESTED;
}

static struct error *fill_order(struct order *order, const struct snapshot_request *request)
{
	TEXT_SET(order->name, request->name);
	TEXT_SET(order->caller, request->caller);
	order->cause = request->cause;
	order->force_gc = request->force_gc;
	order->triggered = request->trigger;
	if (request->trigger)
		order->trigger = *request->trigger;

	struct target_schedule schedule;
	schedule_describe(target_schedule(order->target), &schedule);
	order->options = (struct capture_options){
		.target = target_process(order->target),
		.max_pause_ms = (uint32_t)MIN(request->max_pause_ms ?: schedule.max_pause_ms,
					      CAPTURE_LONGEST_MAX_PAUSE_MS),
		.observe_only = schedule.observe_only,
		.values_bytes = request->values ? watch_options(order->watch)->max_values_bytes : 0,
		.values_fd = -1,
		.may_force_gc = !request->values &&
				(request->cause == CAUSE_MANUAL || request->cause == CAUSE_LEAK_HUNT),
		.rest_reason = request->cause == CAUSE_SCHEDULED
				       ? schedule_rest_reason(target_schedule(order->target))
				       : NULL,
	};
	TRY(watch_parse_method(request->method ?: schedule.method, &order->options.method));
	if (request->values && order->options.method == CAPTURE_EVENTS)
		return error_new(ERROR_INVALID, "`events` reads no values; use precopy, fork or copy");
	if (request->values)
		TRY(store_values_create_file(watch_store(order->watch), &order->options.values_fd));
	return capture_queue_join(watch_capture_queue(order->watch), target_id(order->target),
				  urgency(request), &order->turn);
}

struct error *snapshot_job_start(struct target *target, const struct snapshot_request *request,
				 struct job **ret)
{
	TRY(store_check_snapshot_name(request->name));
	if (request->force_gc)
		TRY(error_wrap(target_require(target, "force_gc"), "cannot force a GC"));
	struct order *order = calloc(1, sizeof(*order));
	TRY_ALLOC(order);
	order->options.values_fd = -1;
	order->target = target_retain(target);
	order->watch = target_watch(target);
	struct error *error = fill_order(order, request);
	if (error) {
		order_destroy(order);
		return error;
	}

	bool automatic = request->trigger || request->cause == CAUSE_SCHEDULED;
	if (automatic)
		schedule_begin(target_schedule(target), request->trigger);
	struct job_spec spec = { .kind = "snapshot",
				 .target = target_id(target),
				 .run = run,
				 .destroy = order_destroy,
				 .context = order };
	error = job_start(target_watch(target), &spec, ret);
	if (error && automatic)
		schedule_learn(target_schedule(target),
			       &(struct snapshot_report){ .cause = request->cause,
							  .trigger = request->trigger,
							  .error = error });
	return error;
}

struct error *watch_take_snapshot(struct watch *watch, const char *id, const struct snapshot_request *request,
				  struct job **ret)
{
	if (request->max_pause_ms > SNAPSHOT_MAX_PAUSE_MS)
		return error_new(ERROR_INVALID, "the longest pause that can be allowed is %d ms",
				 SNAPSHOT_MAX_PAUSE_MS);
	_cleanup_target_ struct target *target = NULL;
	TRY(roster_find(watch_roster(watch), id, &target));
	return snapshot_job_start(target, request, ret);
}
