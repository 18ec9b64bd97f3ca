/* Comparing the targets' findings and ends with what has been told of them. */
#pragma once

#include <jansson.h>

#include "watch/watch.h"

/* All that this points to must outlive the notifier. */
struct notifier_options {
	struct watch *watch;
	const char *const *webhooks; /* the warden's. Only it connects to them */
	size_t webhook_count;
	const char *hostname, *dashboard_url;
};

/* Brings `told`, an object, up to date, and appends a notice to `notices` for each change. */
struct error *notices_survey(const struct notifier_options *options, int64_t now, json_t *told,
			     json_t *notices);
