/* Sorting and summing a view. */
#include "api/table/select.h"
#include "api/table/view.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/util.h"

#define SIGN_BIT (UINT64_C(1) << 63)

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
		return (cell.number ^ SIGN_BIT) - 1;
	case CELL_TIME:
		return cell.number - 1;
	case CELL_REAL:
		if (!isfinite(cell.real))
			return UINT64_MAX;
		return cell.real < 0 ? ~cell.number : cell.number | SIGN_BIT;
	default:
		return cell.number;
	}
}

/* Null wraps around to where it was. */
static uint64_t directed(uint64_t rank, bool descends)
{
	return descends ? UINT64_MAX - 1 - rank : rank;
}

static void write_keys(const void *context, size_t first, size_t count, union sort_key *ret)
{
	const struct ordering *ordering = context;
	const enum cell_type type = ordering->field->type;
	const bool descends = ordering->descends;
	union cell cells[SELECT_BATCH];

	view_cells(ordering->view, ordering->field, first, count, cells);
	if (type == CELL_TEXT)
		for (size_t i = 0; i < count; i++)
			ret[i].text = cells[i].text && *cells[i].text ? cells[i].text : NULL;
	else if (type == CELL_NUMBER)
		for (size_t i = 0; i < count; i++)
			ret[i].number = directed(cells[i].number, descends);
	else
		for (size_t i = 0; i < count; i++)
			ret[i].number = directed(rank_of(type, cells[i]), descends);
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

struct sum {
	uint64_t number;
	double real;
	bool unknown;
};

struct summing {
	const struct view *view;
	const struct view_field *field;
	struct sum sums[MAX_PARTS];
};

static void sum_part(void *context, struct part part)
{
	struct summing *summing = context;
	const struct view_field *field = summing->field;
	const uint64_t null = cell_null(field->type).number;
	union cell cells[VIEW_BATCH];
	struct sum sum = { 0 };

	for (size_t first = part.first; first < part.end; first += VIEW_BATCH) {
		size_t count = MIN(VIEW_BATCH, part.end - first);
		view_cells(summing->view, field, first, count, cells);
		for (size_t i = 0; field->type == CELL_REAL && i < count; i++)
			sum.real += cells[i].real;
		for (size_t i = 0; i < count; i++) {
			sum.number += cells[i].number;
			sum.unknown |= cells[i].number == null;
		}
	}
	summing->sums[part.index] = sum;
}

union cell view_total(const struct view *view, const struct view_field *field)
{
	struct summing summing = { .view = view, .field = field };
	struct sum total = { 0 };

	for (size_t i = run_in_parts(view->count, sum_part, &summing); i--;) {
		total.real += summing.sums[i].real;
		total.number += summing.sums[i].number;
		total.unknown |= summing.sums[i].unknown;
	}
	if (field->type == CELL_REAL)
		return (union cell){ .real = total.real };
	return total.unknown ? cell_null(field->type) : (union cell){ .number = total.number };
}
