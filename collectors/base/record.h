/*
 * A table of fields describes a plain struct, and one checked binary codec derives from it. It
 * carries the messages between our processes and the sections of a snapshot file.
 *
 *	static const struct field order_fields[] = {
 *		FIELD(struct order, bytes),
 *		FIELD_ENUM(struct order, state, ORDER_STATE_COUNT),
 *		FIELD_LIST(struct order, lines, line_count, &line_record),
 *	};
 *	const struct record_type order_record = RECORD_TYPE(struct order, order_fields);
 *
 * Fields are stored under their member's name, so never rename one that was released, and add
 * values to an enumeration only at its end. A reader skips fields that it does not know, and leaves
 * those that are missing unknown. docs/snapshot-format.md gives the bytes.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/packed.h"
#include "base/util.h"

/* These numbers are stored. */
enum field_kind {
	FIELD_KIND_BOOL,
	FIELD_KIND_UNSIGNED,
	FIELD_KIND_SIGNED,
	FIELD_KIND_REAL,
	FIELD_KIND_STRING,
	FIELD_KIND_RECORD,
	FIELD_KIND_LIST,
	FIELD_KIND_COLUMN,
	FIELD_KIND_DELTA_COLUMN,
	FIELD_KIND_STRINGS,
};

struct field {
	const char *name;
	enum field_kind kind;
	size_t offset;
	size_t size;			  /* of the member; for a column, of one item */
	uint64_t limit;			  /* if not 0, values must be below it */
	const struct record_type *record; /* of a record, or of a list's items */
	size_t count_offset;		  /* where a list's or column's size_t count is */
	size_t fixed_count;		  /* of an array of records in place */
	bool optional;			  /* the reader accepts a NULL string */
	bool packed;			  /* the column's member is a struct packed */
};

struct record_type {
	size_t size;
	const struct field *fields;
	size_t field_count;
};

#define RECORD_TYPE(type, table)                                                                             \
	{                                                                                                    \
		.size = sizeof(type), .fields = (table), .field_count = ARRAY_SIZE(table)                    \
	}

/* clang-format off */
#define FIELD_MEMBER(type, member) (((type *)0)->member)
#define FIELD_AT(type, member, field_kind) .name = #member, .kind = (field_kind), .offset = offsetof(type, member)
#define FIELD_SCALAR(type, member)                                                                           \
	FIELD_AT(type, member, _Generic(FIELD_MEMBER(type, member),                                          \
		bool: FIELD_KIND_BOOL, double: FIELD_KIND_REAL,                                              \
		uint8_t: FIELD_KIND_UNSIGNED, uint16_t: FIELD_KIND_UNSIGNED,                                 \
		uint32_t: FIELD_KIND_UNSIGNED, uint64_t: FIELD_KIND_UNSIGNED,                                \
		int32_t: FIELD_KIND_SIGNED, int64_t: FIELD_KIND_SIGNED,                                      \
		char *: FIELD_KIND_STRING, const char *: FIELD_KIND_STRING)),                                \
	.size = sizeof(FIELD_MEMBER(type, member))
#define FIELD_COUNTED(type, member, count, field_kind)                                                       \
	FIELD_AT(type, member, field_kind), .size = sizeof(*FIELD_MEMBER(type, member)),                     \
	.count_offset = _Generic(FIELD_MEMBER(type, count), size_t: offsetof(type, count))

/* A bool, an integer, a double, or a string that is never NULL. */
#define FIELD(type, member) { FIELD_SCALAR(type, member) }
/* A string that may be NULL. */
#define FIELD_NULLABLE(type, member) { FIELD_SCALAR(type, member), .optional = true }
/* An enumeration, or any unsigned member, whose value is below `count`. */
#define FIELD_ENUM(type, member, count) { FIELD_SCALAR(type, member), .limit = (count) }
/* A struct in place, and a fixed array of them. */
#define FIELD_RECORD(type, member, of) { FIELD_AT(type, member, FIELD_KIND_RECORD), .record = (of), .fixed_count = 1 }
#define FIELD_ARRAY(type, member, of)                                                                        \
	{ FIELD_AT(type, member, FIELD_KIND_RECORD), .record = (of), .fixed_count = ARRAY_SIZE(FIELD_MEMBER(type, member)) }
/* A pointer to `count` structs, or to `count` strings. The count needs no field of its own. */
#define FIELD_LIST(type, member, count, of) { FIELD_COUNTED(type, member, count, FIELD_KIND_LIST), .record = (of) }
#define FIELD_STRINGS(type, member, count) { FIELD_COUNTED(type, member, count, FIELD_KIND_STRINGS) }
/* A pointer to `count` unsigned integers of any width. Columns that share a count must agree on it. */
#define FIELD_COLUMN(type, member, count) { FIELD_COUNTED(type, member, count, FIELD_KIND_COLUMN) }
/* Likewise, stored as differences: smaller when each value is near the one before. */
#define FIELD_DELTA_COLUMN(type, member, count) { FIELD_COUNTED(type, member, count, FIELD_KIND_DELTA_COLUMN) }
/* A struct packed that is stored as either kind of column, of `item` integers. */
#define FIELD_PACKED(type, member, count, item, field_kind)                                                  \
	{ FIELD_AT(type, member, field_kind), .size = sizeof(item), .count_offset = offsetof(type, count),   \
	  .packed = _Generic(FIELD_MEMBER(type, member), struct packed: true) }
/* clang-format on */

/* Makes every uint64_t UNKNOWN, every double NAN and all else zero, in nested records too. */
void record_init_unknown(const struct record_type *type, void *value);

void record_encode(const struct record_type *type, const void *value, struct buffer *out);

/*
 * The same bytes in pieces that can be made apart: for each field its head, and then its parts. Only a long
 * column has several parts. `size` is that of the field's parts together.
 */
void record_encode_head(const struct record_type *type, const struct field *field, uint64_t size,
			struct buffer *out);
size_t record_count_parts(const struct field *field, const void *value);
void record_encode_part(const struct field *field, const void *value, size_t part, struct buffer *out);

/*
 * Fills `value` from untrusted bytes; its strings and lists belong to `arena`. Widths, limits and
 * NULLs are checked, but not what the numbers mean: an index is still the caller's to check.
 */
struct error *record_decode(const struct record_type *type, struct cursor *in, struct arena *arena,
			    void *value);
/* Likewise, with several threads for long columns. The bytes must be private memory, and are freed as they
 * are read. */
struct error *record_consume(const struct record_type *type, struct cursor *in, struct arena *arena,
			     void *value);
