/* EventPipe sessions. The warden writes every command itself, and hands on a stream that can only be read. */
#include "base/text.h"
#include "diagnostics/ipc.h"
#include "diagnostics/port.h"
#include "diagnostics/session.h"
#include "process/threads.h"
#include "warden/requests.h"
#include "warden/stream_guard.h"

/* A runtime that has started would accept the session, and report no allocation at all. */
static struct error *check_waits_at_startup(const struct process *target)
{
	_cleanup_free_ char *setting = NULL;
	TRY(process_getenv(target, IPC_SUSPEND_VARIABLE, &setting));
	if (!text_equal(setting, "1"))
		return error_new(ERROR_CONFLICT,
				 "it did not inherit the setting that makes it wait at start-up");
	return NULL;
}

struct error *handle_start_session(struct warden_context *context, const void *argument, void *result)
{
	const struct session_order *order = argument;
	if (context->observe_only && order->kind != SESSION_GC && order->kind != SESSION_NUDGE)
		return error_new(ERROR_CONFLICT, "this would pause the process, which observe-only forbids");
	if (order->kind == SESSION_EXACT)
		TRY(check_waits_at_startup(&context->target));
	struct session session = { .fd = -1 };
	TRY(session_start(&context->target, order->kind, order->buffer_mb, &session));
	_cleanup_close_ int stream = session.fd;
	TRY(stream_guard_add(stream));
	if (order->kind == SESSION_EXACT)
		TRY(ipc_resume_runtime(&context->target));
	*(struct session_ticket *)result =
		(struct session_ticket){ session.id, diagnostics_clock_offset(&context->target) };
	warden_return_fd(context, TAKE_FD(stream));
	return NULL;
}

struct error *handle_stop_session(struct warden_context *context, const void *argument, void *result)
{
	(void)result;
	return session_stop(&context->target, ((const struct session_ticket *)argument)->id);
}

struct error *handle_resume_runtime(struct warden_context *context, const void *argument, void *result)
{
	(void)argument;
	(void)result;
	return ipc_resume_runtime(&context->target);
}

/* A forced GC of a very large heap takes minutes. */

/* The runtime's thread that takes commands has this name, and so has the one of each session. */
#define EVENTPIPE_THREAD ".NET EventPipe"

static struct error *count_sessions(const struct process *target, uint64_t inner_tid, size_t *ret,
				    bool *ret_is_one)
{
	_cleanup_free_ struct process_thread *threads = NULL;
	size_t count;
	TRY(process_list_threads(target, &threads, &count));
	*ret = 0;
	for (size_t i = 0; i < count; i++) {
		bool named = text_equal(threads[i].name, EVENTPIPE_THREAD);
		*ret += named;
		*ret_is_one |= named && (uint64_t)threads[i].inner_tid == inner_tid;
	}
	*ret -= *ret > 0;
	return NULL;
}

struct error *handle_forget_session(struct warden_context *context, const void *argument, void *result)
{
	(void)result;
	uint64_t thread = ((const struct request_number *)argument)->value;
	bool takes_commands = false;
	size_t sessions;
	TRY(count_sessions(&context->target, thread, &sessions, &takes_commands));
	if (!takes_commands)
		return error_new(ERROR_NOT_FOUND, "the program itself asked for that GC");
	/* This does nothing, and returns once a session that is just starting has its thread. */
	TRY(ipc_resume_runtime(&context->target));
	TRY(count_sessions(&context->target, thread, &sessions, &takes_commands));
	/* A nudge would make a session that forces a GC force another. */
	if (sessions > 1)
		return error_new(ERROR_BUSY, "another session is open");
	struct session session = { .fd = -1 };
	TRY(session_start(&context->target, SESSION_NUDGE, 0, &session));
	close(session.fd);
	return NULL;
}
