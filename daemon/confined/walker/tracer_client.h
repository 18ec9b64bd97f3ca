/*
 * The walker's side of a tracer. After any error the tracer has let the target go, and serves no more. */
#pragma once

#include "base/arena.h"
#include "heap/heap_reader.h"
#include "heap/thread_state.h"
#include "protocol/capture.h"
#include "tracer/protocol.h"

/* Every stop that a capture made, over all of its tracers. */
struct pause_tally {
	uint64_t longest_ns, total_ns;
	uint32_t count;
};

void pause_tally_add(struct pause_tally *tally, uint64_t duration_ns);

struct tracer_client {
	int socket; /* closing it drops the image */
	uint64_t budget_ns;
	struct pause_tally *tally;
	uint64_t asked_to_stop_ns; /* 0 while the target runs */
	bool has_image;
	enum attempt_outcome
		outcome; /* what its error means for the attempt; ATTEMPT_DONE while there is none */
};

/* The target runs meanwhile. `*ret_copy` is the memfd that a copy will fill, or -1. */
struct error *tracer_prepare(struct tracer_client *tracer, int *ret_copy);

/* `*ret_at_ns` is an instant at which every thread stood still. */
struct error *tracer_stop(struct tracer_client *tracer, uint64_t *ret_at_ns, bool *ret_server_gc_awake);

/* Under `precopy`, while the target runs. Gives the bytes that the round copied. */
struct error *tracer_round(struct tracer_client *tracer, uint64_t *ret_bytes);
/* Each of these four ends the pause. */
struct error *tracer_resume(struct tracer_client *tracer);
struct error *tracer_fork(struct tracer_client *tracer, int *ret_memory, int *ret_maps);
struct error *tracer_copy(struct tracer_client *tracer, const struct heap_range *ranges, size_t count);

struct error *tracer_last_round(struct tracer_client *tracer);
/* After the last round. The tracer then only guards the copy. */
struct error *tracer_contents(struct tracer_client *tracer, struct arena *arena, struct tracer_contents *ret);
/* As they were at the last stop. Ask during it, while the image lives, or before the contents. */
struct error *tracer_threads(struct tracer_client *tracer, struct arena *arena,
			     const struct thread_state **ret, size_t *ret_count);

/* Has the image let go of pages. It does not wait, and a failure shows in tracer_confirm(). */
void tracer_release(const struct tracer_client *tracer, const struct heap_range *ranges, size_t count);
/* A dying image or a dropped copy reads as nothing, with no error, so what was read counts only if this
 * succeeds afterwards. */
struct error *tracer_confirm(struct tracer_client *tracer);
/* Gives the reason if the tracer has let go of its own accord. Never blocks. */
struct error *tracer_check_holding(struct tracer_client *tracer);

/* Ends a pause, or drops the image, without waiting. */
void tracer_close(struct tracer_client *tracer);
