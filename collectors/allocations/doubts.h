/*
 * A background GC reports its survivors only after its sweep, and meanwhile the application allocates in
 * swept space: in gen 0, the LOH and the POH. A new object where a dead one lay is then reported as if it
 * were that one, and no event tells them apart. This remembers the labels to which that may have happened,
 * and after which snapshot it last did. A zeroed value has none.
 *
 * `followed` is the follower's map. `listing` is the GC's latest list of address ranges, in order of address,
 * each labelled with its generation.
 */
#pragma once

#include "allocations/range_map.h"
#include "diagnostics/gc_telemetry.h"

struct doubts {
	struct range_map by_label;
	uint64_t snapshots; /* so far; nothing is doubted before the first */
	struct {
		bool open;
		struct range_list survivors;	    /* those not known to lie in gen 0, 1 or 2 */
		uint64_t large_bytes, pinned_bytes; /* in the LOH and the POH as the sweep ended */
	} sweep;
};

void doubts_deinit(struct doubts *doubts);

/* Doubts the labels of these ranges, between the latest snapshot and the next. */
struct error *doubts_add(struct doubts *doubts, const struct range_list *ranges);

/* The application runs on while a background GC sweeps. Call it again after each foreground GC. */
struct error *doubts_note_sweep(struct doubts *doubts, const struct range_map *followed,
				const struct range_list *listing);
/* One run of that GC's report. */
struct error *doubts_note_survivors(struct doubts *doubts, const struct range_list *listing, uint64_t address,
				    uint64_t length);
/* One heap's figures, from any GC. */
void doubts_note_heap(struct doubts *doubts, const struct gc_heap_history *heap);

/*
 * Judges the LOH and the POH after the latest sweep, if any. Call it before a full GC, and before a snapshot.
 */
struct error *doubts_close_sweep(struct doubts *doubts, const struct range_map *followed,
				 const struct range_list *listing);

/*
 * Gives the doubted parts of `followed` as `identity.doubts` has them, and forgets the labels that are no
 * longer followed.
 */
struct error *doubts_locate(struct doubts *doubts, const struct range_list *followed, struct range_list *ret);
