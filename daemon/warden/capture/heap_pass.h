/* The walker's way to the heap: which method, how often to try, and what to say when there is none. */
#pragma once

#include "heap/freeze/tracer_client.h"
#include "regions/source.h"
#include "warden/capture/protocol.h"

struct heap_pass {
	const struct walker_orders *orders;
	const struct regions_source *source;
	int supervisor, live_maps_fd;
	struct arena *arena;

	/* The outcome. The reader may be there without a heap, to tell which memory is the runtime's. */
	struct heap_reader *reader;
	struct capture_part part;
	enum capture_method method; /* CAPTURE_NONE unless there is a heap to write */
	const char *method_reason;
	uint64_t frozen_at_ns, estimated_pause_ns;
	struct pause_tally pauses;

	struct heap_reader_host host;
	struct tracer_client tracer;
};

/* A heap that cannot be had is no failure: `part` then says why. */
struct error *heap_pass_run(struct heap_pass *pass);
void heap_pass_deinit(struct heap_pass *pass);

/* Tells the supervisor how far a phase has come, from 0 to 1. */
void heap_pass_report(const struct heap_pass *pass, enum capture_phase phase, double fraction);
