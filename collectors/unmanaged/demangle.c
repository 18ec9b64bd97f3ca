/* The grammar is the Itanium C++ ABI's. A function that reads a piece gives its end, or NULL. */
#include "unmanaged/demangle.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/util.h"

#define DIGITS "0123456789"

enum { MAX_NAME_BYTES = 1024, MAX_DEPTH = 64 };

static const struct {
	char code[3];
	const char *name;
} abbreviations[] = {
	{ "St", "std" },
	{ "Sa", "std::allocator" },
	{ "Sb", "std::basic_string" },
	{ "Ss", "std::string" },
	{ "Si", "std::istream" },
	{ "So", "std::ostream" },
	{ "Sd", "std::iostream" },
	{ "nw", "operator new" },
	{ "na", "operator new[]" },
	{ "dl", "operator delete" },
	{ "da", "operator delete[]" },
	{ "cl", "operator()" },
	{ "ix", "operator[]" },
	{ "aS", "operator=" },
	{ "pl", "operator+" },
	{ "pL", "operator+=" },
	{ "ls", "operator<<" },
	{ "rs", "operator>>" },
};

struct name {
	const char *start;
	size_t length;
};

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

/* <length><name> */
static const char *read_identifier(const char *at, struct name *ret)
{
	char *name;
	size_t length = is_one_of(*at, DIGITS) ? strtoul(at, &name, 10) : 0;
	if (!length || length > MAX_NAME_BYTES || strnlen(name, length) < length)
		return NULL;
	*ret = (struct name){ name, length };
	return name + length;
}

static const char *skip_run(const char *at, const char *set, char end)
{
	at = at ? at + strspn(at, set) : NULL;
	return at && *at == end ? at + 1 : NULL;
}

/* NOLINTBEGIN(misc-no-recursion): arguments nest, and MAX_DEPTH bounds that */
static const char *skip_piece(const char *at, unsigned depth);

static const char *skip_list(const char *at, unsigned depth)
{
	while (at && *at != 'E')
		at = skip_piece(at, depth + 1);
	return at ? at + 1 : NULL;
}

/* One piece of a template's arguments. Expressions are not understood. */
static const char *skip_piece(const char *at, unsigned depth)
{
	struct name unused;
	if (depth > MAX_DEPTH)
		return NULL;
	switch (*at) {
	case '1' ... '9':
		return read_identifier(at, &unused);
	case 'N':
	case 'I':
	case 'J':
	case 'F':
	case 'Z':
		return skip_list(at + 1, depth);
	case 'L': /* a literal: its type, then its value */
		return skip_run(skip_piece(at + 1, depth + 1), DIGITS "abcdefn", 'E');
	case 'S':
		if (at[1] == 't')
			return skip_piece(at + 2, depth + 1);
		if (is_one_of(at[1], "absiod"))
			return at + 2;
		return skip_run(at + 1, DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ", '_');
	case 'T':
	case 'A':
		return skip_run(at + 1, DIGITS, '_');
	case 'U': /* a lambda's type */
		return at[1] == 'l' ? skip_run(skip_list(at + 2, depth), DIGITS, '_') : NULL;
	case 'C':
	case 'D':
		return is_one_of(at[1], "01245acinopsu") ? at + 2 : NULL;
	default:
		return is_one_of(*at, "abcdefghijlmnostvwxyzBKMOPRV") ? at + 1 : NULL;
	}
}
/* NOLINTEND(misc-no-recursion) */

/* `last` is the component before, after which a constructor is named. */
static const char *append_component(struct buffer *out, const char *at, struct name *last)
{
	for (size_t i = 0; i < ARRAY_SIZE(abbreviations); i++) {
		if (text_starts_with(at, abbreviations[i].code)) {
			const char *name = abbreviations[i].name, *colon = strrchr(name, ':');
			*last = (struct name){ colon ? colon + 1 : name, strlen(colon ? colon + 1 : name) };
			buffer_puts(out, name);
			return at + 2;
		}
	}
	if (last->length && is_one_of(at[0], "CD") && is_one_of(at[1], "0123")) {
		buffer_puts(out, *at == 'D' ? "~" : "");
		at += 2;
	} else if (!(at = read_identifier(at + (*at == 'L'), last))) {
		return NULL;
	}
	if (text_starts_with(last->start, "_GLOBAL__N"))
		buffer_puts(out, "(anonymous namespace)");
	else
		buffer_append(out, last->start, last->length);
	return at;
}

static bool append_qualified_name(struct buffer *out, const char *at)
{
	struct name last = { 0 }, tag;
	size_t start = out->size;
	bool nested = *at == 'N', goes_on;
	if (nested)
		at += 1 + strspn(at + 1, "VKRO");
	do {
		buffer_puts(out, last.length ? "::" : "");
		goes_on = text_starts_with(at, "St");
		at = append_component(out, at, &last);
		while (at && *at == 'B')
			at = read_identifier(at + 1, &tag);
		if (at && *at == 'I') {
			buffer_puts(out, "<...>");
			at = skip_piece(at, 0);
		}
		if (!at || out->size - start > MAX_NAME_BYTES)
			return false;
	} while (nested ? *at != 'E' : goes_on);
	return true;
}

void demangle_append(struct buffer *out, const char *symbol)
{
	size_t start = out->size;
	if (text_starts_with(symbol, "_Z") && append_qualified_name(out, symbol + 2))
		return;
	buffer_truncate(out, start);
	buffer_append(out, symbol, strnlen(symbol, MAX_NAME_BYTES));
}
