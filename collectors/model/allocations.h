/*
 * What the `allocations` recording has seen from its start until a snapshot. Within one recording, a site
 * keeps its index from snapshot to snapshot, so two snapshots subtract site by site. Other indexes do not
 * last.
 */
#pragma once

#include "model/section.h"

#define ALLOCATION_NONE UINT32_MAX

struct allocation_module {
	const char *name;
	const char *path;	 /* as the target sees it; NULL if it has no file */
	bool my_code;		 /* the application's own, and not the framework's or a library's */
	const char *pdb_problem; /* why its PDB was refused; NULL if it was not, or if there is none */
};

/* A method as its author wrote it: all of its compiled versions, and its state machine if it has one. */
struct allocation_function {
	uint32_t module;
	const char *name;	 /* "Shop.Cart.Add(Shop.Item, int)" */
	const char *source_file; /* NULL if unknown */
	uint32_t line;		 /* where it starts; 0 if unknown */
};

/* A return address. Code that could not be named belongs to a function "[unknown]". */
struct allocation_frame {
	uint64_t address; /* 0 for the one frame of an allocation that had no managed stack */
	uint32_t function;
	const char *source_file; /* NULL if unknown */
	uint32_t line;		 /* 0 if unknown */
};

/* Stacks form a tree: each is an innermost frame on top of its caller's stack. */
struct allocation_stack {
	uint32_t frame;
	uint32_t caller; /* a lower index, or ALLOCATION_NONE */
};

/* In sampled mode the first two are estimates. */
struct allocation_amount {
	double count;
	uint64_t bytes;
	uint64_t samples;
};

/* All that one stack allocated of one type. */
struct allocation_site {
	uint32_t stack;
	uint32_t type; /* in `type_names` */
	struct allocation_amount amount;
};

/* A recorded object that is live in the snapshot. */
struct allocation_object {
	uint32_t object;    /* its index in the graph */
	uint32_t heap_type; /* its index in the types section */
	uint32_t site;
	uint64_t bytes;
	uint64_t weight_bytes; /* how many bytes of such objects it stands for; `bytes` in exact mode */
};

struct allocations {
	uint64_t recording; /* random; differs for each start of the recording */
	int64_t started_at_ms;
	bool exact;	       /* every allocation since start-up; otherwise samples */
	bool boxes_unreported; /* exact, but for the boxes that this runtime makes without an event */

	uint64_t lost_events;
	uint64_t stackless_samples;  /* counted without their stack, once the limit of stacks was reached */
	uint64_t unfollowed_objects; /* not followed through GCs: past the limit, or dropped after a loss */
	const char *objects_failure; /* why it is not known which objects are still alive, else NULL */

	struct allocation_module *modules;
	size_t module_count;
	struct allocation_function *functions;
	size_t function_count;
	struct allocation_frame *frames;
	size_t frame_count;
	struct allocation_stack *stacks;
	size_t stack_count;
	const char **type_names; /* as in C# */
	size_t type_count;
	struct allocation_site *sites;
	size_t site_count;
	struct allocation_object *objects; /* in order of `object` */
	size_t object_count;
};

extern const struct section_type allocations_section;

static inline void allocation_amount_add(struct allocation_amount *sum, struct allocation_amount amount)
{
	sum->count += amount.count;
	sum->bytes += amount.bytes;
	sum->samples += amount.samples;
}

/* What a recorded object stands for. */
struct allocation_amount allocation_object_amount(const struct allocation_object *object);

/* The record of the graph's object with this index, or NULL if it has no stack. */
const struct allocation_object *allocations_find_object(const struct allocations *allocations,
							uint64_t object);

/* The frame to name for a stack: the innermost that is the application's own, else the innermost. */
const struct allocation_frame *allocations_own_frame(const struct allocations *allocations, uint32_t stack);
