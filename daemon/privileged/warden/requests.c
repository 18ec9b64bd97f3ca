/* Everything that the server can ask of root. */
#include "warden/requests.h"

#include "protocol/capture.h"
#include "protocol/dump.h"

const struct warden_handler warden_handlers[] = {
	/* Processes, from the kernel's text in /proc and /sys. */
	{ &list_request, handle_list, NO_TARGET },
	{ &describe_request, handle_describe, OPENS_TARGET },
	{ &sample_request, handle_sample, NO_TARGET },
	{ &process_end_request, handle_process_end, NO_TARGET },
	{ &headroom_request, handle_headroom, OPENS_TARGET },
	{ &page_map_request, handle_page_map, NO_TARGET },

	/* Files: code that the target has mapped, and heapwatch's own tokens and TLS files. */
	{ &open_file_request, handle_open_file, OPENS_TARGET },
	{ &open_secret_request, handle_open_secret, NO_TARGET },

	/* A post to one of the configured webhooks. */
	{ &notify_request, handle_notify, NO_TARGET },

	/* A snapshot. */
	{ &capture_request, handle_capture, OPENS_TARGET },
	{ &read_dump_request, handle_read_dump, NO_TARGET },

	/* Commands on the runtime's diagnostics socket. */
	{ &start_session_request, handle_start_session, OPENS_TARGET },
	{ &stop_session_request, handle_stop_session, OPENS_TARGET },
	{ &forget_session_request, handle_forget_session, OPENS_TARGET },
	{ &resume_runtime_request, handle_resume_runtime, OPENS_TARGET },
	{ &start_tracker_request, handle_start_tracker, OPENS_TARGET },
	{ &stop_tracker_request, handle_stop_tracker, OPENS_TARGET },

	/* The program of `heapwatch run`. */
	{ &run_start_request, handle_run_start, NO_TARGET },
	{ &run_signal_request, handle_run_signal, NO_TARGET },
	{ &run_status_request, handle_run_status, NO_TARGET },
	{ &run_stop_request, handle_run_stop, NO_TARGET },

	{ 0 },
};
