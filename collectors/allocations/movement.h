/*
 * Follows ranges of addresses through garbage collections, from the runtime's reports of what survived and
 * what moved. A range carries a label: the byte at `address + n` is labelled `label + n`, wherever it goes,
 * until a GC frees it. A follower belongs to one thread at a time.
 */
#pragma once

#include "diagnostics/nettrace.h"
#include "model/identity.h"

struct movement;

/* Following more than `max_ranges` separate ranges, at 24 bytes each, is an error. */
struct error *movement_create(size_t max_ranges, struct movement **ret);
void movement_destroy(struct movement *movement);

/*
 * Takes every event of a session with the movement keyword, in time order, and ignores those it has no use
 * for. It fails if a GC is missing or malformed, after which the ranges mean nothing until movement_reset().
 */
struct error *movement_event(struct movement *movement, const struct nettrace_event *event);

/* Forgets every range and every GC under way, as one must after a lost event. */
void movement_reset(struct movement *movement);

/* Follows a range from now on, in place of whatever was followed there. Cheapest in order of address. */
struct error *movement_follow(struct movement *movement, struct labelled_range range);

size_t movement_count(const struct movement *movement);

/* Where everything is now, in order of address. free() the array. */
struct error *movement_ranges(const struct movement *movement, struct labelled_range **ret, size_t *count);

/*
 * Marks the moment of a snapshot, and sets its `number`, `ranges` and `doubts`; free() both arrays. Doubts
 * are kept only from the first mark on, and need labels that are distinct and below RANGE_MAP_END.
 */
struct error *movement_mark(struct movement *movement, struct identity *identity);
