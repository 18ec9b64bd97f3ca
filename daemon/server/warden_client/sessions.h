/*
 * EventPipe sessions through the warden, which writes every command itself. The stream that it hands on
 * cannot be written to. A runtime cannot exit while its stream is full, so the warden shuts one that
 * nobody has read from for ten seconds.
 */
#pragma once

#include "diagnostics/session.h"
#include "warden_client/client.h"

struct warden_session {
	int fd; /* the caller's to close */
	uint64_t id;
	int64_t clock_offset_ns; /* for nettrace_create() */
};

/*
 * As session_start(). Kinds that stop the target are refused under --observe-only. SESSION_EXACT also resumes
 * the runtime. `cancel_fd` is as in struct warden_call.
 */
struct error *warden_start_session(struct warden *warden, struct process_id target, enum session_kind kind,
				   uint32_t buffer_mb, const int *cancel_fd, struct warden_session *ret);

/* As session_stop(). Keep reading the stream until it ends. */
struct error *warden_stop_session(struct warden *warden, struct process_id target, uint64_t id);

/* Lets a runtime that waits at start-up, under `heapwatch run --exact-allocations`, go on. */
struct error *warden_resume_runtime(struct warden *warden, struct process_id target);

/*
 * While any session lasts, a runtime keeps the settings of one that has ended. So after dotnet-gcdump it
 * would name no class in the next dump. This makes it forget them. `thread` is the one that asked for a GC:
 * ERROR_NOT_FOUND if that was no tool's doing, and ERROR_BUSY while a second session is open.
 */
struct error *warden_forget_session(struct warden *warden, struct process_id target, uint64_t thread,
				    const int *cancel_fd);
