#include "process/scan.h"

#include <ctype.h>
#include <string.h>

#include "base/unknown.h"

bool scan_literal(const char **at, const char *literal)
{
	size_t length = strlen(literal);

	if (strncmp(*at, literal, length) != 0)
		return false;
	*at += length;
	return true;
}

static unsigned digit_value(char digit)
{
	if (isdigit((unsigned char)digit))
		return (unsigned)(digit - '0');
	return digit >= 'a' && digit <= 'f' ? (unsigned)(digit - 'a' + 10) : 16;
}

static bool scan_number(const char **at, unsigned base, uint64_t *ret)
{
	const char *next = *at + strspn(*at, " \t");
	uint64_t value = 0;

	if (digit_value(*next) >= base)
		return false;
	for (; digit_value(*next) < base; next++)
		if (__builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit_value(*next), &value))
			return false;
	*at = next;
	*ret = value;
	return true;
}

bool scan_decimal(const char **at, uint64_t *ret)
{
	return scan_number(at, 10, ret);
}

bool scan_hex(const char **at, uint64_t *ret)
{
	return scan_number(at, 16, ret);
}

const char *scan_next_line(const char *at)
{
	const char *end = strchrnul(at, '\n');

	return *end ? end + 1 : end;
}

const char *scan_field(const char *text, const char *key)
{
	for (const char *line = text; *line; line = scan_next_line(line))
		if (*line == *key && scan_literal(&line, key))
			return line;
	return NULL;
}

uint64_t scan_number_field(const char *text, const char *key, uint64_t unit)
{
	const char *at = scan_field(text, key);
	uint64_t value;

	if (!at || !scan_decimal(&at, &value) || __builtin_mul_overflow(value, unit, &value))
		return UNKNOWN;
	return value;
}

bool scan_cut_deleted(char *path)
{
	static const char suffix[] = " (deleted)";
	size_t length = strlen(path), suffix_length = sizeof(suffix) - 1;

	if (length < suffix_length || strcmp(path + length - suffix_length, suffix) != 0)
		return false;
	path[length - suffix_length] = '\0';
	return true;
}

static bool is_octal_escape(const char *at)
{
	return at[0] == '\\' && digit_value(at[1]) < 4 && digit_value(at[2]) < 8 && digit_value(at[3]) < 8;
}

/* Moves past a word and its space. Returns whether there was one, and it fitted. */
static bool copy_word(const char **at, char *word, size_t size)
{
	size_t length = 0;
	const char *next = *at;

	for (; *next && *next != ' ' && *next != '\n'; next++, length++) {
		char byte = *next;

		if (is_octal_escape(next)) {
			byte = (char)(digit_value(next[1]) * 64 + digit_value(next[2]) * 8 +
				      digit_value(next[3]));
			next += 3;
		}
		if (length < size - 1)
			word[length] = byte;
	}
	word[length < size ? length : size - 1] = '\0';
	*at = next + (*next == ' ');
	return length && length < size;
}

/* "id parent device root point options [tags...] - type source options" */
static bool parse_mount(const char *at, struct mount_entry *ret)
{
	char word[32];

	for (int i = 0; i < 3; i++)
		copy_word(&at, word, sizeof(word));
	if (!copy_word(&at, ret->root, sizeof(ret->root)) || !copy_word(&at, ret->point, sizeof(ret->point)))
		return false;
	do {
		if (!*at || *at == '\n')
			return false;
		copy_word(&at, word, sizeof(word));
	} while (strcmp(word, "-") != 0);
	copy_word(&at, ret->type, sizeof(ret->type));
	copy_word(&at, word, sizeof(word));
	copy_word(&at, ret->options, sizeof(ret->options));
	return true;
}

bool scan_mount(const char **at, struct mount_entry *ret)
{
	while (**at) {
		const char *line = *at;

		*at = scan_next_line(line);
		if (parse_mount(line, ret))
			return true;
	}
	return false;
}
