#include "base/record.h"

#include "base/cleanup.h"
#include "base/record_column.h"
#include "base/unknown.h"
#include "base/vector.h"

enum { MAX_STORED_FIELDS = 128, MAX_DEPTH = 16, LONG_COLUMN = 1 << 16 };

typedef VECTOR(struct column_decoder) column_list;

struct stored_field {
	const char *name;
	uint8_t kind;
	struct cursor values;
};

/* Where decoded rows go. */
struct rows {
	char *first;
	size_t count, stride;
	struct arena *arena;
	unsigned depth;
	column_list *put_off; /* where long columns of a single row wait, or NULL */
};

static struct error *decode_rows(const struct record_type *type, struct cursor *in, const struct rows *rows);

void record_init_unknown(const struct record_type *type, void *value)
{
	memset(value, 0, type->size);
	for (const struct field *field = type->fields; field < type->fields + type->field_count; field++) {
		char *member = (char *)value + field->offset;
		if (field->kind == FIELD_KIND_UNSIGNED && field->size == sizeof(uint64_t) && !field->limit)
			*(uint64_t *)member = UNKNOWN;
		else if (field->kind == FIELD_KIND_REAL)
			*(double *)member = NAN;
		for (size_t i = 0; i < field->fixed_count; i++)
			record_init_unknown(field->record, member + i * field->record->size);
	}
}

static struct error *decode_integer(const struct field *field, struct cursor *in, char *member)
{
	uint64_t value, largest = field->kind == FIELD_KIND_BOOL ? 1 : largest_of(field->size);
	TRY(cursor_varint(in, &value));
	if (value > (field->limit ? field->limit - 1 : largest))
		return field_out_of_range(field, in);
	if (field->kind == FIELD_KIND_SIGNED)
		value = unzigzag(value);
	memcpy(member, &value, field->size);
	return NULL;
}

static struct error *decode_string(const struct field *field, struct cursor *in, struct arena *arena,
				   const char **ret)
{
	uint8_t present;
	const char *text;
	TRY(cursor_u8(in, &present));
	if (!present)
		return field->optional ? NULL : cursor_error(in, "%s has no value", field->name);
	TRY(cursor_string(in, &text));
	TRY_ALLOC(*ret = arena_strdup(arena, text));
	return NULL;
}

static struct error *decode_items(const struct field *field, struct cursor *in, const struct rows *items)
{
	if (field->kind == FIELD_KIND_LIST) {
		for (size_t i = 0; i < items->count; i++)
			record_init_unknown(field->record, items->first + i * items->stride);
		return decode_rows(field->record, in, items);
	}
	for (size_t i = 0; i < items->count; i++)
		TRY(decode_string(field, in, items->arena, (const char **)items->first + i));
	return NULL;
}

static struct error *decode_column(const struct field *field, struct cursor *in, size_t count,
				   const struct rows *rows, char *row)
{
	struct column_decoder decoder;
	TRY(column_decoder_init(&decoder, field, *in, count, rows->arena, row));
	if (rows->put_off && count >= LONG_COLUMN) {
		TRY_ALLOC(vector_push(rows->put_off, decoder));
		return NULL;
	}
	TRY(column_decode(&decoder));
	*in = decoder.in;
	return NULL;
}

static struct error *decode_counted(const struct field *field, struct cursor *in, const struct rows *rows,
				    char *row)
{
	uint64_t count;
	size_t *shared_count = (size_t *)(row + field->count_offset);
	TRY(cursor_varint(in, &count));
	if (!count)
		return NULL;
	/* Every item takes at least a byte, which bounds what a few bytes can make us allocate. */
	if (count > cursor_left(in) || (*shared_count && *shared_count != count))
		return cursor_error(in, "%s has the wrong number of items", field->name);
	*shared_count = count;
	if (field->kind == FIELD_KIND_COLUMN || field->kind == FIELD_KIND_DELTA_COLUMN)
		return decode_column(field, in, count, rows, row);
	struct rows items = { arena_alloc(rows->arena, count, field->size),
			      count,
			      field->size,
			      rows->arena,
			      rows->depth + 1,
			      NULL };
	TRY_ALLOC(items.first);
	*(void **)(row + field->offset) = items.first;
	return decode_items(field, in, &items);
}

static struct error *decode_value(const struct field *field, struct cursor *in, const struct rows *rows,
				  char *row)
{
	char *member = row + field->offset;
	switch (field->kind) {
	case FIELD_KIND_BOOL:
	case FIELD_KIND_UNSIGNED:
	case FIELD_KIND_SIGNED:
		return decode_integer(field, in, member);
	case FIELD_KIND_REAL:
		return cursor_read(in, member, sizeof(double));
	case FIELD_KIND_STRING:
		return decode_string(field, in, rows->arena, (const char **)member);
	default:
		return decode_counted(field, in, rows, row);
	}
}

static struct error *decode_field(const struct field *field, struct cursor *in, const struct rows *rows)
{
	if (field->kind != FIELD_KIND_RECORD) {
		for (size_t i = 0; i < rows->count; i++)
			TRY(decode_value(field, in, rows, rows->first + i * rows->stride));
		return NULL;
	}
	uint64_t stored_count;
	TRY(cursor_varint(in, &stored_count));
	for (size_t i = 0; i < MIN(stored_count, field->fixed_count); i++) {
		struct rows nested = *rows;
		nested.first += field->offset + i * field->record->size;
		TRY(decode_rows(field->record, in, &nested));
	}
	return NULL;
}

/* Whatever was stored, no pointer that the table promises may be left NULL. */
static struct error *check_pointers(const struct record_type *type, const char *row, const struct cursor *in)
{
	for (const struct field *field = type->fields; field < type->fields + type->field_count; field++) {
		const char *member = row + field->offset;
		for (size_t i = 0; i < field->fixed_count; i++)
			TRY(check_pointers(field->record, member + i * field->record->size, in));
		bool counted = field->kind > FIELD_KIND_RECORD;
		bool needed = counted ? *(const size_t *)(row + field->count_offset) != 0
				      : field->kind == FIELD_KIND_STRING;
		if (needed && !field->optional && !*(const void *const *)member)
			return cursor_error(in, "%s is missing", field->name);
	}
	return NULL;
}

static struct error *take_stored_field(struct cursor *in, struct stored_field *ret)
{
	uint64_t size;
	TRY(cursor_string(in, &ret->name));
	TRY(cursor_u8(in, &ret->kind));
	TRY(cursor_u64(in, &size));
	return cursor_slice(in, size, &ret->values);
}

static struct error *decode_rows(const struct record_type *type, struct cursor *in, const struct rows *rows)
{
	uint64_t stored_count;
	bool seen[MAX_STORED_FIELDS] = { false };
	TRY(cursor_varint(in, &stored_count));
	if (stored_count > MAX_STORED_FIELDS || type->field_count > MAX_STORED_FIELDS ||
	    rows->depth > MAX_DEPTH)
		return cursor_error(in, "a record has too many fields or levels");
	while (stored_count--) {
		struct stored_field stored;
		TRY(take_stored_field(in, &stored));
		size_t i = 0;
		while (i < type->field_count && strcmp(type->fields[i].name, stored.name) != 0)
			i++;
		if (i == type->field_count)
			continue;
		if (seen[i] || stored.kind != type->fields[i].kind)
			return cursor_error(in, "%s is repeated or of the wrong kind", stored.name);
		seen[i] = true;
		TRY(decode_field(&type->fields[i], &stored.values, rows));
	}
	for (size_t i = 0; i < rows->count; i++)
		TRY(check_pointers(type, rows->first + i * rows->stride, in));
	return NULL;
}

struct error *record_decode(const struct record_type *type, struct cursor *in, struct arena *arena,
			    void *value)
{
	record_init_unknown(type, value);
	return decode_rows(type, in, &(struct rows){ value, 1, type->size, arena, 0, NULL });
}

struct error *record_consume(const struct record_type *type, struct cursor *in, struct arena *arena,
			     void *value)
{
	_cleanup_vector_ column_list put_off = { 0 };
	record_init_unknown(type, value);
	TRY(decode_rows(type, in, &(struct rows){ value, 1, type->size, arena, 0, &put_off }));
	return put_off.count ? columns_consume(put_off.items, put_off.count, arena) : NULL;
}
