#include "base/cursor.h"

#include <stdarg.h>
#include <stdio.h>

struct error *(cursor_error)(const struct cursor *cursor, const char *format, ...)
{
	char problem[256];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(problem, sizeof(problem), format, arguments);
	va_end(arguments);
	return error_new(ERROR_CORRUPT, "reading %s at byte %zu: %s", cursor->what, cursor_offset(cursor),
			 problem);
}

struct error *cursor_slice(struct cursor *cursor, uint64_t size, struct cursor *ret)
{
	TRY(cursor_skip(cursor, size));
	*ret = cursor_over(cursor->at - size, size, cursor->what);
	return NULL;
}

struct error *cursor_seek(struct cursor *cursor, uint64_t offset)
{
	if (offset > (size_t)(cursor->end - cursor->start))
		return cursor_error(cursor, "an offset points past the end");
	cursor->at = cursor->start + offset;
	return NULL;
}

struct error *cursor_string(struct cursor *cursor, const char **ret)
{
	const uint8_t *nul = memchr(cursor->at, 0, cursor_left(cursor));
	if (!nul)
		return cursor_error(cursor, "a string has no end");
	*ret = (const char *)cursor->at;
	cursor->at = nul + 1;
	return NULL;
}

struct error *cursor_utf16(struct cursor *cursor, struct cursor *ret)
{
	for (size_t size = 0; size + 2 <= cursor_left(cursor); size += 2) {
		if (!cursor->at[size] && !cursor->at[size + 1]) {
			*ret = cursor_over(cursor->at, size, cursor->what);
			cursor->at += size + 2;
			return NULL;
		}
	}
	return cursor_error(cursor, "a string has no end");
}
