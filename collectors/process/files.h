/*
 * Reaching a target's files and sockets. The target chooses every path and link involved, so the work is done
 * by a short-lived child that has the target's root, user and groups, no right that it lacks, and a deadline.
 */
#pragma once

#include "process/process.h"

/*
 * Calls `open_descriptor` in such a child, and gives back the descriptor that it made (or -1), or its error.
 * Absolute paths and links there mean what they mean to the target, and a socket's peer sees the target's
 * user. The child inherits our memory but none of our descriptors beyond 2.
 */
struct error *process_run_as(const struct process *process,
			     struct error *(*open_descriptor)(const void *context, int *ret),
			     const void *context, int *ret);

/* Opens a regular file for reading, by its absolute path as the target sees it. */
struct error *process_open_file(const struct process *process, const char *path, int *ret);
