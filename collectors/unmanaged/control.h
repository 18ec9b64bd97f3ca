/* Loading, starting and stopping the tracker in a target. These need the right to trace it. */
#pragma once

#include "process/process.h"

enum tracker_state {
	TRACKER_ABSENT,
	TRACKER_STOPPED,
	TRACKER_RECORDING,
};

struct error *tracker_get_state(const struct process *target, enum tracker_state *ret);

/* NULL, or why tracker_start() cannot work. It sends the target nothing. */
struct error *tracker_check_startable(const struct process *target);

/*
 * Loads the tracker unless it is there already, and begins a clean recording. `before_bytes` is malloc's
 * bytes in use, or UNKNOWN; the tracker keeps it for the reader.
 */
struct error *tracker_start(const struct process *target, uint32_t cap_mib, uint64_t before_bytes);

/*
 * Ends the recording, if there is one: restores the imports and frees the tables. A process with no
 * diagnostics socket does that at its next allocation, and cannot be started again.
 */
struct error *tracker_stop(const struct process *target);
