/* Choosing a method: of those that are safe and fit in memory and the pause budget, the cheapest for the
 * target. */
#pragma once

#include "base/arena.h"
#include "model/capture.h"
#include "tracer/guard.h"
#include "warden/capture/room.h"

#define PLAN_MAX_FIGURE (UINT64_C(1) << 48)

/* What the walker has learned from the running target. */
struct heap_needs {
	uint64_t heap_bytes, committed_bytes;
	uint64_t young_bytes; /* of the heap, those in gen 0 and gen 1 */
	uint64_t layout_ns;   /* what reading the layout adds to the pause of a copy */
	/* Why it has found that it cannot use each of these, or NULL. */
	const char *precopy_refusal, *fork_refusal;
	const char
		*stop_refusal; /* why no method that stops it can work, or NULL; the figures may then be 0 */
};

struct plan_facts {
	enum capture_method wanted;
	uint64_t budget_ns;
	struct heap_needs needs;
	struct room room;
	bool may_force_gc, keeps_values;
	const char *refusals[CAPTURE_METHOD_COUNT]; /* the probe's */
	struct cpu_quota target_quota, own_quota;
	uint64_t threads, processors; /* the target's */
	uint64_t page_table_bytes;
	uint64_t private_bytes;	 /* anonymous memory, swapped or not, and page tables: what an image can
				    duplicate */
	uint64_t loader_bytes;	 /* see tracer/loader_heaps.h */
	uint64_t writable_bytes; /* private writable mappings, which a clone commits again */
};

struct capture_plan {
	uint32_t method;	     /* enum capture_method; CAPTURE_NONE if none fits */
	uint64_t estimated_pause_ns; /* with none, of the quickest that only the budget rules out; or UNKNOWN
				      */
	uint64_t buffer_bytes;	     /* the room for a copy, or for the events inside the target */
	const char *reason;	     /* why each method before this one was passed over, or NULL */
	uint64_t walker_bytes;	     /* the most that the walk may take */
	uint64_t young_copy_bytes;   /* see heap/source.h */
	/* Of `precopy`: the most that is worth leaving to the pause, and whether another method may take
	 * over. */
	uint64_t last_round_bytes;
	bool may_give_way;
	bool needs_tracer;

	/* For the tracer alone. */
	uint64_t copied_bytes; /* how much of the buffer is likely to be used */
	struct guard_orders guard;
};

struct error *plan_choose(const struct plan_facts *facts, struct arena *arena, struct capture_plan *ret);

/* The sentence that ends each refusal for a pause, suggesting a budget that would do for this estimate. */
const char *plan_retry_advice(struct arena *arena, uint64_t estimated_pause_ns);
