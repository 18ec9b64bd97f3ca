/*
 * The table of requests, and their handlers. A new request needs its messages in protocol/, a handler in
 * warden/requests/, a row in warden/requests.c, and a function that calls it in server/warden_client/.
 */
#pragma once

#include "protocol/requests.h"
#include "warden/handler.h"

extern const struct warden_handler warden_handlers[];

warden_handle handle_list, handle_describe, handle_sample, handle_process_end, handle_headroom,
	handle_page_map;
warden_handle handle_open_file, handle_open_secret, handle_notify;
warden_handle handle_capture, handle_read_dump;
warden_handle handle_start_session, handle_stop_session, handle_forget_session, handle_resume_runtime,
	handle_start_tracker, handle_stop_tracker;
warden_handle handle_run_start, handle_run_signal, handle_run_status, handle_run_stop;
