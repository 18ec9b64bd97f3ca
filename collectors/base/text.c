#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <string.h>
#include <wctype.h>

enum { REPLACEMENT = 0xfffd, INVALID = 0x110000 };

static bool is_surrogate(uint32_t point)
{
	return point >= 0xd800 && point < 0xe000;
}

/* Takes one character. An invalid byte is taken alone, and gives INVALID. */
static uint32_t next_point(const char **text)
{
	static const uint32_t smallest[] = { 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)(*text)++;
	if (bytes[0] < 0x80)
		return bytes[0];
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return INVALID;
	int more = 1 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t point = bytes[0] & (0x3fU >> more);
	for (int i = 1; i <= more; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return INVALID;
		point = point << 6 | (bytes[i] & 0x3fU);
	}
	if (point < smallest[more] || point >= INVALID || is_surrogate(point))
		return INVALID;
	*text += more;
	return point;
}

static void append_point(struct buffer *out, uint32_t point)
{
	static const uint8_t lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	if (!point || point == INVALID || is_surrogate(point))
		point = REPLACEMENT;
	size_t more = (size_t)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
	uint8_t bytes[4] = { (uint8_t)(lead[more] | point >> 6 * more) };
	for (size_t i = 1; i <= more; i++)
		bytes[i] = 0x80 | (point >> 6 * (more - i) & 0x3f);
	buffer_append(out, bytes, more + 1);
}

void text_from_utf16(struct buffer *out, const void *bytes, size_t size)
{
	for (size_t at = 0; at + 2 <= size; at += 2) {
		uint16_t units[2] = { 0 };
		memcpy(units, (const char *)bytes + at, at + 4 <= size ? 4 : 2);
		uint32_t point = units[0];
		if ((units[0] & 0xfc00) == 0xd800 && (units[1] & 0xfc00) == 0xdc00) {
			point = 0x10000 + ((point & 0x3ff) << 10 | (units[1] & 0x3ffU));
			at += 2;
		}
		append_point(out, point);
	}
}

void text_from_utf16_with_nuls(struct buffer *out, const void *bytes, size_t size)
{
	const char *units = bytes;
	size_t start = 0;
	for (size_t at = 0; at + 2 <= size; at += 2) {
		if (units[at] || units[at + 1])
			continue;
		text_from_utf16(out, units + start, at - start);
		buffer_puts(out, TEXT_NUL);
		start = at + 2;
	}
	text_from_utf16(out, units + start, size - start);
}

void text_append_with_nuls(struct buffer *out, const char *text, const char *nul)
{
	for (const char *found; (found = strstr(text, TEXT_NUL)); text = found + strlen(TEXT_NUL)) {
		buffer_append(out, text, (size_t)(found - text));
		buffer_append(out, nul, strlen(nul) ?: 1);
	}
	buffer_puts(out, text);
}

void text_to_utf16(struct buffer *out, const char *text)
{
	while (*text) {
		uint32_t point = next_point(&text);
		if (point == INVALID) {
			point = REPLACEMENT;
		} else if (point >= 0x10000) {
			buffer_u16(out, (uint16_t)(0xd800 | (point - 0x10000) >> 10));
			point = 0xdc00 | (point & 0x3ff);
		}
		buffer_u16(out, (uint16_t)point);
	}
}

bool text_is_utf8(const char *text)
{
	while (*text)
		if (next_point(&text) == INVALID)
			return false;
	return true;
}

void text_append_utf8(struct buffer *out, const char *text)
{
	while (*text)
		append_point(out, next_point(&text));
}

void text_append_printable(struct buffer *out, const char *text)
{
	while (*text) {
		const char *start = text;
		uint32_t point = next_point(&text);
		if (point >= 0x20 && point != INVALID && (point < 0x7f || point >= 0xa0))
			append_point(out, point);
		else
			for (; start < text; start++)
				buffer_printf(out, "\\x%02x", (uint8_t)*start);
	}
}

static locale_t unicode;

/* Before main, since a confined process cannot open the locale's files. */
static __attribute__((constructor)) void load_unicode(void)
{
	unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* Takes one character, in lower case. The process itself stays in the C locale. */
static uint32_t next_folded(const char **text)
{
	uint32_t point = next_point(text);
	if (point < 0x80)
		return point >= 'A' && point <= 'Z' ? point | 0x20 : point;
	return unicode ? towlower_l(point, unicode) : point;
}

/* With `anywhere`, as if the pattern had a star at each end. Only the last star is ever retried. */
static bool matches(const char *pattern, const char *text, bool anywhere)
{
	const char *after_star = anywhere ? pattern : NULL, *star_text = text;
	while (*text) {
		if (*pattern == '*') {
			after_star = ++pattern;
			star_text = text;
			continue;
		}
		if (!*pattern && anywhere)
			return true;
		uint32_t wanted = *pattern ? next_folded(&pattern) : 0, found = next_folded(&text);
		if (wanted == '?' || wanted == found)
			continue;
		if (!after_star)
			return false;
		next_point(&star_text);
		pattern = after_star;
		text = star_text;
	}
	return !pattern[strspn(pattern, "*")];
}

bool text_glob(const char *pattern, const char *text)
{
	return matches(pattern, text, false);
}

bool text_filter(const char *filter, const char *text)
{
	return matches(filter, text, !strpbrk(filter, "*?"));
}

static void strip_namespaces(const char *name, char *out, size_t size)
{
	size_t length = 0, word_start = 0;
	for (; *name && length + 1 < size; name++) {
		if (*name == '.' && length > word_start) {
			length = word_start;
			continue;
		}
		out[length++] = *name;
		if (!isalnum((unsigned char)*name) && *name != '_' && (unsigned char)*name < 0x80)
			word_start = length;
	}
	out[length] = '\0';
}

bool text_filter_code_name(const char *filter, const char *name)
{
	char brief[4096];
	if (text_filter(filter, name))
		return true;
	/* A method is shown with its type, as "Cart.Add". */
	const char *end = name + strcspn(name, "<( ");
	for (const char *at = name; strpbrk(filter, "*?") && at < end; at++)
		if (*at == '.' && strchr(filter, '.') && text_glob(filter, at + 1))
			return true;
	strip_namespaces(name, brief, sizeof(brief));
	return text_filter(filter, brief);
}

size_t text_characters(const char *text)
{
	size_t count = 0;
	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

bool text_equal(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

const char *text_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

char *text_trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]); length--)
		text[length - 1] = '\0';
	return text;
}
