#include "api/table/view.h"

#include <stdio.h>
#include <string.h>

union cell cell_null(enum cell_type type)
{
	switch (type) {
	case CELL_TEXT:
		return (union cell){ .text = NULL };
	case CELL_SIGNED:
		return (union cell){ .integer = UNKNOWN_SIGNED };
	case CELL_REAL:
		return (union cell){ .real = NAN };
	case CELL_TIME:
		return (union cell){ .integer = 0 };
	default:
		return (union cell){ .number = UNKNOWN };
	}
}

bool cell_is_null(enum cell_type type, union cell cell)
{
	if (type == CELL_TEXT)
		return !cell.text || !*cell.text;
	return type == CELL_REAL ? !isfinite(cell.real) : cell.number == cell_null(type).number;
}

union cell column_read(const struct column *column, const struct rows *rows, size_t row)
{
	if (column->get)
		return column->get(rows->source, row);

	const char *member = (const char *)rows->source + row * rows->stride + column->offset;
	union cell cell = { 0 };
	if (column->is_array)
		return (union cell){ .text = member };
	if (column->size == sizeof(cell)) {
		memcpy(&cell, member, sizeof(cell));
		return cell;
	}
	/* Both supported architectures are little-endian. */
	memcpy(&cell, member, column->size);
	unsigned spare = 8 * (unsigned)(sizeof(cell) - column->size);
	if (column->type == CELL_SIGNED)
		cell.integer = (int64_t)(cell.number << spare) >> spare;
	return cell;
}

static union cell read_side(const struct column *column, const struct rows *rows, uint32_t row)
{
	if (row != NO_ROW)
		return column_read(column, rows, row);
	return column->flags & COLUMN_FIGURE ? (union cell){ 0 } : cell_null(column->type);
}

static union cell difference(enum cell_type type, union cell now, union cell then)
{
	if (type == CELL_REAL)
		return (union cell){ .real = now.real - then.real };
	if (cell_is_null(type, now) || cell_is_null(type, then))
		return cell_null(CELL_SIGNED);
	return (union cell){ .number = now.number - then.number };
}

static union cell read_pair(const struct listing *listing, const struct view_field *field,
			    struct row_pair pair)
{
	const struct column *column = field->column;

	if (column->of_pair)
		return column->of_pair(listing->context, pair);
	if (field->side == SIDE_BASELINE)
		return read_side(column, &listing->baseline, pair.baseline);
	if (field->side == SIDE_CHANGE)
		return difference(column->type, read_side(column, &listing->rows, pair.current),
				  read_side(column, &listing->baseline, pair.baseline));
	if (pair.current == NO_ROW && !(column->flags & (COLUMN_FIGURE | COLUMN_OWN)))
		return column_read(column, &listing->baseline, pair.baseline);
	return read_side(column, &listing->rows, pair.current);
}

struct row_pair view_pair(const struct view *view, size_t position)
{
	uint32_t row = view->kept ? view->kept[position] : (uint32_t)position;
	return view->pairs ? view->pairs[row] : (struct row_pair){ row, NO_ROW };
}

void view_cells(const struct view *view, const struct view_field *field, size_t first, size_t count,
		union cell *ret)
{
	const struct column *column = field->column;

	/* The longest lists take this way, where a cell costs one call. */
	if (column->get && !view->pairs && !view->kept) {
		const void *source = view->listing->rows.source;
		for (size_t i = 0; i < count; i++)
			ret[i] = column->get(source, first + i);
		return;
	}
	for (size_t i = 0; i < count; i++)
		ret[i] = read_pair(view->listing, field, view_pair(view, first + i));
}

const struct view_field *view_field(const struct view *view, const char *name)
{
	for (size_t i = 0; i < view->field_count; i++)
		if (!strcmp(view->fields[i].name, name))
			return &view->fields[i];
	return NULL;
}

static bool has_side(const struct column *column, enum side side, bool compared)
{
	if (side == SIDE_ROW)
		return compared || !(column->flags & COLUMN_COMPARED);
	if (side == SIDE_BASELINE)
		return compared && (column->flags & (COLUMN_FIGURE | COLUMN_OWN));
	return compared && (column->flags & COLUMN_FIGURE);
}

static struct error *add_field(struct view *view, const struct column *column, enum side side)
{
	static const char *const prefixes[SIDES] = { "", "baseline.", "change." };

	if (view->field_count == VIEW_MAX_FIELDS)
		return error_new(ERROR_OTHER, "the table of %s has too many columns", view->table->name);

	struct view_field *field = &view->fields[view->field_count++];
	*field = (struct view_field){ .column = column, .side = side, .type = column->type };
	if (side == SIDE_CHANGE && column->type != CELL_REAL)
		field->type = CELL_SIGNED;
	snprintf(field->name, sizeof(field->name), "%s%s", prefixes[side], column->name);
	return NULL;
}

struct error *view_init(struct view *view, const struct table *table, const struct listing *listing)
{
	*view = (struct view){ .table = table, .listing = listing, .count = listing->rows.count };

	for (enum side side = SIDE_ROW; side < SIDES; side++)
		for (const struct column *column = table->columns; column->name; column++)
			if (has_side(column, side, listing->compared))
				TRY(add_field(view, column, side));
	if (!listing->compared)
		return NULL;
	if (!listing->pairs)
		return view_pair_rows(view);
	view->pairs = listing->pairs;
	view->count = listing->pair_count;
	return NULL;
}

void view_deinit(struct view *view)
{
	arena_deinit(&view->arena);
}
