/* Sizes, counts and durations as people type and read them. Parse errors are ERROR_INVALID. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* "4096", "512MB", "512 MiB", "1.5g". K, M, G and T are powers of 1024, however they are spelled. */
struct error *units_parse_size(const char *text, uint64_t *ret);
/* "250ms", "90s", "5 min", "1h30m", "2 days", in milliseconds. Only 0 may go without a unit. */
struct error *units_parse_duration(const char *text, uint64_t *ret);
/* Decimal digits and nothing else. */
struct error *units_parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *ret);

/* Returned by value, so that `units_size(bytes).text` can be an argument of printf. */
struct units_text {
	char text[32];
};

/* Each gives "unknown" for an unknown figure. */
struct units_text units_size(uint64_t bytes);  /* "212 MiB", "1.50 GiB" */
struct units_text units_count(uint64_t count); /* "48,000" */
struct units_text units_duration(double ms);   /* "23 ms", "1.5 s", "4 min", "2.5 h" */
