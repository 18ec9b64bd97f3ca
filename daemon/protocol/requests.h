/* The arguments and results of the warden's requests. Those of a capture are in protocol/capture.h. */
#pragma once

#include "protocol/warden.h"

/* The zero value lists every .NET process. heapwatch's own processes and capture images are never listed. */
struct process_query {
	bool from_run_only;	  /* look only at the program of `heapwatch run` and its descendants */
	bool with_capabilities;	  /* costs a few milliseconds a process */
	bool with_denied;	  /* also those that we have no right to inspect */
	uint64_t min_age_ms;	  /* leave out younger ones */
	struct process_id *known; /* leave out these, to keep a periodic scan cheap */
	size_t known_count;
};

/* More would hold up the warden's loop. */
enum { WARDEN_MAX_SAMPLES = 32 };

struct sample_list {
	struct process_sample *items;
	size_t count;
};

struct request_number {
	uint64_t value;
};

struct request_path {
	const char *path;
};

struct session_order {
	uint32_t kind; /* enum session_kind */
	uint32_t buffer_mb;
};

struct session_ticket {
	uint64_t id;
	int64_t clock_offset_ns;
};

struct page_map_order {
	uint32_t *pids; /* none: every process that may be read */
	size_t pid_count;
};

struct notice_order {
	uint32_t webhook; /* its place among the warden's */
	const char *json;
};

struct page_map_progress {
	double share;
};

extern const struct warden_request list_request, describe_request, sample_request, process_end_request,
	headroom_request, open_file_request, open_secret_request, page_map_request;
extern const struct warden_request start_session_request, stop_session_request, forget_session_request,
	resume_runtime_request;
extern const struct warden_request start_tracker_request, stop_tracker_request;
extern const struct warden_request run_start_request, run_signal_request, run_status_request,
	run_stop_request;
/* Gives the HTTP status, as a request_number. */
extern const struct warden_request notify_request;
