#include "process/cgroup.h"
#include "warden/processes.h"
#include "warden/request.h"

struct room {
	uint64_t bytes;
};

static const struct field room_fields[] = { FIELD(struct room, bytes) };
static const struct record_type room_type = RECORD_TYPE(struct room, room_fields);

static struct error *handle_headroom(struct warden_context *context, const void *argument, void *result)
{
	struct cgroup cgroup;
	struct headroom headroom;

	(void)argument;
	TRY(cgroup_locate(&context->target, &cgroup));
	TRY(cgroup_headroom(&cgroup, &headroom));
	*(struct room *)result = (struct room){ headroom.bytes };
	return NULL;
}

WARDEN_REQUEST(headroom_request, .name = "headroom", .needs_target = true, .quick = true,
	       .timeout_seconds = 5, .result = &room_type, .handle = handle_headroom);

struct error *warden_headroom(struct warden *warden, struct process_id target, uint64_t *ret_bytes)
{
	struct room room;

	TRY(warden_call(warden, &(struct warden_call){
					.request = &headroom_request, .target = target, .result = &room }));
	*ret_bytes = room.bytes;
	return NULL;
}
