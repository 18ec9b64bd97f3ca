#include "protocol/dump.h"

static const struct field order_fields[] = {
	FIELD(struct dump_order, modified_at_ms),
	FIELD(struct dump_order, spool_bytes),
	FIELD(struct dump_order, memory_bytes),
	FIELD(struct dump_order, values_bytes),
};
const struct record_type dump_order_record = RECORD_TYPE(struct dump_order, order_fields);

const struct warden_request read_dump_request = {
	.name = "read_dump",
	.argument = &dump_order_record,
	.progress = &capture_news_record,
	.timeout_seconds = 3600,
};
