/* Filtering, sorting and summing a view. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "api/table/select.h"
#include "api/table/view.h"
#include "base/text.h"
#include "base/util.h"

#define SIGN_BIT (UINT64_C(1) << 63)
#define MEMO_BITS 12

/* A long list repeats a few strings, such as type names, so verdicts are remembered by the string's address.
 */
struct matcher {
	const char *filter;
	const char *texts[1 << MEMO_BITS];
	bool verdicts[1 << MEMO_BITS];
};

static bool text_matches(struct matcher *matcher, const char *text)
{
	size_t slot = ((uintptr_t)text * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - MEMO_BITS);

	if (!text)
		return false;
	if (matcher->texts[slot] != text) {
		matcher->texts[slot] = text;
		matcher->verdicts[slot] = text_filter(matcher->filter, text);
	}
	return matcher->verdicts[slot];
}

static bool cell_matches(struct matcher *matcher, const struct view_field *field, union cell cell)
{
	char text[48];

	if (field->type == CELL_TEXT)
		return text_matches(matcher, cell.text);
	if (cell_is_null(field->type, cell))
		return false;
	if (field->type == CELL_ADDRESS)
		snprintf(text, sizeof(text), "0x%" PRIx64, cell.number);
	else
		snprintf(text, sizeof(text), "%s%" PRIu64, field->column->prefix ?: "", cell.number);
	return text_filter(matcher->filter, text);
}

static bool is_searched(const struct view_field *field, const char *filter)
{
	/* Writing out millions of addresses is slow, and a filter with any other character can match none. */
	if (field->type == CELL_ADDRESS && filter[strspn(filter, "0123456789abcdefxABCDEFX*?")])
		return false;
	return field->side == SIDE_ROW && (field->column->flags & COLUMN_FILTER);
}

static void match_batch(const struct view *view, struct matcher *matcher, size_t first, size_t count,
			bool *ret)
{
	union cell cells[VIEW_BATCH];

	for (const struct view_field *field = view->fields; field < view->fields + view->field_count;
	     field++) {
		if (!is_searched(field, matcher->filter))
			continue;
		view_cells(view, field, first, count, cells);
		for (size_t i = 0; i < count; i++)
			ret[i] = ret[i] || cell_matches(matcher, field, cells[i]);
	}
}

struct error *view_filter(struct view *view, const char *filter)
{
	struct matcher *matcher = arena_new(&view->arena, struct matcher, 1);
	uint32_t *kept = arena_new(&view->arena, uint32_t, view->count);
	size_t kept_count = 0;

	TRY_ALLOC(matcher && kept);
	matcher->filter = filter;
	for (size_t first = 0; first < view->count; first += VIEW_BATCH) {
		size_t count = MIN(VIEW_BATCH, view->count - first);
		bool matches[VIEW_BATCH] = { false };
		match_batch(view, matcher, first, count, matches);
		for (size_t i = 0; i < count; i++)
			if (matches[i])
				kept[kept_count++] = (uint32_t)(first + i);
	}
	view->kept = kept_count < view->count ? kept : NULL;
	view->count = kept_count;
	return NULL;
}

struct ordering {
	const struct view *view;
	const struct view_field *field;
	bool descends;
};

/* An unsigned number in the same order as the cell, and below UINT64_MAX unless the cell is null. */
static uint64_t rank_of(enum cell_type type, union cell cell)
{
	switch (type) {
	case CELL_SIGNED:
	case CELL_TIME:
		return cell_is_null(type, cell) ? UINT64_MAX : (cell.number ^ SIGN_BIT) - 1;
	case CELL_REAL:
		if (!isfinite(cell.real))
			return UINT64_MAX;
		return cell.real < 0 ? ~cell.number : cell.number | SIGN_BIT;
	default:
		return cell.number;
	}
}

static void write_keys(const void *context, size_t first, size_t count, union sort_key *ret)
{
	const struct ordering *ordering = context;
	const enum cell_type type = ordering->field->type;
	const bool descends = ordering->descends;
	union cell cells[SELECT_BATCH];

	view_cells(ordering->view, ordering->field, first, count, cells);
	for (size_t i = 0; i < count; i++) {
		if (type == CELL_TEXT) {
			ret[i].text = cell_is_null(type, cells[i]) ? NULL : cells[i].text;
			continue;
		}
		uint64_t rank = rank_of(type, cells[i]);
		/* Null wraps around to where it was. */
		ret[i].number = descends ? UINT64_MAX - 1 - rank : rank;
	}
}

static struct error *unknown_sort(const struct view *view, const char *name)
{
	_cleanup_buffer_ struct buffer names = { 0 };

	if (!view->pairs && (text_starts_with(name, "baseline.") || text_starts_with(name, "change.")))
		return error_new(ERROR_INVALID, "sorting by %s needs a baseline; add baseline=previous",
				 name);
	for (size_t i = 0; i < view->field_count; i++)
		buffer_printf(&names, "%s%s", i ? ", " : "", view->fields[i].name);
	return error_new(ERROR_INVALID,
			 "cannot sort by \"%s\"; sort takes one of these, or - and one of these: %s", name,
			 buffer_text(&names));
}

struct error *view_page(const struct view *view, const char *sort, size_t offset, size_t limit, uint32_t *ret)
{
	bool keeps_order = !view->pairs || view->listing->pairs;

	if (!sort || (keeps_order && text_equal(sort, view->listing->order))) {
		for (size_t i = 0; i < limit; i++)
			ret[i] = (uint32_t)(offset + i);
		return NULL;
	}

	struct ordering ordering = { .view = view, .descends = *sort == '-' };
	ordering.field = view_field(view, sort + ordering.descends);
	if (!ordering.field)
		return unknown_sort(view, sort + ordering.descends);
	struct selection selection = {
		.count = view->count,
		.keys = write_keys,
		.context = &ordering,
		.is_text = ordering.field->type == CELL_TEXT,
		.text_descends = ordering.descends,
	};
	return select_page(&selection, offset, limit, ret);
}

union cell view_total(const struct view *view, const struct view_field *field)
{
	const uint64_t null = cell_null(field->type).number;
	union cell cells[VIEW_BATCH], total = { 0 };

	for (size_t first = 0; first < view->count; first += VIEW_BATCH) {
		size_t count = MIN(VIEW_BATCH, view->count - first);
		view_cells(view, field, first, count, cells);
		for (size_t i = 0; i < count; i++) {
			if (field->type == CELL_REAL)
				total.real += cells[i].real;
			else if (cells[i].number == null)
				return cells[i];
			else
				total.number += cells[i].number;
		}
	}
	return total;
}
