/* The log: one write of one line to standard error, with foreign text escaped. Thread-safe. */
#pragma once

#include "base/error.h"

enum log_level { LOG_LEVEL_ERROR, LOG_LEVEL_WARNING, LOG_LEVEL_INFO, LOG_LEVEL_DEBUG };

/* Lines less severe than this are dropped; the default is LOG_LEVEL_INFO. */
void log_set_level(enum log_level level);

PRINTF_LIKE(2, 3) void log_line(enum log_level level, const char *format, ...);
#define log_error(...) log_line(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_line(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_line(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_line(LOG_LEVEL_DEBUG, __VA_ARGS__)

/* For an error that ends here: logs "context: message" as a warning, and destroys it. Accepts NULL. */
#define log_failure(err, ...) log_and_destroy(error_wrap(err, __VA_ARGS__))
void log_and_destroy(struct error *err);
