/*
 * Tells webhooks when a service's warning begins, becomes critical or ends, and when it is OOM-killed. One
 * thread decides what to tell, and one for each webhook sends. What was told and what waits outlive a
 * restart.
 */
#pragma once

#include "api/notices/outbox.h"
#include "api/notices/survey.h"

#define MAX_WEBHOOKS 16

struct notifier;

/* Leaves NULL if there is no webhook, which the functions below accept. Destroy it even if this fails. */
struct error *notifier_start(const struct notifier_options *options, struct notifier **ret);
/* Looks once more, and gives the receivers two seconds. What is left is sent after the next start. */
void notifier_destroy(struct notifier *notifier);

/* Gives the number of webhooks. */
size_t notifier_status(struct notifier *notifier, struct webhook_status ret[MAX_WEBHOOKS]);
