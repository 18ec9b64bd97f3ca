/*
 * Checks that every thread of a server GC was heard from. The runtime counts a thread's lost events only once
 * that thread has had a buffer, so one that lost all of them is missing from that count.
 */
#pragma once

#include "base/map.h"

struct nettrace_event;

struct roll_call {
	struct map markers, sweepers; /* threads, since the last GC was summed up */
	uint64_t payload_bytes;	      /* of this session */
};

void roll_call_deinit(struct roll_call *call);

/* Takes every event of the runtime. `sweeping` says that it is part of a background GC's report. */
struct error *roll_call_event(struct roll_call *call, const struct nettrace_event *event, bool sweeping);
