/* Gives the live objects of a snapshot their identities. */
#pragma once

#include "allocations/movement.h"
#include "model/graph.h"

/*
 * Follows each live object that `movement` does not follow yet, under labels from `*next_label` on. The
 * follower must have seen every event up to the snapshot's moment, and no later one.
 *
 * Free space gets no label, since the runtime hands it out without a word. Nor does garbage: should it come
 * back to life, it is new to the next snapshot. What is followed already stays so, garbage or not.
 */
struct error *label_live_objects(struct movement *movement, const struct graph *graph, uint64_t *next_label);
