/* The sources of /metrics. None of them causes a capture or a GC, or waits for one. */
#pragma once

#include "api/api.h"
#include "export/prometheus.h"
#include "watch/targets.h"

struct error *metrics_of_daemon(struct exposition *out, const struct api_options *options);

/* For a running target, whose labels are the exposition's common ones. */
void metrics_of_target(struct exposition *out, const struct target_info *target, const char *external_url);
/* Adds the figures of its latest snapshot. A failure leaves out those that were still to come. */
struct error *metrics_of_snapshot(struct exposition *out, struct store *store,
				  const struct target_info *target);

struct snapshot;

/* Part of that. */
struct error *metrics_of_series(struct exposition *out, struct snapshot *snapshot);

/* Defines a metric in the one place that writes it. */
#define METRIC(name_text, help_text)                                                                         \
	({                                                                                                   \
		static const struct metric defined = { name_text, help_text };                               \
		&defined;                                                                                    \
	})
