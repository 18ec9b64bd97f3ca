/* A .NET runtime's diagnostics socket. Whoever holds a connection can load code into the target. */
#pragma once

#include "process/process.h"

/*
 * Connects as the target's user, within its root and TMPDIR, and checks that the
 * target itself listens there. The runtime serves one connection at a time, and one that stays silent
 * blocks every other client: send a command at once, or close it.
 */
struct error *diagnostics_connect(const struct process *target, int *ret);

/* NULL if the target has a socket that we may use; else the reason. Connects to nothing. */
struct error *diagnostics_probe(const struct process *target);

/* How far the target's CLOCK_MONOTONIC runs ahead of ours. */
int64_t diagnostics_clock_offset(const struct process *target);
