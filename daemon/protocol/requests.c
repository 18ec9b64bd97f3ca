#include "protocol/requests.h"

#include "diagnostics/session.h"

static const struct field query_fields[] = {
	FIELD(struct process_query, from_run_only),
	FIELD(struct process_query, with_capabilities),
	FIELD(struct process_query, with_denied),
	FIELD(struct process_query, min_age_ms),
	FIELD_LIST(struct process_query, known, known_count, &process_id_type),
};
static const struct record_type query_record = RECORD_TYPE(struct process_query, query_fields);

static const struct field samples_fields[] = {
	FIELD_LIST(struct sample_list, items, count, &process_sample_type),
};
static const struct record_type samples_record = RECORD_TYPE(struct sample_list, samples_fields);

static const struct field number_fields[] = {
	FIELD(struct request_number, value),
};
static const struct record_type number_record = RECORD_TYPE(struct request_number, number_fields);

static const struct field path_fields[] = {
	FIELD(struct request_path, path),
};
static const struct record_type path_record = RECORD_TYPE(struct request_path, path_fields);

static const struct field session_order_fields[] = {
	FIELD_ENUM(struct session_order, kind, SESSION_KIND_COUNT),
	FIELD(struct session_order, buffer_mb),
};
static const struct record_type session_order_record =
	RECORD_TYPE(struct session_order, session_order_fields);

static const struct field ticket_fields[] = {
	FIELD(struct session_ticket, id),
	FIELD(struct session_ticket, clock_offset_ns),
};
static const struct record_type ticket_record = RECORD_TYPE(struct session_ticket, ticket_fields);

static const struct field page_map_order_fields[] = {
	FIELD_COLUMN(struct page_map_order, pids, pid_count),
};
static const struct record_type page_map_order_record =
	RECORD_TYPE(struct page_map_order, page_map_order_fields);

static const struct field progress_fields[] = {
	FIELD(struct page_map_progress, share),
};
static const struct record_type progress_record = RECORD_TYPE(struct page_map_progress, progress_fields);

const struct warden_request list_request = {
	.name = "list",
	.argument = &query_record,
	.result = &process_ids_type,
};
const struct warden_request describe_request = {
	.name = "describe",
	.argument = &query_record,
	.result = &process_description_type,
	.timeout_seconds = 15,
};
const struct warden_request sample_request = {
	.name = "sample",
	.argument = &process_ids_type,
	.result = &samples_record,
	.quick = true,
	.timeout_seconds = 5,
};
const struct warden_request process_end_request = {
	.name = "process_end",
	.argument = &process_id_type,
	.result = &process_end_type,
	.quick = true,
	.timeout_seconds = 5,
};
const struct warden_request headroom_request = {
	.name = "headroom",
	.result = &number_record,
	.quick = true,
	.timeout_seconds = 5,
};
const struct warden_request open_file_request = {
	.name = "open_file",
	.argument = &path_record,
};
const struct warden_request open_secret_request = {
	.name = "open_secret",
	.argument = &path_record,
};
const struct warden_request page_map_request = {
	.name = "page_map",
	.argument = &page_map_order_record,
	.progress = &progress_record,
	.timeout_seconds = 300,
};

/* A forced GC of a very large heap takes minutes. */
const struct warden_request start_session_request = {
	.name = "start_session",
	.argument = &session_order_record,
	.result = &ticket_record,
	.timeout_seconds = 660,
};
const struct warden_request stop_session_request = {
	.name = "stop_session",
	.argument = &ticket_record,
};
const struct warden_request resume_runtime_request = {
	.name = "resume_runtime",
};

const struct warden_request start_tracker_request = {
	.name = "start_tracker",
	.timeout_seconds = 120,
};
const struct warden_request stop_tracker_request = {
	.name = "stop_tracker",
};

const struct warden_request run_start_request = {
	.name = "run_start",
	.result = &number_record,
	.quick = true,
};
const struct warden_request run_signal_request = {
	.name = "run_signal",
	.argument = &number_record,
	.quick = true,
};
const struct warden_request run_status_request = {
	.name = "run_status",
	.result = &process_end_type,
	.quick = true,
};
const struct warden_request run_stop_request = {
	.name = "run_stop",
	.argument = &number_record,
	.quick = true,
};

static const struct field notice_fields[] = { FIELD(struct notice_order, webhook),
					      FIELD(struct notice_order, json) };
static const struct record_type notice_record = RECORD_TYPE(struct notice_order, notice_fields);
const struct warden_request notify_request = {
	.name = "notify",
	.argument = &notice_record,
	.result = &number_record,
};
const struct warden_request forget_session_request = { .name = "forget_session", .argument = &number_record };
