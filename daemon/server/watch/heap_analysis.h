/*
 * The analyses of a stored snapshot's graph, through the store's cache. Each is computed when first
 * asked for, and stays valid until the snapshot is closed. Any of them is ERROR_BUSY when it would
 * not fit in the memory that is free, since heapwatch may share a limit with its target.
 */
#pragma once

#include "analysis/async_calls.h"
#include "analysis/paths.h"
#include "analysis/retention.h"
#include "store/snapshot.h"

struct warden;

/*
 * Names who tells how much memory is free, for this whole process. Call it before any analysis; NULL for
 * nobody.
 */
void heap_analysis_use_warden(struct warden *warden);

/* A graph, and the types that it was checked against. */
struct typed_graph {
	const struct graph *graph;
	const struct types *types;
};

struct error *heap_analysis_graph(struct snapshot *snapshot, struct typed_graph *ret);
struct error *heap_analysis_dominators(struct snapshot *snapshot, const struct dominators **ret);
struct error *heap_analysis_paths(struct snapshot *snapshot, const struct paths **ret);

/*
 * Once computed it is stored with the snapshot, and needs no graph. Without `wait`, gives NULL rather
 * than compute it. It has a figure for each of the snapshot's types.
 */
struct error *heap_analysis_retention(struct snapshot *snapshot, bool wait, const struct retention **ret);

/* The graph with its types, paths and counts. */
struct error *heap_analysis_view(struct snapshot *snapshot, struct heap_view *ret);

/* ERROR_CONFLICT, with the reason, for a snapshot that cannot tell. */
struct error *heap_analysis_async(struct snapshot *snapshot, const struct async_groups **ret);
