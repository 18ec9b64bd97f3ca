/* A value as a debugger shows it. */
#pragma once

#include "analysis/values/value.h"

enum value_kind {
	VALUE_UNREAD,
	VALUE_NULL,
	VALUE_SCALAR,
	VALUE_STRING,
	VALUE_STRUCT,
	VALUE_OBJECT,
	VALUE_KIND_COUNT
};

/* "unread", "null", "scalar", "string", "struct", "object" */
extern const char *const value_kind_names[VALUE_KIND_COUNT];

struct shown_value {
	enum value_kind kind;
	const char *type;    /* may be NULL */
	uint32_t object;     /* that it refers to, or NO_OBJECT */
	uint64_t length;     /* of a string in UTF-16 units, or of an inline array; else UNKNOWN */
	bool cut;	     /* the text is only its beginning */
	struct value inside; /* of a struct, with a box or a Nullable taken off */
};

/* Appends the text, which is valid UTF-8 but for TEXT_NUL: a string's without quotes, and none for a value
 * that was not read.
 */
struct shown_value value_format(const struct value_view *view, struct value value, struct buffer *out);
struct shown_value value_format_object(const struct value_view *view, uint32_t object, struct buffer *out);
