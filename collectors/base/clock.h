/* Time. Measure with the monotonic clock; the wall clock can jump, and is for display. */
#pragma once

#include <stdint.h>

uint64_t clock_monotonic_ns(void);
double clock_monotonic_ms(void);
/* Milliseconds since 1970. */
int64_t clock_wall_ms(void);
void clock_sleep_ms(double ms);

enum { CLOCK_TEXT_SIZE = 40 };

/* RFC 3339 in UTC, such as 2026-01-31T09:30:00.250Z. Returns `out`. */
const char *clock_format(int64_t wall_ms, char out[CLOCK_TEXT_SIZE]);
