#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are copied as they lie in memory");
_Static_assert(offsetof(struct buffer, capacity) == offsetof(VECTOR(char), capacity), "grows as a vector");

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

struct error *buffer_check(const struct buffer *buffer)
{
	return buffer->failed ? error_no_memory() : NULL;
}

const char *buffer_text(const struct buffer *buffer)
{
	return buffer->size ? buffer->data : "";
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
	if (size < buffer->size)
		buffer->data[buffer->size = size] = '\0';
}

char *buffer_reserve(struct buffer *buffer, size_t size)
{
	if (!buffer->failed && size >= buffer->capacity - buffer->size)
		buffer->failed = size > SIZE_MAX / 2 || !vector_grow(buffer, buffer->size + size + 1, 1);
	return buffer->failed ? NULL : buffer->data + buffer->size;
}

void buffer_commit(struct buffer *buffer, size_t size)
{
	buffer->size += size;
	buffer->data[buffer->size] = '\0';
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
	char *room = buffer_reserve(buffer, size);
	if (!room)
		return;
	if (size)
		memcpy(room, bytes, size);
	buffer_commit(buffer, size);
}

void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t wanted = 128;;) {
		char *room = buffer_reserve(buffer, wanted);
		if (!room)
			return;
		va_list arguments;
		va_start(arguments, format);
		size_t length = (size_t)vsnprintf(room, wanted + 1, format, arguments);
		va_end(arguments);
		if (length <= wanted) {
			buffer_commit(buffer, length);
			return;
		}
		wanted = length;
	}
}

void buffer_u8(struct buffer *buffer, uint8_t value)
{
	buffer_append(buffer, &value, sizeof(value));
}

void buffer_u16(struct buffer *buffer, uint16_t value)
{
	buffer_append(buffer, &value, sizeof(value));
}

void buffer_u32(struct buffer *buffer, uint32_t value)
{
	buffer_append(buffer, &value, sizeof(value));
}

void buffer_u64(struct buffer *buffer, uint64_t value)
{
	buffer_append(buffer, &value, sizeof(value));
}

void buffer_varint(struct buffer *buffer, uint64_t value)
{
	char *room = buffer_reserve(buffer, VARINT_MAX);
	if (room)
		buffer_commit(buffer, (size_t)(varint_put(room, value) - room));
}
