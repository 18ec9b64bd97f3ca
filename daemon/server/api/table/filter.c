/* Keeping the rows of a view that match a user's filter. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "api/table/view.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/util.h"

#define MEMO_BITS 12
#define HEX_DIGITS "0123456789abcdefABCDEF"

/*
 * A filter of hex digits, as a number: writing out millions of addresses to search them would take seconds.
 */
struct hex_filter {
	uint64_t value, mask; /* the mask is 0 for any other filter */
	int bits;
	bool at_start; /* it began with 0x */
};

/*
 * A long list repeats a few strings, such as type names, so verdicts are remembered by the string's address.
 */
struct matcher {
	const struct view *view;
	const char *filter;
	struct hex_filter hex;
	uintptr_t keys[1 << MEMO_BITS];
	bool verdicts[1 << MEMO_BITS];
};

static struct hex_filter parse_hex_filter(const char *filter)
{
	bool at_start = !strncasecmp(filter, "0x", 2);
	const char *digits = at_start ? filter + 2 : filter;
	size_t length = strlen(digits);

	/* "0" is part of every address's prefix. */
	if (!length || length > 16 || digits[strspn(digits, HEX_DIGITS)] || !strcmp(filter, "0"))
		return (struct hex_filter){ 0 };
	return (struct hex_filter){ strtoull(digits, NULL, 16), UINT64_MAX >> (64 - 4 * length),
				    4 * (int)length, at_start };
}

static bool address_matches(const struct hex_filter *hex, uint64_t address)
{
	int shift = ((67 - __builtin_clzll(address | 1)) & ~3) - hex->bits;

	if (hex->at_start)
		return shift >= 0 && address >> shift == hex->value;
	for (; shift >= 0; shift -= 4, address >>= 4)
		if ((address & hex->mask) == hex->value)
			return true;
	return false;
}

/* People filter by what they see: a path's file name, and "leak hunt" for the word leak_hunt. */
static bool matches_as_shown(const char *filter, const struct column *column, const char *text)
{
	char words[64];

	if (column->flags & COLUMN_CODE_NAME)
		return text_filter_code_name(filter, text);
	if (text_filter(filter, text) || (text[0] == '/' && text_filter(filter, text_base_name(text))))
		return true;
	if (!strchr(filter, ' ') || snprintf(words, sizeof(words), "%s", text) >= (int)sizeof(words))
		return false;
	for (char *at = words; (at = strchr(at, '_'));)
		*at = ' ';
	return text_filter(filter, words);
}

static bool text_matches(struct matcher *matcher, const struct column *column, const char *text)
{
	uintptr_t key = (uintptr_t)text + (column->flags & COLUMN_CODE_NAME ? UINT64_C(1) << 63 : 0);
	size_t slot = (key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - MEMO_BITS);

	if (!text)
		return false;
	if (matcher->keys[slot] != key) {
		matcher->keys[slot] = key;
		matcher->verdicts[slot] = matches_as_shown(matcher->filter, column, text);
	}
	return matcher->verdicts[slot];
}

static bool cell_matches(struct matcher *matcher, const struct view_field *field, union cell cell)
{
	char text[48];

	if (field->type == CELL_TEXT)
		return text_matches(matcher, field->column, cell.text);
	if (field->type == CELL_ADDRESS && matcher->hex.mask)
		return is_known(cell.number) && address_matches(&matcher->hex, cell.number);
	if (cell_is_null(field->type, cell))
		return false;
	if (field->type == CELL_FLAG)
		return cell.number && text_filter(matcher->filter, field->column->name);
	if (field->type == CELL_ADDRESS)
		snprintf(text, sizeof(text), "0x%" PRIx64, cell.number);
	else
		snprintf(text, sizeof(text), "%s%" PRIu64, field->column->prefix ?: "", cell.number);
	return text_filter(matcher->filter, text);
}

static bool is_searched(const struct view_field *field, const char *filter)
{
	if (field->type == CELL_ADDRESS && filter[strspn(filter, HEX_DIGITS "xX*?")])
		return false;
	return field->side == SIDE_ROW && (field->column->flags & COLUMN_FILTER);
}

static void match_batch(struct matcher *matcher, size_t first, size_t count, bool *ret)
{
	const struct view *view = matcher->view;
	union cell cells[VIEW_BATCH];

	for (const struct view_field *field = view->fields; field < view->fields + view->field_count;
	     field++) {
		if (!is_searched(field, matcher->filter))
			continue;
		view_cells(view, field, first, count, cells);
		bool matches = false;
		for (size_t i = 0; i < count; i++) {
			if (i == 0 || cells[i].number != cells[i - 1].number)
				matches = cell_matches(matcher, field, cells[i]);
			ret[i] |= matches;
		}
	}
}

static size_t keep_matches(void *matchers, struct part part, void *out)
{
	uint32_t *kept = out;
	size_t kept_count = 0;

	for (size_t first = part.first; first < part.end; first += VIEW_BATCH) {
		size_t count = MIN(VIEW_BATCH, part.end - first);
		bool matches[VIEW_BATCH] = { false };
		match_batch((struct matcher *)matchers + part.index, first, count, matches);
		for (size_t i = 0; i < count; i++)
			if (matches[i])
				kept[kept_count++] = (uint32_t)(first + i);
	}
	return kept_count;
}

struct error *view_filter(struct view *view, const char *filter)
{
	struct matcher *matchers = arena_new(&view->arena, struct matcher, MAX_PARTS);
	uint32_t *kept = arena_new(&view->arena, uint32_t, view->count);

	TRY_ALLOC(matchers && kept);
	for (size_t i = 0; i < MAX_PARTS; i++)
		matchers[i] =
			(struct matcher){ .view = view, .filter = filter, .hex = parse_hex_filter(filter) };
	size_t kept_count = keep_in_parts(view->count, keep_matches, matchers, kept, sizeof(*kept));
	view->kept = kept_count < view->count ? kept : NULL;
	view->count = kept_count;
	return NULL;
}
