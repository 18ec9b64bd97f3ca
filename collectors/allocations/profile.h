/*
 * The running totals of an `allocations` recording: which stack allocated how much of which type, and where
 * the recorded objects are now. It only grows, up to the limits below, and belongs to one thread at a time.
 */
#pragma once

#include "allocations/code_map.h"
#include "model/allocations.h"

/* Past any of the first three, allocations are still counted, but without their stack. */
#define PROFILE_MAX_FRAMES 150000
#define PROFILE_MAX_STACKS 750000
#define PROFILE_MAX_SITES 350000
#define PROFILE_MAX_TYPES 50000 /* further ones are counted together */
/* Objects followed at once, garbage included until a GC has freed it. */
#define PROFILE_MAX_SAMPLED_OBJECTS 1000000
#define PROFILE_MAX_EXACT_OBJECTS 10000000

struct profile_frame {
	uint64_t address;
	uint32_t code;	      /* in the code map, or NO_CODE while nothing is known there */
	bool allocates_array; /* it was on top of the stack for one */
};

struct profile_type {
	uint64_t method_table;
	const char
		*runtime_name;	/* NULL until an event gives it. A nested type's lacks the enclosing types */
	uint32_t module, token; /* known in exact mode, and otherwise 0 */
	uint64_t name_hash;
};

/* Frame 0 and stack 0 stand for no stack, and type 0 for every type past the limit. */
struct profile {
	bool exact;
	struct code_map code;
	VECTOR(struct profile_frame) frames;
	VECTOR(struct allocation_stack) stacks;
	VECTOR(struct profile_type) types;
	VECTOR(struct allocation_site) sites;
	uint64_t lost_events, stackless_samples, unfollowed_objects;

	struct map frames_by_address, stacks_by_key, types_by_method_table, sites_by_key;
	struct intern type_names;
	size_t frames_after_rundown;
	struct movement *movement;
};

struct error *profile_create(bool exact, struct profile **ret);
void profile_destroy(struct profile *profile);

/*
 * Takes the events of SESSION_ALLOCATIONS or SESSION_EXACT, in time order. `lost_events` is the stream's
 * count so far: when it grows, a GC may have been missed, so every followed object is dropped.
 */
struct error *profile_event(struct profile *profile, const struct nettrace_event *event,
			    uint64_t lost_events);
void profile_note_losses(struct profile *profile, uint64_t lost_events);

/*
 * Precompiled methods announce nothing when they first run. This says whether a frame that has come since the
 * last rundown has no name. If so, pass a rundown to code_map_event(), then call profile_name_frames().
 */
bool profile_wants_rundown(const struct profile *profile);
void profile_name_frames(struct profile *profile);

struct followed_object {
	uint64_t address;
	uint32_t site;
	uint64_t weight_bytes;
};

/* Where the recorded objects are now, in order of address. Some may be garbage. */
struct error *profile_objects(const struct profile *profile, struct arena *arena,
			      struct followed_object **ret, size_t *count);
