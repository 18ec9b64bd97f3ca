#include "tracer/protocol.h"

static const struct field identity_fields[] = {
	FIELD(struct process_identity, uid),
	FIELD(struct process_identity, gid),
	FIELD(struct process_identity, capabilities),
	FIELD(struct process_identity, program_id),
	FIELD(struct process_identity, executable_device),
	FIELD(struct process_identity, executable_inode),
};
static const struct record_type identity_record = RECORD_TYPE(struct process_identity, identity_fields);

static const struct field guard_fields[] = {
	FIELD(struct guard_orders, floor_bytes),
	FIELD(struct guard_orders, bytes_per_ms),
	FIELD(struct guard_orders, whole_bytes),
};
static const struct record_type guard_record = RECORD_TYPE(struct guard_orders, guard_fields);

static const struct field orders_fields[] = {
	FIELD_RECORD(struct tracer_orders, target, &process_id_type),
	FIELD_RECORD(struct tracer_orders, identity, &identity_record),
	FIELD_ENUM(struct tracer_orders, method, CAPTURE_METHOD_COUNT),
	FIELD(struct tracer_orders, budget_ns),
	FIELD(struct tracer_orders, copy_capacity),
	FIELD(struct tracer_orders, copy_expected),
	FIELD_RECORD(struct tracer_orders, guard, &guard_record),
	FIELD_ENUM(struct tracer_orders, shared_path_length, sizeof(((struct cgroup *)0)->path)),
	FIELD(struct tracer_orders, dies_as_group),
};
const struct record_type tracer_orders_record = RECORD_TYPE(struct tracer_orders, orders_fields);

static const struct field stop_fields[] = {
	FIELD(struct tracer_stop, at_ns),
	FIELD(struct tracer_stop, server_gc_awake),
};
const struct record_type tracer_stop_record = RECORD_TYPE(struct tracer_stop, stop_fields);

static const struct field pause_fields[] = {
	FIELD(struct tracer_pause, duration_ns),
};
const struct record_type tracer_pause_record = RECORD_TYPE(struct tracer_pause, pause_fields);

static const struct field threads_fields[] = {
	FIELD_COLUMN(struct tracer_threads, bytes, size),
};
const struct record_type tracer_threads_record = RECORD_TYPE(struct tracer_threads, threads_fields);

static const struct field range_fields[] = {
	FIELD(struct heap_range, start),
	FIELD(struct heap_range, end),
};
static const struct record_type range_record = RECORD_TYPE(struct heap_range, range_fields);

static const struct field ranges_fields[] = {
	FIELD_LIST(struct tracer_ranges, items, count, &range_record),
};
const struct record_type tracer_ranges_record = RECORD_TYPE(struct tracer_ranges, ranges_fields);

static const struct field round_fields[] = {
	FIELD(struct tracer_round, copied_bytes),
};
const struct record_type tracer_round_record = RECORD_TYPE(struct tracer_round, round_fields);

static const struct field contents_fields[] = {
	FIELD_LIST(struct tracer_contents, extents, extent_count, &memory_extent_record),
	FIELD_LIST(struct tracer_contents, mappings, mapping_count, &range_record),
};
const struct record_type tracer_contents_record = RECORD_TYPE(struct tracer_contents, contents_fields);
