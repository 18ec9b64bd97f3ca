/* Copies of events, handed out oldest first; events of equal time keep the order in which they came. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "diagnostics/nettrace.h"

struct queued_event {
	uint64_t time_ns;
	uint64_t order;
	struct nettrace_event *event;
};

/* The zero value is empty. */
struct event_queue {
	VECTOR(struct queued_event) heap;
	uint64_t added;
	size_t bytes;
	struct nettrace_event *taken;
};

void event_queue_deinit(struct event_queue *queue);

struct error *event_queue_add(struct event_queue *queue, const struct nettrace_event *event);

/* The oldest event, or NULL if there is none up to `until_ns`. It is valid until the next one is taken. */
const struct nettrace_event *event_queue_take(struct event_queue *queue, uint64_t until_ns);
