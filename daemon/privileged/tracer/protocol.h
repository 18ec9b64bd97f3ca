/* The messages that the tracer takes, and its answers, each of which has its request's kind. */
#pragma once

#include "base/message.h"
#include "heap/heap_reader.h"
#include "heap/thread_state.h"
#include "tracer/tracer.h"

enum tracer_message {
	/* From the supervisor, and not answered. */
	TRACER_ORDERS, /* tracer_orders */
	TRACER_RENEW,
	/* From the walker. */
	TRACER_PREPARE,	   /* gives the memfd of a copy */
	TRACER_ROUND,	   /* gives tracer_round */
	TRACER_STOP,	   /* gives tracer_stop */
	TRACER_THREADS,	   /* gives tracer_threads */
	TRACER_RESUME,	   /* gives tracer_pause */
	TRACER_FORK,	   /* gives tracer_pause, and the image's memory and maps */
	TRACER_COPY,	   /* takes tracer_ranges; gives tracer_pause */
	TRACER_LAST_ROUND, /* gives tracer_pause */
	TRACER_CONTENTS,   /* of the copy, after that; gives tracer_contents */
	TRACER_RELEASE,	   /* takes tracer_ranges; no answer */
	TRACER_CONFIRM,	   /* answered only if the image or the copy is still whole */
};

#define TRACER_MESSAGE_LIMIT (64 * MIB)

struct tracer_stop {
	uint64_t at_ns;
	bool server_gc_awake;
};

struct tracer_pause {
	uint64_t duration_ns;
};

struct tracer_round {
	uint64_t copied_bytes;
};

struct tracer_contents {
	const struct memory_extent *extents;
	size_t extent_count;
	const struct heap_range *mappings; /* the readable ones */
	size_t mapping_count;
};

struct tracer_threads {
	const uint8_t *bytes; /* an array of struct thread_state: both ends are the same program */
	size_t size;
};

struct tracer_ranges {
	const struct heap_range *items;
	size_t count;
};

extern const struct record_type tracer_orders_record, tracer_stop_record, tracer_pause_record,
	tracer_threads_record, tracer_ranges_record, tracer_round_record, tracer_contents_record;
