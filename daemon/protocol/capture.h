/* The messages of a capture: from the client to the supervisor, and between the supervisor and the walker. */
#pragma once

#include "base/message.h"
#include "model/capture.h"
#include "protocol/warden.h"
#include "warden/capture/plan.h"

#define CAPTURE_DEFAULT_MAX_PAUSE_MS 500
#define CAPTURE_LONGEST_MAX_PAUSE_MS 60000

extern const struct warden_request capture_request;

/* The request's descriptors are the output file and, with `values_bytes`, the file for the values. */
struct capture_argument {
	uint32_t method; /* enum capture_method */
	uint32_t max_pause_ms;
	bool observe_only;
	bool wait_out_background_gc;
	bool may_force_gc;	 /* `auto` may fall to `events` */
	uint64_t values_bytes;	 /* the most to keep; 0 for no values */
	const char *rest_reason; /* if not NULL, nothing is paused, and this says why */
};

enum capture_phase {
	PHASE_REGIONS,
	PHASE_PREPARING,
	PHASE_PAUSING,
	PHASE_WALKING,
	PHASE_MARKING,
	PHASE_WRITING,
	PHASE_COUNT
};

struct capture_news {
	uint32_t phase;	     /* enum capture_phase */
	uint32_t permille;   /* of that phase */
			     /* These are told here, since a failed request has no result. */
	uint64_t paused_ns;  /* all stops so far */
	bool charged_target; /* an image or an event buffer has been charged to its limit */
	bool target_died;
};

/* How one try at the heap ended. The last one's goes back to the schedule. */
enum attempt_outcome {
	ATTEMPT_DONE,
	ATTEMPT_RETRY,	     /* what was read does not fit together, and may at another instant */
	ATTEMPT_DROPPED,     /* the image had to go before it had been read */
	ATTEMPT_NEXT_SOURCE, /* this source cannot work on this target */
	ATTEMPT_OVERRAN,     /* the pause reached its budget */
	ATTEMPT_REFUSED,     /* no source fits, or another try would end alike */
	ATTEMPT_TARGET_GONE,
	ATTEMPT_OUTCOMES
};

struct capture_outcome {
	uint32_t outcome; /* enum attempt_outcome */
};

enum walker_message {
	/* To the walker, with the target's /proc/PID/maps and any file for values. The regions' source
	   follows, if there is one. */
	WALKER_ORDERS, /* walker_orders */
	/* From the walker. An answer has the kind of its request. */
	WALKER_NEWS,	      /* capture_news; no answer */
	WALKER_LAYOUT_READER, /* gives its socket */
	WALKER_PLAN,	      /* takes heap_needs; gives capture_plan, and a tracer's socket if it has one */
	WALKER_DONE,	      /* capture_outcome; no answer */
	/* Only under a plan for `events`. Each gives a descriptor. */
	WALKER_HEAP_DUMP,
	WALKER_RUNDOWN,
	WALKER_ASSEMBLY, /* takes assembly_path */
};

struct assembly_path {
	const char *path;
};

#define WALKER_MESSAGE_LIMIT MIB

struct walker_orders {
	struct capture_argument argument;
	struct process_description process;
	uint64_t started_at_ns;
	uint64_t runtime_base;
	const uint8_t
		*settings; /* the runtime's variables from the target's environment, each ending in NUL */
	size_t settings_size;
	uint64_t host_total_bytes, container_limit_bytes;
	int64_t clock_offset_ns;     /* of the target's time namespace */
	const char *regions_refusal; /* why its memory cannot be read at all, or NULL */
	const char *heap_refusal;    /* why the runtime's layout cannot be read at all, or NULL */
};

extern const struct record_type capture_argument_record, capture_news_record, capture_outcome_record,
	walker_orders_record, assembly_path_record, heap_needs_record, capture_plan_record;
