#include "warden_client/sessions.h"

struct error *warden_start_session(struct warden *warden, struct process_id target, enum session_kind kind,
				   uint32_t buffer_mb, const int *cancel_fd, struct warden_session *ret)
{
	struct session_ticket ticket = { 0 };
	struct warden_call call = {
		.request = &start_session_request,
		.target = target,
		.argument = &(struct session_order){ kind, buffer_mb },
		.cancel_fd = cancel_fd,
		.result = &ticket,
	};
	TRY(warden_call(warden, &call));
	if (call.reply_fd_count != 1)
		return error_new(ERROR_OTHER, "the warden started a session but sent no stream");
	*ret = (struct warden_session){ call.reply_fds[0], ticket.id, ticket.clock_offset_ns };
	return NULL;
}

struct error *warden_stop_session(struct warden *warden, struct process_id target, uint64_t id)
{
	return warden_call(warden, &(struct warden_call){ .request = &stop_session_request,
							  .target = target,
							  .argument = &(struct session_ticket){ .id = id } });
}

struct error *warden_resume_runtime(struct warden *warden, struct process_id target)
{
	return warden_call(warden,
			   &(struct warden_call){ .request = &resume_runtime_request, .target = target });
}

struct error *warden_forget_session(struct warden *warden, struct process_id target, uint64_t thread,
				    const int *cancel_fd)
{
	return warden_call(warden, &(struct warden_call){ &forget_session_request, target,
							  &(struct request_number){ thread },
							  .cancel_fd = cancel_fd });
}
