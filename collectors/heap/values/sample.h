/* Choosing the objects whose values are kept, where they do not all fit. */
#pragma once

#include "model/graph.h"
#include "model/types.h"

enum value_choice { VALUE_LEFT_OUT, VALUE_REFERRED, VALUE_DRAWN };

/* What each kept object costs besides its bytes. */
enum { VALUE_INDEX_BYTES = 16 };

struct value_sample {
	const struct graph *graph;
	const struct types *types;
	const uint32_t *byte_limits; /* by type: the most that is kept of one object */
	uint64_t max_bytes;
	uint8_t *choices; /* by object: enum value_choice */
};

/* Of the bytes after its method table. */
uint32_t value_kept_bytes(const struct value_sample *sample, uint32_t object);

/*
 * Fills `choices`. Small classes are drawn whole, and each large one uniformly, to an equal share of the
 * room. What a drawn object refers to is kept with it, a few references deep. Says whether any live object
 * was not drawn.
 */
struct error *value_sample_choose(const struct value_sample *sample, bool *ret_sampled);
