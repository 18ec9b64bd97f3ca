/* The walker's way to the heap: which source, how often to try, and what to say when there is none. */
#pragma once

#include "heap/events/heap_dump.h"
#include "protocol/capture.h"
#include "regions/source.h"
#include "walker/tracer_client.h"

struct heap_pass {
	const struct walker_orders *orders;
	const struct regions_source *source; /* NULL if the target's memory cannot be read */
	int supervisor, live_maps_fd, values_fd;
	struct arena *arena;

	/* The outcome. The reader may be there without a heap, to tell which memory is the runtime's. */
	struct heap_reader *reader;
	struct heap_dump *dump; /* holds the heap instead, under `events` */
	struct capture_part part;
	enum attempt_outcome outcome; /* ATTEMPT_DONE only if there is a heap to write */
	struct capture_plan plan;     /* of the last attempt */
	uint64_t frozen_at_ns;
	bool charged_target;
	struct pause_tally pauses;

	struct heap_source memory;
	struct heap_needs needs;
	double avoid_gcs_until_ms; /* background GCs too */
	struct heap_reader_host host;
	struct heap_dump_host dump_host;
	struct tracer_client tracer;
};

/* A heap that cannot be had is no failure: `part` then says why. */
struct error *heap_pass_run(struct heap_pass *pass);
/* Adds the heap's sections, if there is a heap. */
struct error *heap_pass_write(struct heap_pass *pass, struct snapshot_writer *writer);
void heap_pass_deinit(struct heap_pass *pass);

/* Has the reader read this /proc/PID/mem afresh. */
struct error *heap_pass_attach(struct heap_pass *pass, int memory_fd);

struct error *heap_pass_ask_for_fd(const struct heap_pass *pass, enum walker_message kind,
				   const struct record_type *type, const void *argument, int *ret);

/* Tells the supervisor how far a phase has come, from 0 to 1. */
void heap_pass_report(const struct heap_pass *pass, enum capture_phase phase, double fraction);
