#include "analysis/values/value_format.h"

#include "analysis/values/scalars.h"
#include "base/text.h"
#include "base/unknown.h"
#include "base/util.h"

enum { LENGTH_BYTES = 4, MAX_DEPTH = 8, MAX_STRUCT_TEXT = 512 };

const char *const value_kind_names[VALUE_KIND_COUNT] = { "unread", "null",   "scalar",
							 "string", "struct", "object" };

/* NOLINTBEGIN(misc-no-recursion): as deep as MAX_DEPTH */
static struct shown_value format(const struct value_view *view, struct value value, int depth,
				 struct buffer *out);

static struct shown_value shown_as(enum value_kind kind, const char *type)
{
	return (struct shown_value){ kind, type, NO_OBJECT, .length = UNKNOWN };
}

static struct shown_value format_string(struct value inside, const char *type, struct buffer *out)
{
	struct shown_value shown = shown_as(inside.size < LENGTH_BYTES ? VALUE_UNREAD : VALUE_STRING, type);
	if (shown.kind == VALUE_UNREAD)
		return shown;
	shown.length = value_length(inside);
	size_t kept = MIN(shown.length, (inside.size - LENGTH_BYTES) / 2);
	shown.cut = kept < shown.length;
	text_from_utf16_with_nuls(out, inside.bytes + LENGTH_BYTES, 2 * kept);
	return shown;
}

/* Where a dump lacks the metadata of an inline array, only its size tells that its one field is not all. */
static bool has_unlisted_elements(const struct value_view *view, struct value value)
{
	enum { SMALLEST_BOX = 24 };
	if (value.type->inline_length || value.type->field_count != 1)
		return value.type->inline_length > value.type->field_count;
	struct value first = value_field_at(view, value, value.type->fields);
	return text_equal(value.type->fields->name, "FixedElementField") ||
	       value.type->base_size > (first.type ? first.type->base_size : SMALLEST_BOX);
}

static struct shown_value format_struct(const struct value_view *view, struct value value, int depth,
					struct buffer *out)
{
	const struct value_type *type = value.type;
	if (text_starts_with(type->name, "System.Nullable<")) {
		if (value_bits(value_member(view, value, "hasValue")))
			return format(view, value_member(view, value, "value"), depth + 1, out);
		buffer_puts(out, "null");
		return shown_as(VALUE_NULL, type->name);
	}
	if (scalar_format_struct(view, value, out))
		return shown_as(VALUE_SCALAR, type->name);

	struct shown_value shown = shown_as(VALUE_STRUCT, type->name);
	size_t start = out->size;
	shown.inside = value;
	shown.length = type->inline_length ?: UNKNOWN;
	buffer_puts(out, "{");
	for (size_t i = 0; i < type->field_count && !shown.cut; i++) {
		buffer_puts(out, i ? ", " : " ");
		if (!type->inline_length) {
			text_append_utf8(out, type->fields[i].name);
			buffer_puts(out, " = ");
		}
		struct shown_value part =
			format(view, value_field_at(view, value, &type->fields[i]), depth + 1, out);
		shown.cut = part.cut || part.kind == VALUE_UNREAD ||
			    (out->size - start > MAX_STRUCT_TEXT && i + 1 < type->field_count);
	}
	shown.cut |= has_unlisted_elements(view, value);
	buffer_puts(out, shown.cut ? "" : " }");
	return shown;
}

static struct shown_value format_object(const struct value_view *view, uint32_t object, int depth,
					struct buffer *out)
{
	uint32_t type_id = graph_type(view->graph, object);
	const struct type *type = &view->types->types[type_id];
	struct value inside = value_of_object(view, object);
	struct shown_value shown = shown_as(VALUE_OBJECT, type->name);
	if (type->is_string) {
		shown = format_string(inside, type->name, out);
	} else if (type_derives_from(view->types, type_id, "System.ValueType")) {
		shown = format(view, value_unwrap(inside), depth + 1, out);
	} else if (type_derives_from(view->types, type_id, "System.Uri")) {
		shown = format(view, value_member(view, inside, "_string"), depth + 1, out);
	} else {
		buffer_puts(out, "{");
		text_append_utf8(out, type_label(type));
		buffer_puts(out, "}");
	}
	shown.type = type->name;
	shown.object = object;
	return shown;
}

static struct shown_value format(const struct value_view *view, struct value value, int depth,
				 struct buffer *out)
{
	uint32_t object = value_target(view, value);
	if (value_is_null(value)) {
		buffer_puts(out, "null");
		return shown_as(VALUE_NULL, NULL);
	}
	if (value.bytes && depth <= MAX_DEPTH) {
		if (object != NO_OBJECT)
			return format_object(view, object, depth, out);
		if (value.element == ELEMENT_VALUE_TYPE && value.type)
			return format_struct(view, value, depth, out);
		const char *type = scalar_format(value, out);
		if (type)
			return shown_as(VALUE_SCALAR, type);
	}
	return shown_as(VALUE_UNREAD, value.type ? value.type->name : NULL);
}
/* NOLINTEND(misc-no-recursion) */

struct shown_value value_format(const struct value_view *view, struct value value, struct buffer *out)
{
	return format(view, value, 0, out);
}

struct shown_value value_format_object(const struct value_view *view, uint32_t object, struct buffer *out)
{
	return format_object(view, object, 0, out);
}
