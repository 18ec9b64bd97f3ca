#include "base/log.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static enum log_level threshold = LOG_LEVEL_INFO;

/* The first conversion of a time opens the zone file, which a confined process may not. */
static __attribute__((constructor)) void load_time_zone(void)
{
	tzset();
}

void log_set_level(enum log_level level)
{
	threshold = level;
}

void log_line(enum log_level level, const char *format, ...)
{
	static const char *const prefixes[] = { "error: ", "warning: ", "", "debug: " };
	if (level > threshold)
		return;
	int saved = errno;
	char message[3072], now[CLOCK_TEXT_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);

	_cleanup_buffer_ struct buffer line = { 0 };
	buffer_printf(&line, "%s heapwatch: %s", clock_format(clock_wall_ms(), now), prefixes[level]);
	text_append_printable(&line, message);
	buffer_puts(&line, "\n");
	error_destroy(io_write_all(STDERR_FILENO, line.data, line.size));
	errno = saved;
}

void log_and_destroy(struct error *err)
{
	if (err)
		log_warning("%s", err->message);
	error_destroy(err);
}
