/*
 * The daemon's core: finds targets, samples them every second, and takes their snapshots.
 * Every function in watch/ may be called from any thread, and none waits on a target unless it says so.
 *
 *	roster, target       the running targets; each carries its readings, schedule and recordings
 *	discovery            a thread that finds processes, and does the upkeep that may wait on one
 *	sampler              a thread that samples every target, and starts the automatic snapshots
 *	job, capture_queue   long work, a thread each, and whose turn it is
 *	examiner             a thread that analyses each new snapshot
 *
 * Each keeps its state to itself under a lock of its own, which is never held across a call to the warden.
 * The API uses this header, targets.h, actions.h, job.h and examiner.h.
 */
#pragma once

#include <sys/types.h>

#include "model/capture.h"
#include "store/store.h"

struct warden;
struct watch;

#define WATCH_MAX_TARGETS 256

/* When to take a snapshot besides the schedule. 0 switches each off. */
struct trigger_settings {
	bool limit;	      /* once at half of the limit, and again near it */
	double limit_share;   /* what counts as near: 0.85 */
	uint64_t size_bytes;  /* resident memory passed this */
	double growth_share;  /* resident memory grew by this since the last snapshot: 0.5 is half */
	uint64_t cooldown_ms; /* the least time between two firings of one trigger for one replica: 1 min */
};

/* What can differ from one target name to another. Start from target_settings_default. */
struct target_settings {
	uint64_t interval_ms;	       /* between scheduled snapshots: 5 min; 0 is off */
	const char *method;	       /* "auto", "fork", "copy" or "events" */
	uint64_t max_pause_ms;	       /* 500 */
	uint64_t trigger_max_pause_ms; /* 3000, for a snapshot near the limit */
	const char *record;	       /* recorders that run for a target's whole life, by commas; or NULL */
	bool observe_only;	       /* never stop the process: no heap capture, Force GC or recording */
	bool allow_values;	       /* the warden decides; this only says so beforehand */
	struct trigger_settings triggers;
};

extern const struct target_settings target_settings_default;

struct named_settings {
	const char *name_glob;
	struct target_settings settings; /* complete, not a difference from the defaults */
};

/* Nothing is copied: all that this points to must outlive the watch. */
struct watch_options {
	struct store *store;
	struct warden *warden;

	/* Selectors. With no pid, name or run, every .NET process that has lived ten seconds is watched. */
	const pid_t *pids;
	size_t pid_count;
	const char *const *names; /* globs */
	size_t name_count;
	const char *const *excludes; /* globs */
	size_t exclude_count;
	bool from_run; /* the program of `heapwatch run` and its descendants, if they are .NET */

	bool finds_nothing;	   /* with no selector, it watches no process at all */
	uint64_t max_values_bytes; /* of one snapshot */
	bool exact_allocations;	   /* `run` records every allocation of its targets, from their start */
	/*
	 * No GCs in the timeline. A runtime's first event session makes objects, which would show as growth.
	 */
	bool without_gc_events;

	struct target_settings defaults;
	const struct named_settings *named; /* the first that matches applies */
	size_t named_count;
};

/* Starts watching. Fails if a setting names no method or recorder, or one of `pids` cannot be watched. */
struct error *watch_create(const struct watch_options *options, struct watch **ret);
/*
 * Refuses new jobs, cancels the others and waits for them, so that every job_when_done() callback has run;
 * then ends the recordings. Sampling and the reading functions go on. Call it before stopping the HTTP
 * server.
 */
void watch_stop(struct watch *watch);
/*
 * For `heapwatch run`, as it ends: records how its targets have ended, and that it stops those which have
 * not.
 */
void watch_end_run(struct watch *watch);
/* Stops the watch if need be. Every job must have been released. */
void watch_destroy(struct watch *watch);

struct store *watch_store(struct watch *watch);
struct warden *watch_warden(struct watch *watch);
const struct watch_options *watch_options(const struct watch *watch);
const struct target_settings *watch_settings_for(const struct watch *watch, const char *name);
/* NULL and "" are CAPTURE_AUTO. */
struct error *watch_parse_method(const char *name, enum capture_method *ret);

/* Its parts, which live as long as it does. */
struct capture_queue *watch_capture_queue(struct watch *watch);
struct discovery *watch_discovery(struct watch *watch);
struct examiner *watch_examiner(struct watch *watch);
struct jobs *watch_jobs(struct watch *watch);
struct roster *watch_roster(struct watch *watch);
struct suspensions *watch_suspensions(struct watch *watch);

/* A count that rises when a snapshot has been examined, and when a target ends. */
uint64_t watch_changes(struct watch *watch);
void watch_note_change(struct watch *watch);

/* NULL, or the cause: the warden is dead, sampling has stalled, or the store cannot write. */
struct error *watch_health(struct watch *watch);

struct watch_counters {
	uint64_t targets; /* running now */
	uint64_t captures_queued;
	int64_t started_at;
};

void watch_counters(struct watch *watch, struct watch_counters *ret);

/* How often targets of one service have ended in one way since the daemon started. */
struct exit_count {
	char name[NAME_SIZE], container_name[NAME_SIZE], pod_namespace[NAME_SIZE];
	uint32_t kind; /* enum exit_kind */
	uint64_t count;
};

/* At most 256 of them. free() the list. */
struct error *watch_exits(struct watch *watch, struct exit_count **ret, size_t *count);
