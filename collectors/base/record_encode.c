/* Rows are written a field at a time, which puts like values together for the compressor. */
#include "base/record.h"

static void encode_rows(const struct record_type *type, const char *rows, size_t count, size_t stride,
			struct buffer *out);

static inline uint64_t load_unsigned(const char *at, size_t size)
{
	uint64_t value = 0;
	memcpy(&value, at, size);
	return value;
}

/* Small magnitudes of either sign become small numbers. */
static inline uint64_t zigzag(uint64_t value, size_t size)
{
	unsigned spare = 64 - 8 * (unsigned)size;
	int64_t extended = (int64_t)(value << spare) >> spare;
	return (uint64_t)extended << 1 ^ (uint64_t)(extended >> 63);
}

static void encode_string(const char *text, struct buffer *out)
{
	buffer_u8(out, text != NULL);
	if (text)
		buffer_append(out, text, strlen(text) + 1);
}

/* Inlined once for each width, since a graph has tens of millions of these. */
static inline __attribute__((always_inline)) void encode_numbers(const char *items, size_t count, size_t size,
								 bool delta, struct buffer *out)
{
	enum { BATCH = 4096 };
	uint64_t previous = 0;
	for (size_t i = 0; i < count;) {
		char *start = buffer_reserve(out, (size_t)BATCH * VARINT_MAX), *at = start;
		if (!start)
			return;
		for (size_t end = MIN(count, i + BATCH); i < end; i++) {
			uint64_t value = load_unsigned(items + i * size, size);
			at = varint_put(at, delta ? zigzag(value - previous, size) : value);
			previous = value;
		}
		buffer_commit(out, (size_t)(at - start));
	}
}

static void encode_column(const struct field *field, const char *items, size_t count, struct buffer *out)
{
	bool delta = field->kind == FIELD_KIND_DELTA_COLUMN;
	if (field->size == 1)
		encode_numbers(items, count, 1, delta, out);
	else if (field->size == 2)
		encode_numbers(items, count, 2, delta, out);
	else if (field->size == 4)
		encode_numbers(items, count, 4, delta, out);
	else
		encode_numbers(items, count, 8, delta, out);
}

static void encode_counted(const struct field *field, const char *row, struct buffer *out)
{
	const char *items = *(const char *const *)(row + field->offset);
	size_t count = items ? *(const size_t *)(row + field->count_offset) : 0;
	buffer_varint(out, count);
	if (!count)
		return;
	if (field->kind == FIELD_KIND_LIST)
		encode_rows(field->record, items, count, field->record->size, out);
	else if (field->kind == FIELD_KIND_STRINGS)
		for (size_t i = 0; i < count; i++)
			encode_string(((const char *const *)items)[i], out);
	else
		encode_column(field, items, count, out);
}

static void encode_value(const struct field *field, const char *row, struct buffer *out)
{
	const char *member = row + field->offset;
	switch (field->kind) {
	case FIELD_KIND_BOOL:
	case FIELD_KIND_UNSIGNED:
		buffer_varint(out, load_unsigned(member, field->size));
		break;
	case FIELD_KIND_SIGNED:
		buffer_varint(out, zigzag(load_unsigned(member, field->size), field->size));
		break;
	case FIELD_KIND_REAL:
		buffer_append(out, member, sizeof(double));
		break;
	case FIELD_KIND_STRING:
		encode_string(*(const char *const *)member, out);
		break;
	default:
		encode_counted(field, row, out);
	}
}

static void encode_field(const struct field *field, const char *rows, size_t count, size_t stride,
			 struct buffer *out)
{
	if (field->kind != FIELD_KIND_RECORD) {
		for (size_t i = 0; i < count; i++)
			encode_value(field, rows + i * stride, out);
		return;
	}
	buffer_varint(out, field->fixed_count);
	for (size_t i = 0; i < field->fixed_count; i++)
		encode_rows(field->record, rows + field->offset + i * field->record->size, count, stride,
			    out);
}

static void encode_rows(const struct record_type *type, const char *rows, size_t count, size_t stride,
			struct buffer *out)
{
	buffer_varint(out, type->field_count);
	for (const struct field *field = type->fields; field < type->fields + type->field_count; field++) {
		buffer_append(out, field->name, strlen(field->name) + 1);
		buffer_u8(out, (uint8_t)field->kind);
		buffer_u64(out, 0);
		size_t start = out->size;
		encode_field(field, rows, count, stride, out);
		uint64_t size = out->size - start;
		if (!out->failed)
			memcpy(out->data + start - sizeof(size), &size, sizeof(size));
	}
}

void record_encode(const struct record_type *type, const void *value, struct buffer *out)
{
	encode_rows(type, value, 1, type->size, out);
}
