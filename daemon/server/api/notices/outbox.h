/* The notices that wait for one webhook, and when to try it again. Pure logic; the caller holds the lock. */
#pragma once

#include <jansson.h>

#include "watch/watch.h"

enum { OUTBOX_MAX_WAITING = 100, OUTBOX_MAX_ATTEMPTS = 10 };

struct webhook_status {
	char host[NAME_SIZE]; /* the rest of its URL is a secret */
	uint64_t waiting, sent, dropped;
	int64_t last_sent_at;
	char last_error[SENTENCE_SIZE]; /* empty if the latest attempt succeeded */
};

struct outbox {
	json_t *waiting; /* an array, oldest first */
	struct webhook_status status;
	unsigned attempts;
	uint64_t retry_ms;
};

/* A full outbox drops the oldest notice that is not being sent. */
void outbox_add(struct outbox *outbox, json_t *notice);

/* The notice to send now, or NULL. */
json_t *outbox_due(const struct outbox *outbox, uint64_t now_ms);

/* How sending that went: an HTTP status, or `failure` if there was none. True if the notice has left. */
bool outbox_settle(struct outbox *outbox, uint32_t status, const char *failure, uint64_t now_ms);
