#include "analysis/values/prefixes.h"

#include "base/util.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_SHARE 0.02
enum { MAX_DEPTH = 12 };

static bool is_string(const struct tally_row *row)
{
	return row->kind == value_kind_names[VALUE_STRING];
}

static int strings_by_text(const void *first, const void *second)
{
	const struct tally_row *a = first, *b = second;
	return COMPARE(is_string(b), is_string(a)) ?: strcmp(a->text, b->text);
}

/* No such place is inside a character. */
static bool ends_prefix(char last)
{
	return ispunct((unsigned char)last) || isspace((unsigned char)last);
}

/* The next boundary after `from`, or 0. */
static size_t next_boundary(const char *text, size_t from)
{
	while (text[from])
		if (ends_prefix(text[from++]))
			return from;
	return 0;
}

static void keep_commonest(struct tally *tally, struct tally_row prefix)
{
	size_t at = tally->prefix_count;
	tally->prefix_count = MIN(at + 1, (size_t)TALLY_MAX_PREFIXES);
	for (; at && tally->prefixes[at - 1].count < prefix.count; at--)
		if (at < TALLY_MAX_PREFIXES)
			tally->prefixes[at] = tally->prefixes[at - 1];
	if (at < TALLY_MAX_PREFIXES)
		tally->prefixes[at] = prefix;
}

/* The rows are sorted, and agree in their first `known` bytes. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static struct error *split(struct tally *tally, const struct tally_row *row, const struct tally_row *end,
			   size_t known, int depth, struct arena *arena)
{
	for (const struct tally_row *next; row < end && depth < MAX_DEPTH; row = next) {
		size_t length = next_boundary(row->text, known);
		struct tally_row prefix = { .kind = row->kind, .example = row->example };
		for (next = row;
		     next < end && (next == row || (length && !strncmp(row->text, next->text, length)));
		     next++) {
			prefix.count += next->count;
			prefix.bytes += next->bytes;
		}
		prefix.share = (double)prefix.count / (double)tally->counted;
		if (next - row < 2 || prefix.share < LEAST_SHARE)
			continue;
		/* Of prefixes that cover the same strings, the longest says most. */
		for (size_t longer; (longer = next_boundary(row->text, length)) &&
				    !strncmp(row->text, next[-1].text, longer);)
			length = longer;
		TRY_ALLOC(prefix.text = arena_strndup(arena, row->text, length));
		keep_commonest(tally, prefix);
		TRY(split(tally, row, next, length, depth + 1, arena));
	}
	return NULL;
}

struct error *prefixes_find(struct tally *tally, struct arena *arena)
{
	size_t strings = 0;
	qsort(tally->rows, tally->row_count, sizeof(*tally->rows), strings_by_text);
	while (strings < tally->row_count && is_string(&tally->rows[strings]))
		strings++;
	return split(tally, tally->rows, tally->rows + strings, 0, 0, arena);
}
