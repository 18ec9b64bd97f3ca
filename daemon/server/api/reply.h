/* How a handler answers. Each function takes over what it is given, even when it fails. */
#pragma once

#include "api/request.h"
#include "base/buffer.h"
#include "watch/job.h"

struct snapshot_splice;

#define CONTENT_TYPE_TEXT "text/plain; charset=utf-8"

/* A NULL `body` is an out-of-memory error, so the result of json_pack() can be passed unchecked. */
struct error *reply_json(struct request *request, unsigned status, json_t *body);
/* 200 with the buffer's bytes. The buffer is left empty. */
struct error *reply_buffer(struct request *request, const char *content_type, struct buffer *body);
/* 200 with a snapshot file. */
struct error *reply_snapshot_file(struct request *request, struct snapshot_splice *file);

/* Makes the answer a download. Its name tells the request's target and snapshot, and ends with `suffix`. */
void reply_as_download(struct request *request, const char *suffix);

/* Sets Location. `path` is absolute, and ends with the slash before `id`. */
void reply_location(struct request *request, const char *path, const char *id);

/* What a kind of job answers once it has succeeded, both to the request that waits and in GET /jobs/{id}. */
struct job_result {
	const char *kind;     /* job_spec.kind */
	const char *location; /* if the job makes something: its path less its id. The status is then 201 */
	struct error *(*describe)(struct watch *watch, struct job *job, json_t **ret);
	bool (*was_there)(
		struct job *job); /* optional: it made nothing new, so the status is 200 after all */
};

/* Each is beside its route, and in the table of resources/jobs.c. */
extern const struct job_result snapshot_result, import_result, gc_result, recording_result, leak_hunt_result,
	page_map_result;

/* Waits for the job and answers its result, or with `Prefer: respond-async` answers 202 at once. */
struct error *reply_job(struct request *request, struct job *job);
