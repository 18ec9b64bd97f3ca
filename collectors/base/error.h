/* Errors. A function that can fail returns one, NULL meaning success; the caller owns it. */
#pragma once

#include <errno.h>

enum error_code {
	ERROR_OTHER,
	ERROR_NO_MEMORY,
	ERROR_OS,	   /* a system call failed in a way that has no better code */
	ERROR_INVALID,	   /* the caller's input is malformed */
	ERROR_NOT_FOUND,   /* no such process, file, snapshot, section... */
	ERROR_DENIED,	   /* not permitted */
	ERROR_GONE,	   /* it existed, but has ended or was dropped */
	ERROR_CONFLICT,	   /* ambiguous, or not possible in the present state */
	ERROR_UNSUPPORTED, /* cannot work on this target, machine or version */
	ERROR_CORRUPT,	   /* foreign or stored bytes make no sense */
	ERROR_LIMIT,	   /* past a stated limit */
	ERROR_BUSY,	   /* try again later */
	ERROR_TIMEOUT,
	ERROR_NO_SPACE,
	ERROR_INCONSISTENT, /* a live structure changed under us: another attempt may succeed */
	ERROR_CODE_COUNT
};

struct error {
	enum error_code code;
	int errnum;	     /* 0 unless a system call failed */
	const char *message; /* one line, for people; may quote foreign text */
};

#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define ERROR_RESULT __attribute__((returns_nonnull, warn_unused_result))

ERROR_RESULT PRINTF_LIKE(2, 3) struct error *error_new(enum error_code code, const char *format, ...);
/* "opening x: No such file or directory", with the code that fits `errnum`. */
ERROR_RESULT PRINTF_LIKE(2, 3) struct error *error_os(int errnum, const char *format, ...);
/* Allocates nothing. */
ERROR_RESULT struct error *error_no_memory(void);
/* Puts "context: " before the message. Consumes `err`; NULL stays NULL. */
PRINTF_LIKE(2, 3) struct error *error_wrap(struct error *err, const char *format, ...);
ERROR_RESULT struct error *error_copy(const struct error *err);
void error_destroy(struct error *err);

/* The static analyzer ignores returns_nonnull, and would follow paths on which a new error is NULL. */
#ifdef __clang_analyzer__
#define ERROR_NEVER_NULL(call) ((call) ?: (__builtin_unreachable(), (struct error *)0))
#else
#define ERROR_NEVER_NULL(call) call
#endif
#define error_new(...) ERROR_NEVER_NULL(error_new(__VA_ARGS__))
#define error_os(...) ERROR_NEVER_NULL(error_os(__VA_ARGS__))
#define error_no_memory() ERROR_NEVER_NULL(error_no_memory())

/* Returns from the calling function if `expression` gives an error. */
#define TRY(expression)                                                                                      \
	do {                                                                                                 \
		struct error *try_error = (expression);                                                      \
		if (try_error)                                                                               \
			return try_error;                                                                    \
	} while (0)

/* Returns "out of memory" from the calling function if `allocated` is NULL or false. */
#define TRY_ALLOC(allocated)                                                                                 \
	do {                                                                                                 \
		if (!(allocated))                                                                            \
			return error_no_memory();                                                            \
	} while (0)

static inline void error_destroyp(struct error **err)
{
	error_destroy(*err);
}
#define _cleanup_error_ __attribute__((cleanup(error_destroyp)))
