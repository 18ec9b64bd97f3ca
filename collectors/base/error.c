#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef error_new
#undef error_os
#undef error_no_memory

enum { MESSAGE_MAX = 2048 };

static struct error no_memory = { ERROR_NO_MEMORY, ENOMEM, "out of memory" };

/* The message is `format`, then ": " and `cause` if there is one. */
static PRINTF_LIKE(4, 0) struct error *create(enum error_code code, int errnum, const char *cause,
					      const char *format, va_list arguments)
{
	char text[MESSAGE_MAX];
	vsnprintf(text, sizeof(text), format, arguments);
	size_t size = strlen(text) + (cause ? strlen(cause) + 2 : 0) + 1;
	struct error *err = malloc(sizeof(*err) + size);
	if (!err)
		return &no_memory;
	char *message = (char *)(err + 1);
	snprintf(message, size, "%s%s%s", text, cause ? ": " : "", cause ? cause : "");
	*err = (struct error){ code, errnum, message };
	return err;
}

static enum error_code code_of_errno(int errnum)
{
	switch (errnum) {
	case ENOMEM:
		return ERROR_NO_MEMORY;
	case ENOENT:
		return ERROR_NOT_FOUND;
	case ESRCH:
		return ERROR_GONE;
	case EPERM:
	case EACCES:
		return ERROR_DENIED;
	case ETIMEDOUT:
		return ERROR_TIMEOUT;
	case ENOSPC:
	case EDQUOT:
		return ERROR_NO_SPACE;
	default:
		return ERROR_OS;
	}
}

struct error *error_new(enum error_code code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	struct error *err = create(code, 0, NULL, format, arguments);
	va_end(arguments);
	return err;
}

struct error *error_os(int errnum, const char *format, ...)
{
	char cause[128];
	va_list arguments;
	va_start(arguments, format);
	struct error *err = create(code_of_errno(errnum), errnum, strerror_r(errnum, cause, sizeof(cause)),
				   format, arguments);
	va_end(arguments);
	return err;
}

struct error *error_no_memory(void)
{
	return &no_memory;
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	va_list arguments;
	va_start(arguments, format);
	struct error *wrapped = create(err->code, err->errnum, err->message, format, arguments);
	va_end(arguments);
	error_destroy(err);
	return wrapped;
}

struct error *error_copy(const struct error *err)
{
	struct error *copy = error_new(err->code, "%s", err->message);
	if (copy != &no_memory)
		copy->errnum = err->errnum;
	return copy;
}

void error_destroy(struct error *err)
{
	if (err != &no_memory)
		free(err);
}
