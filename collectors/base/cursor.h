/*
 * Bounds-checked reading of bytes that we did not write. Integers are little-endian. Every failure
 * is ERROR_CORRUPT, and says what was being read and where.
 */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *start, *at, *end;
	const char *what; /* for errors: "a Portable PDB" */
};

static inline struct cursor cursor_over(const void *bytes, size_t size, const char *what)
{
	const uint8_t *start = bytes ? bytes : "";
	return (struct cursor){ start, start, start + size, what };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline size_t cursor_offset(const struct cursor *cursor)
{
	return (size_t)(cursor->at - cursor->start);
}

/* "reading WHAT at byte N: PROBLEM". */
ERROR_RESULT PRINTF_LIKE(2, 3) struct error *cursor_error(const struct cursor *cursor, const char *format,
							  ...);
#define cursor_error(...) ERROR_NEVER_NULL(cursor_error(__VA_ARGS__))

static inline struct error *cursor_skip(struct cursor *cursor, uint64_t size)
{
	if (__builtin_expect(size > cursor_left(cursor), 0))
		return cursor_error(cursor, "it ends too soon");
	cursor->at += size;
	return NULL;
}

static inline struct error *cursor_read(struct cursor *cursor, void *out, size_t size)
{
	TRY(cursor_skip(cursor, size));
	memcpy(out, cursor->at - size, size);
	return NULL;
}

static inline struct error *cursor_u8(struct cursor *cursor, uint8_t *ret)
{
	return cursor_read(cursor, ret, sizeof(*ret));
}

static inline struct error *cursor_u16(struct cursor *cursor, uint16_t *ret)
{
	return cursor_read(cursor, ret, sizeof(*ret));
}

static inline struct error *cursor_u32(struct cursor *cursor, uint32_t *ret)
{
	return cursor_read(cursor, ret, sizeof(*ret));
}

static inline struct error *cursor_u64(struct cursor *cursor, uint64_t *ret)
{
	return cursor_read(cursor, ret, sizeof(*ret));
}

/* Unsigned LEB128. */
static inline struct error *cursor_varint(struct cursor *cursor, uint64_t *ret)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		uint8_t byte = *cursor->at++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80) {
			*ret = value;
			return NULL;
		}
	}
	return cursor_error(cursor, "a number is cut short or too long");
}

/* Takes the next `size` bytes as a cursor that cannot see past them, and counts from their start. */
struct error *cursor_slice(struct cursor *cursor, uint64_t size, struct cursor *ret);
/* Moves to an offset from the cursor's start. */
struct error *cursor_seek(struct cursor *cursor, uint64_t offset);
/* A NUL-terminated string, in place. */
struct error *cursor_string(struct cursor *cursor, const char **ret);
/* A NUL-terminated UTF-16 string, as a slice without its NUL: see text_from_utf16. */
struct error *cursor_utf16(struct cursor *cursor, struct cursor *ret);
