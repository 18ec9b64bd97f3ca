#include "protocol/capture.h"

static const struct field argument_fields[] = {
	FIELD_ENUM(struct capture_argument, method, CAPTURE_METHOD_COUNT),
	FIELD(struct capture_argument, max_pause_ms),
	FIELD(struct capture_argument, observe_only),
	FIELD(struct capture_argument, wait_out_background_gc),
	FIELD(struct capture_argument, may_force_gc),
	FIELD(struct capture_argument, values_bytes),
	FIELD_NULLABLE(struct capture_argument, rest_reason),
};
const struct record_type capture_argument_record = RECORD_TYPE(struct capture_argument, argument_fields);

static const struct field news_fields[] = {
	FIELD_ENUM(struct capture_news, phase, PHASE_COUNT),
	FIELD_ENUM(struct capture_news, permille, 1001),
	FIELD(struct capture_news, paused_ns),
	FIELD(struct capture_news, charged_target),
	FIELD(struct capture_news, target_died),
};
const struct record_type capture_news_record = RECORD_TYPE(struct capture_news, news_fields);

static const struct field outcome_fields[] = {
	FIELD_ENUM(struct capture_outcome, outcome, ATTEMPT_OUTCOMES),
};
const struct record_type capture_outcome_record = RECORD_TYPE(struct capture_outcome, outcome_fields);

static const struct field orders_fields[] = {
	FIELD_RECORD(struct walker_orders, argument, &capture_argument_record),
	FIELD_RECORD(struct walker_orders, process, &process_description_type),
	FIELD(struct walker_orders, started_at_ns),
	FIELD(struct walker_orders, runtime_base),
	FIELD_COLUMN(struct walker_orders, settings, settings_size),
	FIELD(struct walker_orders, host_total_bytes),
	FIELD(struct walker_orders, container_limit_bytes),
	FIELD(struct walker_orders, clock_offset_ns),
	FIELD_NULLABLE(struct walker_orders, regions_refusal),
	FIELD_NULLABLE(struct walker_orders, heap_refusal),
};
const struct record_type walker_orders_record = RECORD_TYPE(struct walker_orders, orders_fields);

static const struct field path_fields[] = {
	FIELD(struct assembly_path, path),
};
const struct record_type assembly_path_record = RECORD_TYPE(struct assembly_path, path_fields);

/* The limits keep sums of these from overflowing. */
static const struct field needs_fields[] = {
	FIELD_ENUM(struct heap_needs, heap_bytes, PLAN_MAX_FIGURE),
	FIELD_ENUM(struct heap_needs, committed_bytes, PLAN_MAX_FIGURE),
	FIELD_ENUM(struct heap_needs, young_bytes, PLAN_MAX_FIGURE),
	FIELD_ENUM(struct heap_needs, layout_ns, PLAN_MAX_FIGURE),
	FIELD_NULLABLE(struct heap_needs, precopy_refusal),
	FIELD_NULLABLE(struct heap_needs, fork_refusal),
	FIELD_NULLABLE(struct heap_needs, stop_refusal),
};
const struct record_type heap_needs_record = RECORD_TYPE(struct heap_needs, needs_fields);

static const struct field plan_fields[] = {
	FIELD_ENUM(struct capture_plan, method, CAPTURE_METHOD_COUNT),
	FIELD(struct capture_plan, estimated_pause_ns),
	FIELD(struct capture_plan, buffer_bytes),
	FIELD(struct capture_plan, walker_bytes),
	FIELD(struct capture_plan, young_copy_bytes),
	FIELD(struct capture_plan, last_round_bytes),
	FIELD(struct capture_plan, may_give_way),
	FIELD_NULLABLE(struct capture_plan, reason),
};
const struct record_type capture_plan_record = RECORD_TYPE(struct capture_plan, plan_fields);

const struct warden_request capture_request = {
	.name = "capture",
	.argument = &capture_argument_record,
	.result = &capture_outcome_record,
	.progress = &capture_news_record,
	.timeout_seconds = 3600,
};
