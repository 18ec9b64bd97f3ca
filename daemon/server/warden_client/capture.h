/*
 * Taking one snapshot of a process, as the warden's client sees it.
 *
 * A capture that cannot have the heap still succeeds: its snapshot holds the regions, and its `heap` part
 * says why, and how to try again. So it is with a process that is not .NET, one that a debugger holds, and
 * a pause that does not fit the budget.
 */
#pragma once

#include "protocol/capture.h"
#include "protocol/dump.h"
#include "warden_client/client.h"

struct capture_progress {
	const char *phase; /* regions, preparing, pausing, walking, marking or writing */
	double fraction;   /* of the whole capture, from 0 to 1 */
};

struct capture_options {
	struct process_id target;
	/*
	 * An empty regular file, open for writing. It stays the caller's, who syncs it, or discards it on
	 * failure.
	 */
	int output_fd;
	uint64_t values_bytes; /* unless this is 0, the values go to the file below: see store/values.h */
	int values_fd;
	enum capture_method
		method;	       /* CAPTURE_AUTO picks the first that is safe and fits; no other falls back */
	uint32_t max_pause_ms; /* 0 means the default */
	bool observe_only;     /* stop nothing, and so read no heap */
	bool wait_out_background_gc; /* stop the target only while no GC of any kind runs */
	bool may_force_gc;	     /* somebody asked for this snapshot, so `auto` may fall to `events` */
	const char *rest_reason;     /* if not NULL, the heap is left unread, and this says why */

	/* Optional, and called on the calling thread. Returning false gives up on the capture. */
	bool (*on_progress)(void *context, const struct capture_progress *progress);
	void *context;
	const int *cancel_fd; /* optional: the capture is given up when this becomes readable */
};

/* Filled in on failure too. What else is known of a capture is in the snapshot's capture section. */
struct capture_result {
	bool target_died;    /* it ended while the capture was under way */
	bool charged_target; /* an image or an event buffer counted against its limit */
	uint64_t paused_ns;  /* all stops together */
	enum attempt_outcome outcome;
};

/* Blocks until the snapshot has been written. The caller runs one capture at a time. */
struct error *capture_take(struct warden *warden, const struct capture_options *options,
			   struct capture_result *ret);

/* Has a confined helper make a snapshot of a dump. Of `options`, only the files and the callbacks count. */
struct error *capture_read_dump(struct warden *warden, const struct capture_options *options,
				const struct dump_order *order, int input_fd, int spool_fd);
