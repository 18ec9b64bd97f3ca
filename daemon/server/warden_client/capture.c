#include "warden_client/capture.h"

struct listener {
	const struct capture_options *options;
	struct capture_result *result;
};

/* Where each phase begins, as a share of a typical capture. */
static const struct capture_progress phases[PHASE_COUNT + 1] = {
	[PHASE_REGIONS] = { "regions", 0 },    [PHASE_PREPARING] = { "preparing", 0.05 },
	[PHASE_PAUSING] = { "pausing", 0.1 },  [PHASE_WALKING] = { "walking", 0.15 },
	[PHASE_MARKING] = { "marking", 0.65 }, [PHASE_WRITING] = { "writing", 0.8 },
	[PHASE_COUNT] = { .fraction = 1 },
};

static bool hear_news(void *context, const void *record)
{
	const struct listener *listener = context;
	const struct capture_news *news = record;
	if (news->target_died) {
		listener->result->target_died = true;
		return true;
	}
	listener->result->paused_ns = news->paused_ns;
	listener->result->charged_target = news->charged_target;
	struct capture_progress progress = phases[news->phase];
	progress.fraction += (phases[news->phase + 1].fraction - progress.fraction) * news->permille / 1000;
	return !listener->options->on_progress ||
	       listener->options->on_progress(listener->options->context, &progress);
}

struct error *capture_take(struct warden *warden, const struct capture_options *options,
			   struct capture_result *ret)
{
	*ret = (struct capture_result){ .outcome = ATTEMPT_REFUSED };
	struct listener listener = { options, ret };
	struct capture_argument argument = {
		.method = options->method,
		.max_pause_ms = options->max_pause_ms ?: CAPTURE_DEFAULT_MAX_PAUSE_MS,
		.observe_only = options->observe_only,
		.wait_out_background_gc = options->wait_out_background_gc,
		.may_force_gc = options->may_force_gc,
		.values_bytes = options->values_bytes,
		.rest_reason = options->rest_reason,
	};
	struct capture_outcome outcome;
	struct warden_call call = {
		.request = &capture_request,
		.target = options->target,
		.argument = &argument,
		.fds = (int[]){ options->output_fd, options->values_fd },
		.fd_count = options->values_bytes ? 2 : 1,
		.on_progress = hear_news,
		.context = &listener,
		.cancel_fd = options->cancel_fd,
		.result = &outcome,
	};
	TRY(warden_call(warden, &call));
	ret->outcome = outcome.outcome;
	return NULL;
}

struct error *capture_read_dump(struct warden *warden, const struct capture_options *options,
				const struct dump_order *order, int input_fd, int spool_fd)
{
	struct listener listener = { options, &(struct capture_result){ 0 } };
	struct warden_call call = {
		.request = &read_dump_request,
		.argument = order,
		.fds = (int[]){ [DUMP_INPUT] = input_fd,
				[DUMP_OUTPUT] = options->output_fd,
				[DUMP_SPOOL] = spool_fd,
				[DUMP_VALUES] = options->values_fd },
		.fd_count = DUMP_VALUES + (order->values_bytes != 0),
		.on_progress = hear_news,
		.context = &listener,
		.cancel_fd = options->cancel_fd,
	};
	return warden_call(warden, &call);
}
