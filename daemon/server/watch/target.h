/*
 * One process that is being watched, or was until a moment ago: who it is, and what watching has cost it.
 * Its readings, schedule and recordings are modules of their own, which it only carries. Reference-counted.
 */
#pragma once

#include "base/cleanup.h"
#include "watch/targets.h"

struct readings;
struct recordings;
struct schedule;
struct target;

/* `entry` is new, or is the process's from before a restart. */
struct error *target_create(struct watch *watch, const struct target_entry *entry,
			    const struct process_description *process, struct target **ret);
struct target *target_retain(struct target *target);
void target_release(struct target *target);
DEFINE_CLEANUP(struct target *, target_release)
#define _cleanup_target_ _cleanup_(target_releasep)

/* These never change. */
struct watch *target_watch(const struct target *target);
const char *target_id(const struct target *target);
struct process_id target_process(const struct target *target);
bool target_is_from_run(const struct target *target);
struct readings *target_readings(const struct target *target);
struct schedule *target_schedule(const struct target *target);
struct recordings *target_recordings(const struct target *target);

struct target_entry target_entry(struct target *target);
/* Those of its present name. */
const struct target_settings *target_settings(struct target *target);
uint32_t target_replica(struct target *target);
/* False once it has ended or was deleted. */
bool target_is_running(struct target *target);
bool target_is_suspended(struct target *target);
/* Joins a reason and its remedy, which is a clause, a sentence or NULL. */
struct error *target_refusal(const char *reason, const char *remedy);
/* NULL if the capability is available or not listed; else its reason and remedy. */
struct error *target_require(struct target *target, const char *name);
/* All but what the store knows: snapshots, findings and suspension. */
void target_describe(struct target *target, struct target_info *ret);

/* "orders-api (pid 4121)", for the log. */
struct target_title {
	char text[NAME_SIZE + 24];
};
struct target_title target_title(struct target *target);

/* Takes a fresh description of the same program. Returns whether the catalogue's entry is out of date. */
bool target_update(struct target *target, const struct process_description *process);
void target_set_replica(struct target *target, uint32_t replica);
void target_set_requested(struct target *target);
void target_set_previous_run(struct target *target, const char *id);
void target_set_died_in_capture(struct target *target);
/* Only the interval and the method. */
void target_change_schedule(struct target *target, const struct target_change *change);
/* Moves its times, to follow a clock that was set. */
void target_shift(struct target *target, int64_t by_ms);
/* Returns false if it was not running. */
bool target_set_ended(struct target *target, enum exit_kind kind, int32_t status);
/* From now on nothing of it is written to the catalogue. */
void target_set_deleted(struct target *target);
void target_add_cost(struct target *target, const struct target_cost *cost);

/* Writes its entry to the catalogue. */
struct error *target_save(struct target *target);
/* The same, where a failure can only be logged. The entry is saved again before each snapshot. */
void target_save_or_log(struct target *target);
