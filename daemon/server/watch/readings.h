/*
 * The latest figures of one target, put together from its samples, its GCs and its snapshots. Thread-safe.
 */
#pragma once

#include "watch/gc_window.h"
#include "watch/targets.h"

struct readings;
struct snapshot;

struct error *readings_create(struct readings **ret);
void readings_destroy(struct readings *readings);

/* Begins to follow the target's GCs, unless it already does or has stopped for good. Returns at once. */
struct error *readings_follow_gcs(struct readings *readings, struct warden *warden, struct process_id target);
/* Ends the event session for good, which waits on the target. */
void readings_stop(struct readings *readings);

/* What a sample adds to the timeline. */
struct timeline_point {
	struct timeline_sample sample;
	struct timeline_gc gcs; /* since the last sample; there may be none */
	uint64_t number;	/* from 1 */
};

void readings_add_sample(struct readings *readings, const struct process_sample *process, bool in_container,
			 struct timeline_point *ret);
/* Learns what only a snapshot tells, such as the GC's hard limit. */
void readings_add_snapshot(struct readings *readings, struct snapshot *snapshot);
/* Moves their times, to follow a clock that was set. */
void readings_shift(struct readings *readings, int64_t by_ms);

/* False while its GCs are not being followed. */
bool readings_sum_gcs(struct readings *readings, struct gc_tally *ret);

void readings_describe(struct readings *readings, struct target_readings *ret);
/* Those of a target that is not running. */
void readings_describe_unknown(struct target_readings *ret);
