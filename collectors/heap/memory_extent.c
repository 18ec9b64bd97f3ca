#include "heap/memory_extent.h"

static const struct field extent_fields[] = {
	FIELD(struct memory_extent, address),
	FIELD(struct memory_extent, size),
	FIELD(struct memory_extent, offset),
};
const struct record_type memory_extent_record = RECORD_TYPE(struct memory_extent, extent_fields);
