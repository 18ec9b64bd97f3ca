/* Long work: waiting for it, or following it as a job. */
#include <string.h>

#include "api/exchange.h"
#include "base/util.h"

#define JOBS_PATH "/api/v1/jobs/"

static const struct job_result *find_result(const char *kind)
{
	static const struct job_result *const results[] = { &snapshot_result,  &import_result,
							    &gc_result,	       &recording_result,
							    &leak_hunt_result, &page_map_result };
	for (size_t i = 0; i < ARRAY_SIZE(results); i++)
		if (!strcmp(results[i]->kind, kind))
			return results[i];
	return NULL;
}

static struct error *describe_result(struct watch *watch, struct job *job, const struct job_status *status,
				     json_t **ret)
{
	const struct job_result *result = find_result(status->kind);

	if (result)
		return result->describe(watch, job, ret);
	*ret = json_object();
	return NULL;
}

/* Whether a job that succeeded made what its result names. */
static bool has_created(struct job *job, const struct job_status *status)
{
	const struct job_result *result = find_result(status->kind);

	return result && result->location && !(result->was_there && result->was_there(job));
}

/*
 * A result can be lost after the job has succeeded, as when its snapshot is deleted. That shows as its error.
 */
static json_t *describe_job(struct watch *watch, struct job *job)
{
	static const char *const states[] = {
		[JOB_QUEUED] = "queued",
		[JOB_RUNNING] = "running",
		[JOB_SUCCEEDED] = "done",
		[JOB_FAILED] = "failed",
	};
	_cleanup_error_ struct error *error = NULL;
	struct job_status status;
	json_t *result = NULL;

	job_status(job, &status);
	if (status.state == JOB_FAILED)
		error = job_error(job);
	if (status.state == JOB_SUCCEEDED)
		error = describe_result(watch, job, &status, &result);
	return json_pack("{s:s, s:s, s:o, s:s, s:o, s:o, s:o, s:o, s:o?, s:o, s:o?}", "id", status.id, "kind",
			 status.kind, "target", value_text(status.target), "state",
			 states[error ? JOB_FAILED : status.state], "phase", value_text(status.phase),
			 "progress", value_real(status.progress), "created_at", value_time(status.created_at),
			 "finished_at", value_time(status.finished_at), "result", result, "created",
			 result ? json_boolean(has_created(job, &status)) : json_null(), "error",
			 error ? problem_from_error(error) : NULL);
}

static struct error *answer_later(struct request *request, struct job *job)
{
	struct job_status status;

	job_status(job, &status);
	TRY(reply_json(request, MHD_HTTP_ACCEPTED, describe_job(request_watch(request), job)));
	reply_location(request, JOBS_PATH, status.id);
	reply_header(request, "Preference-Applied", "respond-async");
	return NULL;
}

struct error *reply_job(struct request *request, struct job *job)
{
	_cleanup_job_ struct job *held = job;
	const char *preference = request_header(request, "Prefer");
	struct job_status status;
	json_t *body = NULL;

	if (preference && strcasestr(preference, "respond-async"))
		return answer_later(request, held);

	TRY(job_wait(held));
	job_status(held, &status);
	TRY(describe_result(request_watch(request), held, &status, &body));

	const struct job_result *result = find_result(status.kind);
	const char *location = result ? result->location : NULL;
	TRY(reply_json(request, has_created(held, &status) ? MHD_HTTP_CREATED : MHD_HTTP_OK, body));
	if (location)
		reply_location(request, location, status.result);
	return NULL;
}

static struct error *get_job(struct request *request)
{
	_cleanup_job_ struct job *job = NULL;

	TRY(job_find(request_watch(request), request_path_value(request, "id"), &job));
	return reply_json(request, MHD_HTTP_OK, describe_job(request_watch(request), job));
}

static const struct route job_route = { .method = "GET", .path = JOBS_PATH "{id}", .handle = get_job };
ROUTE(job_route);
