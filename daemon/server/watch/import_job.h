/* Importing a file: one of ours, a core dump or a .gcdump, compressed or not. */
#pragma once

#include "watch/job.h"

struct import_request {
	int fd; /* a regular file, which stays the caller's */
	int64_t modified_at;
	const char *name; /* may be NULL */
	bool values;
	bool examined_later; /* by the caller, once all of a series are there */
};

/* The job's result is the snapshot's id. */
struct error *watch_import(struct watch *watch, const struct import_request *request, struct job **ret);

/* Of a job that has succeeded: whether the store had that snapshot before. */
bool import_was_known(struct job *job);
