/*
 * Bytes or text being written. The zero value is empty. Running out of memory is remembered and
 * later writes are ignored, so a writer checks once, with buffer_check, at its end.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <stdint.h>

struct buffer {
	char *data; /* followed by a NUL once anything was appended */
	size_t size, capacity;
	bool failed;
};

void buffer_deinit(struct buffer *buffer);
#define _cleanup_buffer_ __attribute__((cleanup(buffer_deinit)))

struct error *buffer_check(const struct buffer *buffer);
/* The contents as a string; never NULL. */
const char *buffer_text(const struct buffer *buffer);
/* Keeps the first `size` bytes. */
void buffer_truncate(struct buffer *buffer, size_t size);

/* Room for `size` more bytes, or NULL. Fill some of it, then say how much with buffer_commit. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_commit(struct buffer *buffer, size_t size);

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_puts(struct buffer *buffer, const char *text);
PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);

/* Little-endian. */
void buffer_u8(struct buffer *buffer, uint8_t value);
void buffer_u16(struct buffer *buffer, uint16_t value);
void buffer_u32(struct buffer *buffer, uint32_t value);
void buffer_u64(struct buffer *buffer, uint64_t value);
/* Unsigned LEB128. */
void buffer_varint(struct buffer *buffer, uint64_t value);

enum { VARINT_MAX = 10 };

/* Whether each of these bytes is a whole varint, and so its own value. */
static inline bool varints_are_bytes(const void *bytes, size_t count)
{
	uint8_t all_bits = 0;
	for (size_t i = 0; i < count; i++)
		all_bits |= ((const uint8_t *)bytes)[i];
	return all_bits < 0x80;
}

/* Writes at most VARINT_MAX bytes, and returns their end. */
static inline char *varint_put(char *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = (char)(value | 0x80);
	*out++ = (char)value;
	return out;
}
