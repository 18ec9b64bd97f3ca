#include "process/sample.h"

#include "base/clock.h"
#include "warden/endings.h"
#include "warden/processes.h"
#include "warden/request.h"

#define MOUNTS_KEPT_MS 10000

/* A process may move to another cgroup at any time, but where cgroups are mounted hardly ever changes. */
static struct error *locate(const struct process *process, struct cgroup *ret)
{
	static struct buffer mounts;
	static double stale_at;

	if (clock_monotonic_ms() >= stale_at) {
		TRY(cgroup_read_mounts(&mounts));
		stale_at = clock_monotonic_ms() + MOUNTS_KEPT_MS;
	}
	return cgroup_locate_among(process, buffer_text(&mounts), ret);
}

static struct error *handle_sample(struct warden_context *context, const void *argument, void *result)
{
	struct process_sample *sample = result;
	struct cgroup cgroup;

	(void)argument;
	TRY(locate(&context->target, &cgroup));
	TRY(process_take_sample(&context->target, &cgroup, sample));
	endings_note_sample(&context->target, &cgroup, sample->container.oom_kills);
	return NULL;
}

static struct error *handle_end(struct warden_context *context, const void *argument, void *result)
{
	(void)context;
	endings_find(*(const struct process_id *)argument, result);
	return NULL;
}

WARDEN_REQUEST(sample_request, .name = "sample", .needs_target = true, .quick = true, .timeout_seconds = 5,
	       .result = &process_sample_type, .handle = handle_sample);
WARDEN_REQUEST(end_request, .name = "process_end", .quick = true, .timeout_seconds = 5,
	       .argument = &process_id_type, .result = &process_end_type, .handle = handle_end);

struct error *warden_sample(struct warden *warden, struct process_id target, struct process_sample *ret)
{
	return warden_call(
		warden, &(struct warden_call){ .request = &sample_request, .target = target, .result = ret });
}

struct error *warden_process_end(struct warden *warden, struct process_id target, struct process_end *ret)
{
	return warden_call(
		warden, &(struct warden_call){ .request = &end_request, .argument = &target, .result = ret });
}
