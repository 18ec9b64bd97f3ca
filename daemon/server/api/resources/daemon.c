/* The daemon itself: whether it works, and what the caller may do. */
#include "api/api.h"
#include "api/notices/notifier.h"
#include "api/problem.h"
#include "api/route.h"

static struct error *get_health(struct request *request)
{
	_cleanup_error_ struct error *cause = watch_health(request_watch(request));

	if (!cause)
		return reply_json(request, 200, json_pack("{s:s}", "status", "ok"));
	problem_refuse(request, PROBLEM_UNHEALTHY, "%s", cause->message);
	return NULL;
}

static const struct route health_route = {
	.method = "GET",
	.path = "/healthz",
	.access = ACCESS_PUBLIC,
	.handle = get_health,
};
ROUTE(health_route);

static struct error *get_sign_in(struct request *request)
{
	const struct api_options *options = request_api_options(request);
	return reply_json(request, 200,
			  json_pack("{s:o, s:o*}", "token_command", value_text(options->token_command),
				    "link_only", options->link_only ? json_true() : NULL));
}

static const struct route sign_in_route = {
	.method = "GET",
	.path = "/sign-in",
	.access = ACCESS_PUBLIC,
	.handle = get_sign_in,
};
ROUTE(sign_in_route);

static json_t *webhooks_json(struct notifier *notifier)
{
	struct webhook_status all[MAX_WEBHOOKS];
	size_t count = notifier_status(notifier, all);
	json_t *list = json_array();

	for (const struct webhook_status *one = all; one < all + count; one++)
		value_append(&list, json_pack("{so so so so so so}", "host", value_text(one->host), "waiting",
					      value_number(one->waiting), "sent", value_number(one->sent),
					      "dropped", value_number(one->dropped), "last_sent_at",
					      value_time(one->last_sent_at), "last_error",
					      value_text(one->last_error)));
	return list;
}

static struct error *get_status(struct request *request)
{
	const struct api_options *options = request_api_options(request);
	const char *role = request_role(request);
	struct watch_counters counters;
	struct store_usage usage;

	watch_counters(options->watch, &counters);
	store_usage(request_store(request), &usage);
	return reply_json(request, 200,
			  json_pack("{s:s, s:o, s:s, s:b, s:o, s:o, s:o, s:o}", "version", options->version,
				    "hostname", value_text(options->hostname), "role", role, "observe_only",
				    options->observe_only, "started_at", value_time(counters.started_at),
				    "disk_bytes", value_number(usage.disk_bytes), "max_disk_bytes",
				    value_number(usage.max_disk_bytes), "webhooks",
				    webhooks_json(options->notifier)));
}

static const struct route status_route = { .method = "GET", .path = "/api/v1/status", .handle = get_status };
ROUTE(status_route);
