/* Assembles a record of each GC from the events of a session that has the GC keyword. */
#pragma once

#include "diagnostics/nettrace.h"
#include "model/gc.h"

struct gc_under_way {
	bool started, ended, sized;
	uint64_t trigger_thread;
	struct gc_record record;
};

/* Zero it, and set the first two fields. */
struct gc_telemetry {
	/* `trigger_thread` asked for the GC, or ran out of room; it is 0 if that was not seen. */
	void (*on_gc)(void *context, const struct gc_record *gc, uint64_t trigger_thread);
	void *context;

	struct gc_under_way blocking, background;
	struct gc_under_way *latest_ended;
	uint64_t trigger_thread;

	/* These do not name their GC. They come before its end, but after it for a background server GC. */
	struct {
		uint32_t heaps, expected_heaps;
		uint64_t before_bytes, after_bytes;
		uint64_t free_bytes[GC_GENERATIONS];
		uint64_t committed_bytes;
	} sizes;

	/* Suspensions for other reasons can overlap a GC's, and another thread may end it than began it. */
	struct {
		enum { PAUSE_NONE, PAUSE_REQUESTED, PAUSE_SUSPENDED, PAUSE_RESTARTING } state;
		uint64_t thread;
		uint64_t start_ns;
	} pause;
};

/* Takes every event in time order, and ignores those that it has no use for or that are too short. */
void gc_telemetry_event(struct gc_telemetry *telemetry, const struct nettrace_event *event);

/* Forgets the GCs under way, as one must after a lost event. */
void gc_telemetry_reset(struct gc_telemetry *telemetry);

/* What one heap reports as a GC ends, in bytes, laid out as in EVENT_GC_PER_HEAP_HISTORY. */
struct gc_heap_history {
	struct gc_generation_history {
		uint64_t before, listed_free_before, other_free_before;
		uint64_t after, listed_free_after, other_free_after;
		uint64_t incoming, pinned_survivors, unpinned_survivors, budget;
	} generations[GC_GENERATIONS];
};

/* False if the event has a form that is not known. */
bool gc_heap_history_read(const struct nettrace_event *event, struct gc_heap_history *ret);
