#include "watch/target.h"

#include <stdatomic.h>

#include "base/log.h"
#include "base/text.h"
#include "base/util.h"
#include "store/fixed_text.h"
#include "store/suspensions.h"
#include "watch/readings.h"
#include "watch/recordings.h"
#include "watch/schedule.h"
#include "watch/ticker.h"

struct target {
	struct watch *watch;
	char id[ID_SIZE];
	struct process_id process;
	bool from_run;
	struct readings *readings;
	struct schedule *schedule;
	struct recordings *recordings;
	atomic_size_t references;

	/* Keeps the writes of the entry in order. Taken before `mutex`. */
	pthread_mutex_t save_mutex;

	pthread_mutex_t mutex;
	struct target_entry entry;
	const struct target_settings *settings;
	uint32_t replica;
	bool deleted;
	struct target_capability capabilities[TARGET_MAX_CAPABILITIES];
	size_t capability_count;
	struct target_cost cost;
};

struct error *target_create(struct watch *watch, const struct target_entry *entry,
			    const struct process_description *process, struct target **ret)
{
	_cleanup_target_ struct target *target = malloc(sizeof(*target));
	TRY_ALLOC(target);
	*target = (struct target){
		.watch = watch,
		.process = process->id,
		.from_run = process->from_run,
		.references = 1,
		.save_mutex = PTHREAD_MUTEX_INITIALIZER,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.entry = *entry,
	};
	TEXT_SET(target->id, entry->id);
	TRY(readings_create(&target->readings));
	TRY(schedule_create(&target->schedule));
	TRY(recordings_create(target, &target->recordings));
	target_update(target, process);
	*ret = TAKE_PTR(target);
	return NULL;
}

struct target *target_retain(struct target *target)
{
	target->references++;
	return target;
}

void target_release(struct target *target)
{
	if (!target || --target->references > 0)
		return;
	recordings_destroy(target->recordings);
	schedule_destroy(target->schedule);
	readings_destroy(target->readings);
	free(target);
}

struct watch *target_watch(const struct target *target)
{
	return target->watch;
}

const char *target_id(const struct target *target)
{
	return target->id;
}

struct process_id target_process(const struct target *target)
{
	return target->process;
}

bool target_is_from_run(const struct target *target)
{
	return target->from_run;
}

struct readings *target_readings(const struct target *target)
{
	return target->readings;
}

struct schedule *target_schedule(const struct target *target)
{
	return target->schedule;
}

struct recordings *target_recordings(const struct target *target)
{
	return target->recordings;
}

struct target_entry target_entry(struct target *target)
{
	LOCK_SCOPE(&target->mutex);
	return target->entry;
}

const struct target_settings *target_settings(struct target *target)
{
	LOCK_SCOPE(&target->mutex);
	return target->settings;
}

uint32_t target_replica(struct target *target)
{
	LOCK_SCOPE(&target->mutex);
	return target->replica;
}

static bool is_running_locked(const struct target *target)
{
	return target->entry.exit_kind == EXIT_NONE && !target->deleted;
}

bool target_is_running(struct target *target)
{
	LOCK_SCOPE(&target->mutex);
	return is_running_locked(target);
}

bool target_is_suspended(struct target *target)
{
	struct target_entry entry = target_entry(target);
	return suspensions_find(watch_suspensions(target->watch), &entry, NULL);
}

struct error *target_refusal(const char *reason, const char *remedy)
{
	if (!remedy || !remedy[0])
		return error_new(ERROR_UNSUPPORTED, "%s", reason);
	bool is_sentence = remedy[0] >= 'A' && remedy[0] <= 'Z';
	const char *joint = text_ends_with(reason, ".") ? " " : is_sentence ? ". " : "; ";
	return error_new(ERROR_UNSUPPORTED, "%s%s%s", reason, joint, remedy);
}

struct error *target_require(struct target *target, const char *name)
{
	LOCK_SCOPE(&target->mutex);
	for (size_t i = 0; i < target->capability_count; i++) {
		const struct target_capability *capability = &target->capabilities[i];
		if (!capability->available && strcmp(capability->name, name) == 0)
			return target_refusal(capability->reason, capability->remedy);
	}
	return NULL;
}

void target_describe(struct target *target, struct target_info *ret)
{
	*ret = (struct target_info){ 0 };
	readings_describe(target->readings, &ret->readings);
	schedule_describe(target->schedule, &ret->schedule);

	LOCK_SCOPE(&target->mutex);
	ret->entry = target->entry;
	ret->state = is_running_locked(target) ? TARGET_RUNNING : TARGET_EXITED;
	ret->replica = target->replica;
	ret->cost = target->cost;
	ret->capability_count = target->capability_count;
	memcpy(ret->capabilities, target->capabilities, sizeof(ret->capabilities));
}

struct target_title target_title(struct target *target)
{
	struct target_title title;
	LOCK_SCOPE(&target->mutex);
	snprintf(title.text, sizeof(title.text), "%s (pid %u)", target->entry.name, target->process.pid);
	return title;
}

static void copy_capability(struct target_capability *to, const struct capability *from, bool observe_only)
{
	TEXT_SET(to->name, from->name);
	to->available = from->available;
	TEXT_SET(to->reason, from->reason);
	TEXT_SET(to->remedy, from->remedy);
	bool stops_target = text_starts_with(from->name, "heap_") || strcmp(from->name, "force_gc") == 0 ||
			    strcmp(from->name, "recordings") == 0;
	if (observe_only && stops_target && from->available) {
		to->available = false;
		TEXT_SET(to->reason, "this process is only observed, and never stopped");
		TEXT_SET(to->remedy, "remove observe-only from its settings");
	}
}

bool target_update(struct target *target, const struct process_description *process)
{
	LOCK_SCOPE(&target->mutex);
	struct target_entry *entry = &target->entry;
	bool renamed = !target->settings || strcmp(entry->name, process->name) != 0;
	bool changed = renamed || entry->kind != process->kind ||
		       strcmp(entry->runtime, process->runtime_version ?: "") != 0;
	target_entry_describe(entry, process);
	if (renamed) {
		target->settings = watch_settings_for(target->watch, entry->name);
		schedule_configure(target->schedule, entry, target->settings, true);
	}
	target->capability_count = MIN(process->capability_count, (size_t)TARGET_MAX_CAPABILITIES);
	for (size_t i = 0; i < target->capability_count; i++)
		copy_capability(&target->capabilities[i], &process->capabilities[i],
				target->settings->observe_only);
	return changed;
}

void target_set_replica(struct target *target, uint32_t replica)
{
	LOCK_SCOPE(&target->mutex);
	target->replica = replica;
}

void target_set_requested(struct target *target)
{
	LOCK_SCOPE(&target->mutex);
	target->entry.requested = true;
}

void target_set_previous_run(struct target *target, const char *id)
{
	LOCK_SCOPE(&target->mutex);
	TEXT_SET(target->entry.previous_run, id);
}

void target_set_died_in_capture(struct target *target)
{
	LOCK_SCOPE(&target->mutex);
	target->entry.died_in_capture = true;
}

void target_change_schedule(struct target *target, const struct target_change *change)
{
	LOCK_SCOPE(&target->mutex);
	if (change->set_interval) {
		target->entry.interval_overridden = true;
		target->entry.interval_ms = change->interval_ms;
	}
	if (change->method)
		TEXT_SET(target->entry.method, change->method);
	schedule_configure(target->schedule, &target->entry, target->settings, false);
}

void target_shift(struct target *target, int64_t by_ms)
{
	readings_shift(target->readings, by_ms);
	LOCK_SCOPE(&target->mutex);
	target->entry.started_at += by_ms;
	target->entry.first_seen_at += by_ms;
}

bool target_set_ended(struct target *target, enum exit_kind kind, int32_t status)
{
	struct target_readings last;
	readings_describe(target->readings, &last);
	int64_t now = clock_wall_ms();

	LOCK_SCOPE(&target->mutex);
	if (!is_running_locked(target))
		return false;
	target->entry.exit_kind = kind;
	target->entry.exit_status = status;
	target->entry.ended_at = last.sample.time ? MIN(now, last.sample.time + TICK_MS) : now;
	return true;
}

static void mark_deleted(struct target *target)
{
	LOCK_SCOPE(&target->mutex);
	target->deleted = true;
}

void target_set_deleted(struct target *target)
{
	LOCK_SCOPE(&target->save_mutex);
	mark_deleted(target);
}

void target_add_cost(struct target *target, const struct target_cost *cost)
{
	LOCK_SCOPE(&target->mutex);
	target->cost.snapshots += cost->snapshots;
	target->cost.snapshots_failed += cost->snapshots_failed;
	target->cost.forced_gcs += cost->forced_gcs;
	target->cost.capture_pause_ms += cost->capture_pause_ms;
}

struct error *target_save(struct target *target)
{
	LOCK_SCOPE(&target->save_mutex);
	struct target_entry entry = target_entry(target);
	return target->deleted ? NULL : store_target_put(watch_store(target->watch), &entry);
}

void target_save_or_log(struct target *target)
{
	log_failure(target_save(target), "saving %s", target_title(target).text);
}
