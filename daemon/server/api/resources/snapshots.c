/* Taking, listing, renaming and deleting snapshots. */
#include <string.h>

#include "api/resources/report.h"
#include "api/resources/summary.h"
#include "api/route.h"
#include "api/table.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "watch/actions.h"
#include "watch/examiner.h"

#define MAX_NAME_CHARACTERS 200

#define OF_TARGET_PATH "/api/v1/targets/{target}/snapshots"
#define SNAPSHOT_PATH SNAPSHOTS_PATH "/{snapshot}"

static union cell cause(const void *source, size_t row)
{
	return (union cell){ .text = snapshot_cause_name(
				     ((const struct snapshot_entry *)source)[row].cause) };
}

#define AT(member) CELL_AT(struct snapshot_entry, member)

static const struct column columns[] = {
	{ "id", CELL_TEXT, 0, AT(id) },
	{ "target", CELL_TEXT, 0, AT(target) },
	{ "number", CELL_NUMBER, COLUMN_FILTER, AT(number), .prefix = "#" },
	{ "name", CELL_TEXT, COLUMN_FILTER, AT(name) },
	{ "taken_at", CELL_TIME, 0, AT(taken_at) },
	{ "cause", CELL_TEXT, COLUMN_FILTER, .get = cause },
	{ "cause_detail", CELL_TEXT, 0, AT(cause_detail) },
	{ "live_bytes", CELL_NUMBER, 0, AT(live_bytes) },
	{ "live_objects", CELL_NUMBER, 0, AT(live_objects) },
	{ "resident_bytes", CELL_NUMBER, 0, AT(resident_bytes) },
	{ "file_bytes", CELL_NUMBER, 0, AT(file_bytes) },
	{ "has_graph", CELL_FLAG, 0, AT(has_graph) },
	{ "capture.method", CELL_TEXT, COLUMN_FILTER, AT(method) },
	{ "capture.pause_ms", CELL_REAL, 0, AT(pause_ms) },
	{ "capture.duration_ms", CELL_REAL, 0, AT(duration_ms) },
	{ "capture.complete", CELL_FLAG, 0, AT(complete) },
	{ NULL },
};

static const struct table table = { .name = "snapshots", .columns = columns, .sort = "-number" };

struct error *snapshot_entry_json(const struct snapshot_entry *entry, json_t **ret)
{
	return table_item(&table, &(struct listing){ .rows = ROWS(entry, 1) }, 0, ret);
}

static struct error *list_snapshots(struct request *request)
{
	_cleanup_free_ struct snapshot_entry *entries = NULL;
	size_t count;

	TRY(store_snapshots(request_store(request), request_target(request)->entry.id, &entries, &count));
	return table_reply(request, &table, &(struct listing){ .rows = ROWS(entries, count) });
}

static struct error *summary_by_id(struct store *store, const char *id, json_t **ret)
{
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;

	TRY(snapshot_open(store, id, &snapshot));
	return summary_json(snapshot, NULL, ret);
}

struct error *summary_of_job(struct watch *watch, struct job *job, json_t **ret)
{
	struct job_status status;

	job_status(job, &status);
	return summary_by_id(watch_store(watch), status.result, ret);
}

const struct job_result snapshot_result = {
	.kind = "snapshot",
	.location = SNAPSHOTS_PATH "/",
	.describe = summary_of_job,
};

struct error *snapshot_check_name(const char *name)
{
	if (name && text_characters(name) > MAX_NAME_CHARACTERS)
		return error_new(ERROR_INVALID, "name may have at most %d characters", MAX_NAME_CHARACTERS);
	if (name && strlen(name) >= NAME_SIZE)
		return error_new(ERROR_INVALID, "name may have at most %d bytes", NAME_SIZE - 1);
	return NULL;
}

static struct error *read_name(const struct request *request, const char **value)
{
	TRY(snapshot_check_name(json_string_value(body_member(request, "name"))));
	return body_text(request, "name", NAME_SIZE - 1, value);
}

static struct error *take_snapshot(struct request *request)
{
	struct snapshot_request order = { .caller = request_caller(request), .cause = CAUSE_MANUAL };
	double max_pause_ms = 0;
	struct job *job;

	TRY(read_name(request, &order.name));
	TRY(body_text(request, "method", NAME_SIZE - 1, &order.method));
	TRY(body_real(request, "max_pause_ms", 1, SNAPSHOT_MAX_PAUSE_MS, &max_pause_ms));
	TRY(body_flag(request, "force_gc", &order.force_gc));
	TRY(body_flag(request, "values", &order.values));
	TRY(order.values ? request_admit_values(request) : NULL);
	order.max_pause_ms = (uint64_t)max_pause_ms;
	TRY(watch_take_snapshot(request_watch(request), request_target(request)->entry.id, &order, &job));
	return reply_job(request, job);
}

struct error *summary_open_examined(struct request *request, struct snapshot **ret)
{
	const char *id = snapshot_entry(request_snapshot(request))->id;

	/* If that fails, the snapshot is still worth having without it. */
	error_destroy(watch_await_examination(request_watch(request), id));
	return snapshot_open(request_store(request), id, ret);
}

static struct error *get_snapshot(struct request *request)
{
	int as_text = 0;
	json_t *summary;

	TRY(query_choice(request, "format", "json text", &as_text));
	if (as_text)
		return reply_report(request, &terminal_format);
	TRY(summary_json(request_snapshot(request), request_baseline(request), &summary));
	return reply_json(request, 200, summary);
}

static struct error *rename_snapshot(struct request *request)
{
	const char *id = snapshot_entry(request_snapshot(request))->id;
	const char *name = NULL;
	json_t *summary;

	if (!body_member(request, "name"))
		return error_new(
			ERROR_INVALID,
			"send the new name, as in {\"name\": \"after warm-up\"}; null takes it away");
	TRY(read_name(request, &name));
	TRY(store_snapshot_rename(request_store(request), id, name));
	TRY(summary_by_id(request_store(request), id, &summary));
	return reply_json(request, 200, summary);
}

static struct error *delete_snapshot(struct request *request)
{
	return store_snapshot_delete(request_store(request), snapshot_entry(request_snapshot(request))->id);
}

static const struct route list_route = {
	.method = "GET",
	.path = OF_TARGET_PATH,
	.parameters = LIST_PARAMETERS,
	.handle = list_snapshots,
};
ROUTE(list_route);

static const struct route take_route = {
	.method = "POST",
	.path = OF_TARGET_PATH,
	.fields = "name method max_pause_ms force_gc values",
	.handle = take_snapshot,
};
ROUTE(take_route);

static const struct route get_route = {
	.method = "GET",
	.path = SNAPSHOT_PATH,
	.parameters = "baseline format",
	.handle = get_snapshot,
};
ROUTE(get_route);

static const struct route rename_route = {
	.method = "PATCH",
	.path = SNAPSHOT_PATH,
	.fields = "name",
	.handle = rename_snapshot,
};
ROUTE(rename_route);

static const struct route delete_route = { .method = "DELETE",
					   .path = SNAPSHOT_PATH,
					   .handle = delete_snapshot };
ROUTE(delete_route);
