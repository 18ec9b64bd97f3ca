#include "model/values.h"

#include "base/cursor.h"
#include "base/util.h"

static const struct field field_fields[] = {
	FIELD(struct value_field, name),
	FIELD(struct value_field, offset),
	FIELD(struct value_field, element),
	FIELD(struct value_field, type),
};
static const struct record_type field_record = RECORD_TYPE(struct value_field, field_fields);

static const struct field member_fields[] = { FIELD(struct enum_member, name),
					      FIELD(struct enum_member, number) };
static const struct record_type member_record = RECORD_TYPE(struct enum_member, member_fields);

static const struct field type_fields[] = {
	FIELD(struct value_type, method_table),
	FIELD_NULLABLE(struct value_type, name),
	FIELD(struct value_type, base_size),
	FIELD(struct value_type, component_size),
	FIELD_LIST(struct value_type, fields, field_count, &field_record),
	FIELD(struct value_type, inline_length),
	FIELD(struct value_type, is_enum),
	FIELD(struct value_type, is_flags),
	FIELD_LIST(struct value_type, members, member_count, &member_record),
};
static const struct record_type type_record = RECORD_TYPE(struct value_type, type_fields);

static const struct field types_fields[] = { FIELD_LIST(struct value_types, types, type_count,
							&type_record) };
const struct record_type value_types_record = RECORD_TYPE(struct value_types, types_fields);

static const struct field values_fields[] = {
	FIELD_RECORD(struct values, types, &value_types_record),
	FIELD(struct values, sampled),
	FIELD_DELTA_COLUMN(struct values, objects, count),
	FIELD_DELTA_COLUMN(struct values, ends, count),
	FIELD_COLUMN(struct values, drawn, count),
};
const struct record_type values_record = RECORD_TYPE(struct values, values_fields);

uint32_t element_size(enum element_type type)
{
	static const uint8_t sizes[] = { [ELEMENT_BOOLEAN] = 1, 2, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8 };
	return type >= ELEMENT_BOOLEAN && type < ARRAY_SIZE(sizes) ? sizes[type] : sizeof(uint64_t);
}

struct error *values_parse(const void *file, size_t size, struct arena *arena, struct values *ret)
{
	struct cursor all = cursor_over(file, size, "the values"), record;
	uint64_t record_size;
	TRY(cursor_seek(&all, size - sizeof(record_size)));
	TRY(cursor_u64(&all, &record_size));
	uint64_t byte_count = size - sizeof(record_size) - record_size;
	TRY(cursor_seek(&all, byte_count));
	TRY(cursor_slice(&all, record_size, &record));
	TRY(record_decode(&values_record, &record, arena, ret));
	ret->bytes = file;
	for (size_t i = 0; i < ret->count; i++)
		if (ret->ends[i] > byte_count || (i && ret->ends[i] < ret->ends[i - 1]))
			return error_new(ERROR_CORRUPT, "the values of an object lie outside their file");
	return NULL;
}
