#include "model/runtime_memory.h"

#include "base/record.h"

static const struct field range_fields[] = {
	FIELD(struct runtime_range, start),
	FIELD(struct runtime_range, used_end),
	FIELD(struct runtime_range, committed_end),
	FIELD(struct runtime_range, end),
	FIELD_ENUM(struct runtime_range, kind, RUNTIME_RANGE_KIND_COUNT),
	FIELD(struct runtime_range, heap),
};
const struct record_type runtime_range_record = RECORD_TYPE(struct runtime_range, range_fields);

static const struct field memory_fields[] = {
	FIELD_LIST(struct runtime_memory, ranges, range_count, &runtime_range_record),
};
const struct record_type runtime_memory_record = RECORD_TYPE(struct runtime_memory, memory_fields);
