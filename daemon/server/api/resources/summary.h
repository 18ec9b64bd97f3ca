/* A snapshot's summary  as JSON. */
#pragma once

#include <jansson.h>

#include "store/snapshot.h"
#include "watch/job.h"

#define SNAPSHOTS_PATH "/api/v1/snapshots"

struct request;

/* Refuses a name that is too long. NULL is no name. */
struct error *snapshot_check_name(const char *name);

/* `baseline` may be NULL. It does not wait for analysis that is still to run on the snapshot. */
struct error *summary_json(struct snapshot *snapshot, struct snapshot *baseline, json_t **ret);

/* What a list of snapshots says of one, and what its summary begins with. */
struct error *snapshot_entry_json(const struct snapshot_entry *entry, json_t **ret);
/* The summary of the snapshot that a job made. */
struct error *summary_of_job(struct watch *watch, struct job *job, json_t **ret);
/* Opens the request's snapshot anew, once its findings and retained sizes have been added. */
struct error *summary_open_examined(struct request *request, struct snapshot **ret);
