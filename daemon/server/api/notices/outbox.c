#include "api/notices/outbox.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/util.h"
#include "store/fixed_text.h"

#define LONGEST_WAIT_MS 300000U

void outbox_add(struct outbox *outbox, json_t *notice)
{
	if (json_array_size(outbox->waiting) >= OUTBOX_MAX_WAITING) {
		json_array_remove(outbox->waiting, 1);
		outbox->status.dropped++;
	}
	outbox->status.dropped += json_array_append(outbox->waiting, notice) != 0;
}

json_t *outbox_due(const struct outbox *outbox, uint64_t now_ms)
{
	return now_ms >= outbox->retry_ms ? json_array_get(outbox->waiting, 0) : NULL;
}

bool outbox_settle(struct outbox *outbox, uint32_t status, const char *failure, uint64_t now_ms)
{
	bool sent = !failure && status / 100 == 2;
	bool may_pass = failure || status >= 500 || status == 408 || status == 429;

	TEXT_SET(outbox->status.last_error, failure);
	if (!failure && !sent)
		snprintf(outbox->status.last_error, SENTENCE_SIZE, "it answered %u%s", status,
			 status / 100 == 3 ? ", and no redirect is followed" : "");
	if (may_pass && ++outbox->attempts < OUTBOX_MAX_ATTEMPTS) {
		outbox->retry_ms = now_ms + MIN(1000U << outbox->attempts, LONGEST_WAIT_MS);
		return false;
	}
	outbox->attempts = 0;
	outbox->status.sent += sent;
	outbox->status.dropped += !sent;
	outbox->status.last_sent_at = sent ? clock_wall_ms() : outbox->status.last_sent_at;
	json_array_remove(outbox->waiting, 0);
	return true;
}
