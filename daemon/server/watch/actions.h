/*
 * What can be done to a running target, given by its id. Each function refuses at once what it can tell is
 * wrong, and otherwise gives a job. `caller` says who asked, for the log, and may be NULL.
 */
#pragma once

#include "store/catalogue.h"
#include "watch/job.h"

struct trigger;

#define SNAPSHOT_MAX_PAUSE_MS 60000

/* Strings are copied. Zero values take the target's settings. */
struct snapshot_request {
	const char *name;
	const char *method;
	uint64_t max_pause_ms;
	bool force_gc; /* collect first */
	bool values;   /* keep them too: see store/values.h */
	const char *caller;
	enum snapshot_cause cause;
	const struct trigger *trigger; /* that is its cause, or NULL */
};

/* The job's result is the snapshot's id. watch/capture_queue.h says when its turn comes. */
struct error *watch_take_snapshot(struct watch *watch, const char *id, const struct snapshot_request *request,
				  struct job **ret);

struct gc_outcome {
	uint64_t before_bytes, after_bytes; /* the managed heap; UNKNOWN if the runtime did not say */
	uint64_t collections;
	double pause_ms;
};

/*
 * Force GC. It waits for a capture of this target to end. While one is unfinished, another call gives the
 * same job. Once that has succeeded, job_context() is a `const struct gc_outcome *`.
 */
struct error *watch_force_gc(struct watch *watch, const char *id, const char *caller, struct job **ret);

enum recording_state { RECORDING_OFF, RECORDING_STARTING, RECORDING_RUNNING, RECORDING_FAILED };

/* "off", "starting", "running" or "failed". */
const char *recording_state_name(enum recording_state state);

struct recording_status {
	const char *name;
	const char *cost; /* a sentence on what it costs the target */
	enum recording_state state;
	int64_t started_at;
	int64_t ends_at;       /* 0 if it runs until it is stopped */
	uint64_t remaining_ms; /* UNKNOWN likewise */
	uint64_t default_duration_ms;
	char reason[SENTENCE_SIZE]; /* why it failed, or why it ended without a closing snapshot */
};

#define RECORDING_MAX_DURATION_MS (UINT64_C(24) * 3600 * 1000)

/* Works for an ended target too. A `name` that no recorder has is not found. */
struct error *watch_recording_status(struct watch *watch, const char *id, const char *name,
				     struct recording_status *ret);
/*
 * The job finishes once the recording runs. A duration of 0 is the recorder's default. For one that already
 * runs, this only makes sure that it lasts that long.
 */
struct error *watch_recording_start(struct watch *watch, const char *id, const char *name,
				    uint64_t duration_ms, struct job **ret);
/* Takes a closing snapshot first, as running out of time does. Stopping one that is off succeeds. */
struct error *watch_recording_stop(struct watch *watch, const char *id, const char *name, const char *caller,
				   struct job **ret);

#define LEAK_HUNT_DEFAULT_DURATION_MS (UINT64_C(15) * 60 * 1000)

/* Starts `identity` and `allocations`, then takes the baseline, whose id is the job's result. */
struct error *watch_leak_hunt(struct watch *watch, const char *id, uint64_t duration_ms, const char *caller,
			      struct job **ret);
