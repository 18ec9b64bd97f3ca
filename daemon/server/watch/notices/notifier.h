/*
 * Tells webhooks when a service's warning begins, becomes critical or ends, and when it is OOM-killed. One
 * thread decides what to tell, and one for each webhook sends. What was told and what waits outlive a
 * restart.
 */
#pragma once

#include "watch/notices/outbox.h"

#define MAX_WEBHOOKS 16

struct notifier;

/* Gives NULL if there is no webhook. The functions below accept that. */
struct error *notifier_create(struct watch *watch, struct notifier **ret);
/* Call it once the running targets are known. */
struct error *notifier_start(struct notifier *notifier);
/* Looks once more, and gives the receivers two seconds. What is left is sent after the next start. */
void notifier_stop(struct notifier *notifier);
void notifier_destroy(struct notifier *notifier);

/* Some findings or some target's state may have changed. It never waits. */
void notifier_poke(struct notifier *notifier);

/* Gives the number of webhooks. */
size_t notifier_status(struct notifier *notifier, struct webhook_status ret[MAX_WEBHOOKS]);
