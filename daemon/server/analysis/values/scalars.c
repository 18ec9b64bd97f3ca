#include "analysis/values/scalars.h"

#include "base/text.h"
#include "base/util.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TICKS_PER_SECOND INT64_C(10000000)
#define TICKS_PER_DAY (86400 * TICKS_PER_SECOND)
#define SECONDS_BEFORE_1970 INT64_C(62135596800)
#define DATE_TICKS_MASK ((UINT64_C(1) << 62) - 1)

static const char *const primitive_names[] = {
	[ELEMENT_BOOLEAN] = "System.Boolean",
	[ELEMENT_CHAR] = "System.Char",
	[ELEMENT_I1] = "System.SByte",
	[ELEMENT_U1] = "System.Byte",
	[ELEMENT_I2] = "System.Int16",
	[ELEMENT_U2] = "System.UInt16",
	[ELEMENT_I4] = "System.Int32",
	[ELEMENT_U4] = "System.UInt32",
	[ELEMENT_I8] = "System.Int64",
	[ELEMENT_U8] = "System.UInt64",
	[ELEMENT_R4] = "System.Single",
	[ELEMENT_R8] = "System.Double",
	[ELEMENT_POINTER] = "pointer",
	[ELEMENT_NATIVE_INT] = "System.IntPtr",
	[ELEMENT_NATIVE_INT + 1] = "System.UIntPtr",
	[ELEMENT_FUNCTION_POINTER] = "pointer",
};

static int64_t signed_number(struct value value)
{
	unsigned unused = 64 - 8 * MIN(element_size(value.element), 8U);
	return unused < 64 ? (int64_t)(value_bits(value) << unused) >> unused : 0;
}

/* The fewest digits that read back as the same number. */
static void format_real(struct value value, struct buffer *out)
{
	union {
		uint64_t bits;
		double wide;
		float narrow;
	} number = { value_bits(value) };
	bool narrow = value.element == ELEMENT_R4;
	double real = narrow ? number.narrow : number.wide;
	char text[32];
	if (!isfinite(real)) {
		buffer_puts(out, isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity");
		return;
	}
	for (int digits = narrow ? 6 : 15; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*G", digits, real);
		if ((narrow ? strtof(text, NULL) : strtod(text, NULL)) == real)
			break;
	}
	buffer_puts(out, text);
}

/* Flags are taken from the largest down, as .NET takes them. False if the names do not make up the number. */
static bool format_enum(const struct value_type *type, uint64_t number, struct buffer *out)
{
	const struct enum_member *taken[64], *end = type->members + type->member_count;
	size_t count = 0;
	do {
		const struct enum_member *best = NULL;
		for (const struct enum_member *member = type->members; member < end; member++) {
			bool fits = member->number == number ||
				    (type->is_flags && member->number && !(member->number & ~number));
			if (fits && (!best || member->number > best->number))
				best = member;
		}
		if (!best)
			return false;
		taken[count++] = best;
		number &= ~best->number;
	} while (number);
	while (count--) {
		text_append_utf8(out, taken[count]->name);
		buffer_puts(out, count ? ", " : "");
	}
	return true;
}

const char *scalar_format(struct value value, struct buffer *out)
{
	uint32_t element = value.element;
	const char *name = element < ARRAY_SIZE(primitive_names) ? primitive_names[element] : NULL;
	uint64_t bits = value_bits(value);
	if (name && value.type && value.type->is_enum) {
		name = value.type->name;
		if (format_enum(value.type, bits, out))
			return name;
	}
	if (!name)
		return NULL;
	if (element == ELEMENT_BOOLEAN)
		buffer_puts(out, bits ? "true" : "false");
	else if (element == ELEMENT_CHAR && (bits < ' ' || (bits >= 0xd800 && bits < 0xe000)))
		buffer_printf(out, "\\u%04" PRIx64, bits);
	else if (element == ELEMENT_CHAR)
		text_from_utf16(out, &bits, 2);
	else if (element == ELEMENT_R4 || element == ELEMENT_R8)
		format_real(value, out);
	else if (element >= ELEMENT_POINTER)
		buffer_printf(out, "0x%" PRIx64, bits);
	else if ((element - ELEMENT_I1) % 2 == 0)
		buffer_printf(out, "%" PRId64, signed_number(value));
	else
		buffer_printf(out, "%" PRIu64, bits);
	return name;
}

/* Of the bits of a Half without its sign. The first past the largest gives 65,536. */
static double half_size(int bits)
{
	int exponent = bits >> 10, fraction = bits & 0x3ff;
	return exponent ? ldexp(0x400 + fraction, exponent - 25) : ldexp(fraction, -24);
}

static void format_half(const uint8_t *bytes, struct buffer *out)
{
	enum { INFINITE = 0x7c00, MOST_DIGITS = 5 };
	int bits = (bytes[1] & 0x7f) << 8 | bytes[0];
	buffer_puts(out, bytes[1] >> 7 && bits <= INFINITE ? "-" : "");
	if (!bits || bits >= INFINITE) {
		buffer_puts(out, !bits ? "0" : bits == INFINITE ? "Infinity" : "NaN");
		return;
	}
	/* The fewest digits that lie nearer to it than to its neighbours. */
	double exact = half_size(bits), rounded = exact;
	for (int digits = 1; digits <= MOST_DIGITS; digits++) {
		char text[32];
		snprintf(text, sizeof(text), "%.*G", digits, exact);
		rounded = strtod(text, NULL);
		if (2 * rounded > exact + half_size(bits - 1) && 2 * rounded < exact + half_size(bits + 1))
			break;
	}
	buffer_printf(out, "%G", rounded);
}

static void format_decimal(const uint8_t *bytes, struct buffer *out)
{
	struct {
		uint16_t unused;
		uint8_t scale, sign;
		uint32_t high;
		uint64_t low;
	} parts;
	char digits[UINT8_MAX + 1];
	size_t count = 0;
	memcpy(&parts, bytes, sizeof(parts));
	unsigned __int128 number = (unsigned __int128)parts.high << 64 | parts.low;
	buffer_puts(out, parts.sign >> 7 && number ? "-" : "");
	for (; number || count <= parts.scale; number /= 10)
		digits[count++] = (char)('0' + (int)(number % 10));
	while (count--)
		buffer_printf(out, "%c%s", digits[count], count && count == parts.scale ? "." : "");
}

static void format_guid(const uint8_t *bytes, struct buffer *out)
{
	static const uint8_t order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	for (size_t i = 0; i < sizeof(order); i++)
		buffer_printf(out, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[order[i]]);
}

static void format_day(uint64_t ticks, struct buffer *out)
{
	struct tm day = { 0 };
	gmtime_r(&(time_t){ (time_t)(ticks / TICKS_PER_SECOND) - SECONDS_BEFORE_1970 }, &day);
	buffer_printf(out, "%04d-%02d-%02d", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday);
}

static void format_clock(uint64_t ticks, bool with_fraction, struct buffer *out)
{
	unsigned seconds = (unsigned)(ticks % TICKS_PER_DAY / TICKS_PER_SECOND);
	buffer_printf(out, "%02u:%02u:%02u", seconds / 3600, seconds / 60 % 60, seconds % 60);
	if (with_fraction)
		buffer_printf(out, ".%07u", (unsigned)(ticks % TICKS_PER_SECOND));
}

static void format_instant(uint64_t ticks, struct buffer *out)
{
	format_day(ticks, out);
	buffer_puts(out, "T");
	format_clock(ticks, true, out);
}

static void format_date_time(const uint8_t *bytes, struct buffer *out)
{
	static const char *const kinds[] = { "", "Z", " (local)", " (local)" };
	uint64_t data;
	memcpy(&data, bytes, sizeof(data));
	format_instant(data & DATE_TICKS_MASK, out);
	buffer_puts(out, kinds[data >> 62]);
}

static void format_time_span(const uint8_t *bytes, struct buffer *out)
{
	int64_t ticks;
	memcpy(&ticks, bytes, sizeof(ticks));
	uint64_t size = ticks < 0 ? -(uint64_t)ticks : (uint64_t)ticks;
	buffer_puts(out, ticks < 0 ? "-" : "");
	if (size >= TICKS_PER_DAY)
		buffer_printf(out, "%" PRIu64 ".", size / TICKS_PER_DAY);
	format_clock(size, size % TICKS_PER_SECOND, out);
}

static void format_date_only(const uint8_t *bytes, struct buffer *out)
{
	uint32_t day;
	memcpy(&day, bytes, sizeof(day));
	format_day((uint64_t)day * TICKS_PER_DAY, out);
}

/* It keeps the time in UTC, and the order of its fields differs between runtimes. */
static bool format_date_time_offset(const struct value_view *view, struct value value, struct buffer *out)
{
	struct value data = value_member(view, value_member(view, value, "_dateTime"), "_dateData");
	struct value offset = value_member(view, value, "_offsetMinutes");
	if (!data.bytes || !offset.bytes)
		return false;
	int minutes = (int16_t)value_bits(offset);
	format_instant((value_bits(data) & DATE_TICKS_MASK) + (uint64_t)(TICKS_PER_SECOND * 60 * minutes),
		       out);
	buffer_printf(out, "%c%02d:%02d", minutes < 0 ? '-' : '+', abs(minutes) / 60, abs(minutes) % 60);
	return true;
}

bool scalar_format_struct(const struct value_view *view, struct value value, struct buffer *out)
{
	static const struct {
		const char *name;
		size_t size;
		void (*format)(const uint8_t *bytes, struct buffer *out);
	} known[] = {
		{ "System.Decimal", 16, format_decimal },   { "System.Guid", 16, format_guid },
		{ "System.DateTime", 8, format_date_time }, { "System.TimeSpan", 8, format_time_span },
		{ "System.TimeOnly", 8, format_time_span }, { "System.DateOnly", 4, format_date_only },
		{ "System.Half", 2, format_half },
	};
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (value.size >= known[i].size && text_equal(value.type->name, known[i].name)) {
			known[i].format(value.bytes, out);
			return true;
		}
	}
	return text_equal(value.type->name, "System.DateTimeOffset") &&
	       format_date_time_offset(view, value, out);
}
