/* Rows are written a field at a time, which puts like values together for the compressor. */
#include "base/record.h"

#define PART_ITEMS ((size_t)4096 * PACKED_BLOCK)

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

static bool is_column(const struct field *field)
{
	return field->kind == FIELD_KIND_COLUMN || field->kind == FIELD_KIND_DELTA_COLUMN;
}

static size_t count_items(const struct field *field, const char *row)
{
	return *(const void *const *)(row + field->offset) ? *(const size_t *)(row + field->count_offset) : 0;
}

/* Inlined once for each width, since a graph has tens of millions of these. */
static inline __attribute__((always_inline)) char *encode_numbers(const struct field *field,
								  const char *items, size_t count,
								  size_t size, uint64_t previous, char *at)
{
	bool delta = field->kind == FIELD_KIND_DELTA_COLUMN;
	size_t stored_size = field->size;
	for (size_t i = 0; i < count; i++) {
		uint64_t value = load_unsigned(items + i * size, size);
		at = varint_put(at, delta ? zigzag(value - previous, stored_size) : value);
		previous = value;
	}
	return at;
}

/* Most blocks need a byte for each number, which the compiler can do many at a time. The first is the one
 * before them. */
static bool encode_as_bytes(const uint32_t numbers[1 + PACKED_BLOCK], bool delta, char *restrict out)
{
	uint32_t all_bits = 0, mask = delta ? UINT32_MAX : 0;
	for (size_t i = 0; i < PACKED_BLOCK; i++) {
		/* A fall has high bits. */
		uint32_t rise = numbers[i + 1] - (numbers[i] & mask), stored = rise + (rise & mask);
		all_bits |= rise | stored;
		out[i] = (char)stored;
	}
	return all_bits < 0x80;
}

static char *encode_block(const struct field *field, const void *member, size_t first, size_t count, char *at)
{
	if (field->packed) {
		uint32_t numbers[1 + PACKED_BLOCK];
		packed_get_block(member, first, numbers + 1);
		numbers[0] = first ? packed_get(member, first - 1) : 0;
		if (count == PACKED_BLOCK &&
		    encode_as_bytes(numbers, field->kind == FIELD_KIND_DELTA_COLUMN, at))
			return at + PACKED_BLOCK;
		return encode_numbers(field, (char *)(numbers + 1), count, 4, numbers[0], at);
	}
	const char *items = *(const char *const *)member + first * field->size;
	if (field->size == 1 && field->kind == FIELD_KIND_COLUMN && count == PACKED_BLOCK &&
	    varints_are_bytes(items, PACKED_BLOCK))
		return mempcpy(at, items, PACKED_BLOCK);
	uint64_t previous = first ? load_unsigned(items - field->size, field->size) : 0;
	return field->size == 1	  ? encode_numbers(field, items, count, 1, previous, at)
	       : field->size == 2 ? encode_numbers(field, items, count, 2, previous, at)
	       : field->size == 4 ? encode_numbers(field, items, count, 4, previous, at)
				  : encode_numbers(field, items, count, 8, previous, at);
}

/* Its items from `first`, which starts a block, up to `end`. */
static void encode_column(const struct field *field, const char *row, size_t first, size_t end,
			  struct buffer *out)
{
	for (; first < end; first += PACKED_BLOCK) {
		char *start = buffer_reserve(out, (size_t)PACKED_BLOCK * VARINT_MAX);
		if (!start)
			return;
		buffer_commit(out, (size_t)(encode_block(field, row + field->offset, first,
							 MIN(end - first, (size_t)PACKED_BLOCK), start) -
					    start));
	}
}

static void encode_counted(const struct field *field, const char *row, struct buffer *out)
{
	const char *items = *(const char *const *)(row + field->offset);
	size_t count = count_items(field, row);
	buffer_varint(out, count);
	if (!count)
		return;
	if (field->kind == FIELD_KIND_LIST)
		encode_rows(field->record, items, count, field->record->size, out);
	else if (field->kind == FIELD_KIND_STRINGS)
		for (size_t i = 0; i < count; i++)
			encode_string(((const char *const *)items)[i], out);
	else
		encode_column(field, row, 0, count, out);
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

void record_encode_head(const struct record_type *type, const struct field *field, uint64_t size,
			struct buffer *out)
{
	if (field == type->fields)
		buffer_varint(out, type->field_count);
	buffer_append(out, field->name, strlen(field->name) + 1);
	buffer_u8(out, (uint8_t)field->kind);
	buffer_u64(out, size);
}

static void encode_rows(const struct record_type *type, const char *rows, size_t count, size_t stride,
			struct buffer *out)
{
	for (const struct field *field = type->fields; field < type->fields + type->field_count; field++) {
		record_encode_head(type, field, 0, out);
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

size_t record_count_parts(const struct field *field, const void *value)
{
	return is_column(field) ? count_items(field, value) / PART_ITEMS + 1 : 1;
}

void record_encode_part(const struct field *field, const void *value, size_t part, struct buffer *out)
{
	if (!is_column(field)) {
		encode_field(field, value, 1, 0, out);
		return;
	}
	size_t count = count_items(field, value);
	if (!part)
		buffer_varint(out, count);
	encode_column(field, value, part * PART_ITEMS, MIN((part + 1) * PART_ITEMS, count), out);
}
