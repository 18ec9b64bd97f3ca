#include "model/capture.h"

#include <string.h>
#include <strings.h>

#include "model/section.h"

static const char *const method_names[] = { "auto", "fork", "copy",   "events",
					    "none", "core", "gcdump", "precopy" };
static const char *const state_names[] = { "complete", "partial", "missing", "not_applicable" };

static const struct field part_fields[] = {
	FIELD(struct capture_part, name),
	FIELD_ENUM(struct capture_part, state, ARRAY_SIZE(state_names)),
	FIELD_NULLABLE(struct capture_part, reason),
};
static const struct record_type part_record = RECORD_TYPE(struct capture_part, part_fields);

static const struct field capture_fields[] = {
	FIELD_RECORD(struct capture, process, &process_description_type),
	FIELD(struct capture, taken_at_ms),
	FIELD(struct capture, frozen_at_ns),
	FIELD_ENUM(struct capture, method, ARRAY_SIZE(method_names)),
	FIELD_NULLABLE(struct capture, method_reason),
	FIELD(struct capture, pause_ns),
	FIELD(struct capture, total_pause_ns),
	FIELD(struct capture, pause_count),
	FIELD(struct capture, observed_only),
	FIELD(struct capture, estimated_pause_ns),
	FIELD(struct capture, duration_ns),
	FIELD(struct capture, had_values),
	FIELD(struct capture, tuning),
	FIELD_LIST(struct capture, parts, part_count, &part_record),
};
static const struct record_type capture_record = RECORD_TYPE(struct capture, capture_fields);

const struct section_type capture_section = { .name = "capture", .record = &capture_record };

const char *capture_method_name(enum capture_method method)
{
	return method_names[method];
}

bool capture_method_can_be_asked(enum capture_method method)
{
	return method < CAPTURE_NONE || method == CAPTURE_PRECOPY;
}

bool capture_method_parse(const char *name, enum capture_method *ret)
{
	for (enum capture_method method = CAPTURE_AUTO; method < CAPTURE_METHOD_COUNT; method++) {
		if (capture_method_can_be_asked(method) && !strcasecmp(name, method_names[method])) {
			*ret = method;
			return true;
		}
	}
	return false;
}

const char *capture_part_state_name(enum capture_part_state state)
{
	return state_names[state];
}

const struct capture_part *capture_find_part(const struct capture *capture, const char *name)
{
	for (size_t i = 0; i < capture->part_count; i++) {
		if (!strcmp(capture->parts[i].name, name))
			return &capture->parts[i];
	}
	return NULL;
}

bool capture_is_complete(const struct capture *capture)
{
	for (size_t i = 0; i < capture->part_count; i++) {
		if (capture->parts[i].state == PART_PARTIAL || capture->parts[i].state == PART_MISSING)
			return false;
	}
	return true;
}
