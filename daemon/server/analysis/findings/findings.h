/* Diagnoses a snapshot from its own sections and those of its target's earlier snapshots. */
#pragma once

#include "analysis/dominators.h"
#include "analysis/paths.h"
#include "model/allocations.h"
#include "model/assemblies.h"
#include "model/capture.h"
#include "model/counts.h"
#include "model/findings.h"
#include "model/gc_activity.h"
#include "model/managed_threads.h"
#include "model/memory.h"
#include "model/resources.h"
#include "model/unmanaged.h"

enum {
	FINDINGS_MIN_SNAPSHOTS = 3,    /* to speak of growth */
	FINDINGS_RECENT_SNAPSHOTS = 4, /* growth must show in these */
	FINDINGS_MAX_SNAPSHOTS = 9,    /* the recent ones, and older ones spread over the history */
	FINDINGS_LIMIT_WINDOW_MS = 15 * 60 * 1000,
};

/* How the note begins that stored findings have if the analysis failed. */
#define FINDINGS_FAILURE_NOTE "The objects were not examined: "

/* The small sections of one snapshot. Any may be NULL. */
struct examined {
	int64_t taken_at_ms;
	const struct capture *capture;
	const struct memory *memory;
	const struct resources *resources;
	const struct heap *heap;
	const struct types *types;
	const struct holdings *holdings;
	const struct unmanaged *unmanaged;
};

struct limit_use {
	int64_t time_ms;
	uint64_t used_bytes, limit_bytes;
	bool gc_limit; /* the GC's hard limit is nearer than the container's */
};

struct findings_input {
	struct examined snapshots[FINDINGS_MAX_SNAPSHOTS]; /* oldest first; the last is the one to diagnose */
	size_t snapshot_count;
	bool is_comparison; /* of two snapshots: any gain is then a growth */
	/* More of the last one. Any may be NULL, and the first three only together. */
	const struct graph *graph;
	const struct dominators *dominators;
	const struct paths *paths;
	const char *graph_failure; /* why those are missing from a snapshot that has a heap */
	const struct counts *counts;
	const struct managed_threads *threads;
	const struct gc_activity *gc_activity;
	const struct assemblies *assemblies;
	const struct allocations *allocations;
	const struct unmanaged_symbols *unmanaged_symbols;
	/* Those of the snapshot just before it, with that one's number and time; or NULL. */
	const struct findings *last_findings;
	uint64_t last_number;
	int64_t last_taken_at_ms;
	/* Samples from the window before it, oldest first. */
	const struct limit_use *limit_uses;
	size_t limit_use_count;
};

/* Results belong to the arena. */
struct error *findings_examine(const struct findings_input *input, struct arena *arena, struct findings *ret);
struct error *holdings_compute(const struct graph *graph, const struct types *types,
			       const struct paths *paths, struct arena *arena, struct holdings *ret);

/* `events` has no field names, nor has a .gcdump, which is made from them. So their paths are not those of
 * the other methods. */
static inline bool examined_by_events(const struct examined *snapshot)
{
	return snapshot->capture &&
	       (snapshot->capture->method == CAPTURE_EVENTS || snapshot->capture->method == CAPTURE_GCDUMP);
}
