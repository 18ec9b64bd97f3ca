/* The targets and their schedules. */
#include "api/resources/targets.h"

#include <string.h>

#include "api/route.h"
#include "api/table.h"
#include "base/cleanup.h"

#define TARGETS_PATH "/api/v1/targets"
#define MAX_PID (1 << 22)
#define MAX_INTERVAL_SECONDS (30.0 * 24 * 3600)

static bool is_set(const char *text)
{
	return text && *text;
}

json_t *value_runtime(bool is_dotnet, const char *version)
{
	return is_dotnet ? json_pack("{s:o}", "version", value_text(version)) : json_null();
}

json_t *value_container(const struct container_identity *container)
{
	if (!is_set(container->id) && !is_set(container->name) && !is_set(container->pod))
		return json_null();
	return json_pack("{s:o, s:o, s:o, s:o}", "id", value_text(container->id), "name",
			 value_text(container->name), "pod", value_text(container->pod), "namespace",
			 value_text(container->namespace));
}

static const struct target_info *target_at(const void *source, size_t row)
{
	return (const struct target_info *)source + row;
}

static union cell state(const void *source, size_t row)
{
	return (union cell){ .text = target_state_name(target_at(source, row)->state) };
}

static union cell latest_live_bytes(const void *source, size_t row)
{
	const struct snapshot_entry *latest = &target_at(source, row)->latest_snapshot;
	return (union cell){ .number = is_set(latest->id) ? latest->live_bytes : UNKNOWN };
}

#define AT(member) CELL_AT(struct target_info, member)

static const struct column columns[] = {
	{ "id", CELL_TEXT, 0, AT(entry.id) },
	{ "pid", CELL_NUMBER, COLUMN_FILTER, AT(entry.pid) },
	{ "name", CELL_TEXT, COLUMN_FILTER, AT(entry.name) },
	{ "state", CELL_TEXT, 0, .get = state },
	{ "command", CELL_TEXT, 0, AT(entry.executable) },
	{ "user", CELL_TEXT, 0, AT(entry.user) },
	{ "runtime.version", CELL_TEXT, 0, AT(entry.runtime) },
	{ "container.id", CELL_TEXT, COLUMN_FILTER, AT(entry.container_id) },
	{ "container.name", CELL_TEXT, COLUMN_FILTER, AT(entry.container_name) },
	{ "container.pod", CELL_TEXT, COLUMN_FILTER, AT(entry.pod) },
	{ "container.namespace", CELL_TEXT, COLUMN_FILTER, AT(entry.pod_namespace) },
	{ "started_at", CELL_TIME, 0, AT(entry.started_at) },
	{ "ended_at", CELL_TIME, 0, AT(entry.ended_at) },
	{ "previous_run", CELL_TEXT, 0, AT(entry.previous_run) },
	{ "next_run", CELL_TEXT, 0, AT(entry.next_run) },
	{ "resident_bytes", CELL_NUMBER, 0, AT(readings.sample.bytes[SAMPLE_RESIDENT]) },
	{ "limit_bytes", CELL_NUMBER, 0, AT(readings.sample.bytes[SAMPLE_LIMIT]) },
	{ "limit_used_bytes", CELL_NUMBER, 0, AT(readings.sample.bytes[SAMPLE_LIMIT_USED]) },
	{ "limit_kind", CELL_TEXT, 0, AT(readings.limit_kind) },
	{ "snapshot_count", CELL_NUMBER, 0, AT(snapshot_count) },
	{ "latest_snapshot.id", CELL_TEXT, 0, AT(latest_snapshot.id) },
	{ "latest_snapshot.name", CELL_TEXT, 0, AT(latest_snapshot.name) },
	{ "latest_snapshot.taken_at", CELL_TIME, 0, AT(latest_snapshot.taken_at) },
	{ "latest_snapshot.live_bytes", CELL_NUMBER, 0, .get = latest_live_bytes },
	{ "latest_snapshot.examined", CELL_FLAG, 0, AT(latest_snapshot.examined) },
	{ "worst_finding.kind", CELL_TEXT, 0, AT(worst_finding.kind) },
	{ "worst_finding.severity", CELL_TEXT, 0, AT(worst_finding.severity) },
	{ "worst_finding.title", CELL_TEXT, 0, AT(worst_finding.title) },
	{ NULL },
};

static json_t *describe_exit_detail(const struct target_entry *entry)
{
	switch (entry->exit_kind) {
	case EXIT_CODE:
		return json_sprintf("It exited with status %d.", entry->exit_status);
	case EXIT_SIGNAL:
		return json_sprintf("Signal %d (%s) ended it.", entry->exit_status,
				    sigabbrev_np(entry->exit_status) ?: "real-time");
	case EXIT_OOM_KILL:
		return json_string("The kernel killed it for lack of memory.");
	case EXIT_EXEC:
		return json_string("The process now runs another program.");
	case EXIT_UNOBSERVED:
		return json_string("It ended while heapwatch was not running.");
	case EXIT_STOPPED:
		return json_string("It was stopped along with the heapwatch that had started it.");
	default:
		return json_null();
	}
}

static json_t *describe_exit(const struct target_entry *entry)
{
	if (entry->exit_kind == EXIT_NONE)
		return json_null();
	return json_pack("{s:s, s:o, s:o, s:o, s:b}", "reason", exit_kind_name(entry->exit_kind), "detail",
			 describe_exit_detail(entry), "status",
			 entry->exit_kind == EXIT_CODE ? json_integer(entry->exit_status) : json_null(),
			 "signal",
			 entry->exit_kind == EXIT_SIGNAL ? json_integer(entry->exit_status) : json_null(),
			 "during_capture", entry->died_in_capture);
}

static json_t *describe_schedule(const struct target_schedule *schedule)
{
	return json_pack("{s:o, s:o, s:o, s:b, s:b, s:o, s:o, s:o}", "interval_seconds",
			 value_real(schedule->interval_ms ? (double)schedule->interval_ms / 1000 : NAN),
			 "method", value_text(schedule->method), "max_pause_ms",
			 value_number(schedule->max_pause_ms), "observe_only", schedule->observe_only,
			 "suspended", schedule->suspended, "reason", value_text(schedule->suspension_reason),
			 "next_at", value_time(schedule->next_at), "last_error",
			 value_text(schedule->last_error));
}

static json_t *describe_capabilities(const struct target_info *target)
{
	json_t *list = json_array();

	for (size_t i = 0; i < target->capability_count; i++) {
		const struct target_capability *capability = &target->capabilities[i];
		value_append(&list, json_pack("{s:s, s:b, s:o, s:o}", "name", capability->name, "available",
					      capability->available, "reason", value_text(capability->reason),
					      "remedy", value_text(capability->remedy)));
	}
	return list;
}

static json_t *describe_trend(const struct target_info *target)
{
	json_t *list = json_array();

	for (size_t i = 0; i < target->readings.trend_count; i++)
		value_append(&list, value_number(target->readings.trend[i]));
	return list;
}

static struct error *extend(const void *source, size_t row, json_t *item)
{
	const struct target_info *target = target_at(source, row);
	const struct target_entry *entry = &target->entry;
	const struct container_identity container = {
		.id = entry->container_id,
		.name = entry->container_name,
		.pod = entry->pod,
		.namespace = entry->pod_namespace,
	};
	json_auto_t *more = json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "runtime",
				      value_runtime(entry->kind != PROCESS_NATIVE, entry->runtime),
				      "container", value_container(&container), "exit", describe_exit(entry),
				      "schedule", describe_schedule(&target->schedule), "capabilities",
				      describe_capabilities(target), "trend", describe_trend(target));

	TRY_ALLOC(!json_object_update(item, more));
	if (!is_set(target->latest_snapshot.id))
		json_object_set_new(item, "latest_snapshot", json_null());
	if (!is_set(target->worst_finding.kind))
		json_object_set_new(item, "worst_finding", json_null());
	return NULL;
}

static const struct table table = { .name = "targets", .columns = columns, .extend = extend };

static struct error *reply_target(struct request *request, unsigned status, const struct target_info *target)
{
	json_t *item;

	TRY(table_item(&table, &(struct listing){ .rows = ROWS(target, 1) }, 0, &item));
	return reply_json(request, status, item);
}

static struct error *list_targets(struct request *request)
{
	_cleanup_free_ struct target_info *targets = NULL;
	size_t count, kept = 0;
	int wanted = -1;

	/* In the order of enum target_state. */
	TRY(query_choice(request, "state", "running ended detached imported", &wanted));
	TRY(watch_targets(request_watch(request), wanted == TARGET_RUNNING, &targets, &count));
	for (size_t i = 0; i < count; i++)
		if (wanted < 0 || (int)targets[i].state == wanted)
			targets[kept++] = targets[i];
	return table_reply(request, &table, &(struct listing){ .rows = ROWS(targets, kept) });
}

static struct error *add_target(struct request *request)
{
	struct target_info target;
	uint64_t pid = 0;
	bool created;

	TRY(body_number(request, "pid", 1, MAX_PID, &pid));
	if (!pid)
		return error_new(ERROR_INVALID,
				 "say which process to watch, with a body such as {\"pid\": 4121}");
	TRY(watch_target_add(request_watch(request), (pid_t)pid, &target, &created));
	TRY(reply_target(request, created ? 201 : 200, &target));
	reply_location(request, TARGETS_PATH "/", target.entry.id);
	return NULL;
}

static struct error *get_target(struct request *request)
{
	return reply_target(request, 200, request_target(request));
}

static struct error *read_change(const struct request *request, struct target_change *change)
{
	double seconds = 0;

	TRY(body_real(request, "interval_seconds", 0, MAX_INTERVAL_SECONDS, &seconds));
	if (seconds > 0 && seconds < 1)
		return error_new(ERROR_INVALID, "interval_seconds must be at least 1, or 0 for no schedule");
	change->set_interval = body_member(request, "interval_seconds");
	change->interval_ms = (uint64_t)llround(seconds * 1000);
	change->set_suspended = json_is_boolean(body_member(request, "suspended"));
	TRY(body_flag(request, "suspended", &change->suspended));
	return body_text(request, "method", NAME_SIZE, &change->method);
}

static struct error *change_target(struct request *request)
{
	const char *id = request_target(request)->entry.id;
	struct target_change change = { 0 };
	struct target_info target;

	TRY(read_change(request, &change));
	TRY(watch_target_change(request_watch(request), id, &change));
	TRY(watch_target_get(request_watch(request), id, &target));
	return reply_target(request, 200, &target);
}

static struct error *delete_target(struct request *request)
{
	return watch_target_delete(request_watch(request), request_target(request)->entry.id);
}

static const struct route list_route = {
	.method = "GET",
	.path = TARGETS_PATH,
	.parameters = "state " LIST_PARAMETERS,
	.handle = list_targets,
};
ROUTE(list_route);

static const struct route add_route = {
	.method = "POST", .path = TARGETS_PATH, .fields = "pid", .handle = add_target
};
ROUTE(add_route);

static const struct route get_route = { .method = "GET",
					.path = TARGETS_PATH "/{target}",
					.handle = get_target };
ROUTE(get_route);

static const struct route change_route = {
	.method = "PATCH",
	.path = TARGETS_PATH "/{target}",
	.fields = "interval_seconds method suspended",
	.handle = change_target,
};
ROUTE(change_route);

static const struct route delete_route = {
	.method = "DELETE",
	.path = TARGETS_PATH "/{target}",
	.handle = delete_target,
};
ROUTE(delete_route);
