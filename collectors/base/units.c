#include "base/units.h"

#include "base/unknown.h"
#include "base/util.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LARGEST_AMOUNT 9e15 /* a double holds every integer up to here */

struct unit {
	const char *spellings; /* each between spaces */
	double factor;
};

static const struct unit sizes[] = {
	{ "  b byte bytes ", 1 },    { " k kb kib ki ", 0x1p10 }, { " m mb mib mi ", 0x1p20 },
	{ " g gb gib gi ", 0x1p30 }, { " t tb tib ti ", 0x1p40 }, { 0 },
};

static const struct unit durations[] = {
	{ " ms msec millisecond milliseconds ", 1 },
	{ " s sec secs second seconds ", 1e3 },
	{ " m min mins minute minutes ", 60e3 },
	{ " h hr hrs hour hours ", 3600e3 },
	{ " d day days ", 86400e3 },
	{ 0 },
};

/* No-break spaces too, which come with text pasted from a page. */
static const char *skip_spaces(const char *text)
{
	while (isspace((unsigned char)*text) || !strncmp(text, "\xc2\xa0", 2))
		text += *text == '\xc2' ? 2 : 1;
	return text;
}

/* Takes a number and its unit, and adds their product to `total`. */
static bool take_amount(const char **text, const struct unit *units, double *total)
{
	const char *at = skip_spaces(*text);
	size_t length = strspn(at, DIGITS);
	if (length && at[length] == '.')
		length += 1 + strspn(at + length + 1, DIGITS);
	char number[32], word[16] = " ";
	if (!length || length >= sizeof(number))
		return false;
	snprintf(number, length + 1, "%s", at);
	at = skip_spaces(at + length);
	for (length = 1; isalpha((unsigned char)*at) && length < sizeof(word) - 2; at++)
		word[length++] = (char)tolower((unsigned char)*at);
	word[length] = ' ';
	*text = skip_spaces(at);
	double amount = strtod(number, NULL);
	for (; units->spellings; units++) {
		if (strstr(units->spellings, word) || (length == 1 && amount == 0)) {
			*total += amount * units->factor;
			return *total <= LARGEST_AMOUNT;
		}
	}
	return false;
}

struct error *units_parse_size(const char *text, uint64_t *ret)
{
	const char *at = text;
	double total = 0;
	if (!take_amount(&at, sizes, &total) || *at)
		return error_new(ERROR_INVALID, "'%s' is not a size: write one like 512MB or 1.5 GiB", text);
	*ret = (uint64_t)llround(total);
	return NULL;
}

struct error *units_parse_duration(const char *text, uint64_t *ret)
{
	const char *at = text;
	double total = 0;
	do {
		if (!take_amount(&at, durations, &total))
			return error_new(ERROR_INVALID,
					 "'%s' is not a duration: write one like 250ms, 90s, 5 min or 2h",
					 text);
	} while (*at);
	*ret = (uint64_t)llround(total);
	return NULL;
}

struct error *units_parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *ret)
{
	errno = 0;
	uint64_t value = strtoull(text, NULL, 10);
	if (!*text || text[strspn(text, DIGITS)] || errno || value < min || value > max)
		return error_new(ERROR_INVALID, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64,
				 text, min, max);
	*ret = value;
	return NULL;
}

struct units_text units_size(uint64_t bytes)
{
	static const char *const names[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	struct units_text out = { "unknown" };
	if (!is_known(bytes))
		return out;
	double value = (double)bytes;
	size_t unit = 0;
	for (; value >= 1023.5; unit++)
		value /= 1024;
	int decimals = unit ? (value < 99.95) + (value < 9.995) : 0;
	snprintf(out.text, sizeof(out.text), "%.*f %s", decimals, value, names[unit]);
	return out;
}

struct units_text units_count(uint64_t count)
{
	if (!is_known(count))
		return (struct units_text){ "unknown" };
	struct units_text out = { "" };
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	for (int from = 0, to = 0; from < length; from++) {
		if (from && (length - from) % 3 == 0)
			out.text[to++] = ',';
		out.text[to++] = digits[from];
	}
	return out;
}

struct units_text units_duration(double ms)
{
	static const struct {
		const char *name;
		double factor, below;
	} steps[] = { { "ms", 1, 999.5 },
		      { "s", 1e3, 120 },
		      { "min", 60e3, 120 },
		      { "h", 3600e3, 48 },
		      { "days", 86400e3, INFINITY } };
	struct units_text out = { "unknown" };
	for (size_t i = 0; isfinite(ms) && i < ARRAY_SIZE(steps); i++) {
		double value = ms / steps[i].factor;
		if (value < steps[i].below) {
			snprintf(out.text, sizeof(out.text), "%g %s",
				 value < 10 ? round(value * 10) / 10 : round(value), steps[i].name);
			break;
		}
	}
	return out;
}
