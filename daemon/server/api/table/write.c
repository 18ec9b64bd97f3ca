/* A view's rows as JSON and as CSV. */
#include <inttypes.h>
#include <string.h>

#include "api/table/view.h"
#include "api/value.h"
#include "base/clock.h"
#include "base/text.h"
#include "export/csv.h"

static json_t *cell_json(const struct view_field *field, union cell cell)
{
	if (field->column->flags & COLUMN_CONTENTS)
		return value_contents(cell.text);
	if (cell_is_null(field->type, cell))
		return json_null();
	switch (field->type) {
	case CELL_TEXT:
		return value_text(cell.text);
	case CELL_SIGNED:
		return json_integer(cell.integer);
	case CELL_REAL:
		return value_real(cell.real);
	case CELL_FLAG:
		return json_boolean(cell.number);
	case CELL_ADDRESS:
		return value_address(cell.number);
	case CELL_TIME:
		return value_time(cell.integer);
	case CELL_ID:
		return value_id(field->column->prefix, cell.number);
	default:
		return value_number(cell.number);
	}
}

/* Sets "a.b" as member b of the object a. */
static struct error *set_field(json_t *object, const struct view_field *field, union cell cell)
{
	char path[sizeof(field->name)];
	char *rest = memcpy(path, field->name, sizeof(path));
	const char *name = strsep(&rest, ".");

	for (; rest; name = strsep(&rest, ".")) {
		if (!json_is_object(json_object_get(object, name)))
			TRY_ALLOC(!json_object_set_new_nocheck(object, name, json_object()));
		object = json_object_get(object, name);
	}
	TRY_ALLOC(!json_object_set_new_nocheck(object, name, cell_json(field, cell)));
	return NULL;
}

struct error *view_item(const struct view *view, size_t position, json_t **ret)
{
	const struct listing *listing = view->listing;
	struct row_pair pair = view_pair(view, position);
	json_auto_t *item = json_object();

	TRY_ALLOC(item);
	for (size_t i = 0; i < view->field_count; i++) {
		union cell cell;
		view_cells(view, &view->fields[i], position, 1, &cell);
		TRY(set_field(item, &view->fields[i], cell));
	}
	if (view->table->extend && pair.current != NO_ROW)
		TRY(view->table->extend(listing->rows.source, pair.current, item));
	else if (view->table->extend)
		TRY(view->table->extend(listing->baseline.source, pair.baseline, item));
	*ret = json_incref(item);
	return NULL;
}

struct error *view_totals(const struct view *view, json_t **ret)
{
	json_auto_t *totals = json_object();
	union cell sums[SIDE_CHANGE][VIEW_MAX_FIELDS] = { 0 };

	TRY_ALLOC(totals);
	for (const struct view_field *field = view->fields; field < view->fields + view->field_count;
	     field++) {
		const struct column *column = field->column;
		ptrdiff_t at = column - view->table->columns;
		if (!(column->flags & COLUMN_TOTAL))
			continue;
		/* The changes come last, and need no pass of their own. */
		if (field->side == SIDE_CHANGE)
			TRY(set_field(
				totals, field,
				cell_difference(column->type, sums[SIDE_ROW][at], sums[SIDE_BASELINE][at])));
		else
			TRY(set_field(totals, field, sums[field->side][at] = view_total(view, field)));
	}
	*ret = json_object_size(totals) ? json_incref(totals) : NULL;
	return NULL;
}

/* Spreadsheets drop a NUL, so it is written as the dashboard shows it. */
static void append_text(struct buffer *out, const struct column *column, const char *text)
{
	_cleanup_buffer_ struct buffer shown = { 0 };

	if (column->flags & COLUMN_CONTENTS) {
		text_append_with_nuls(&shown, text, "␀");
		out->failed |= shown.failed;
		text = buffer_text(&shown);
	}
	csv_append_text(out, text);
}

static void append_cell(struct buffer *out, const struct view_field *field, union cell cell)
{
	char time[CLOCK_TEXT_SIZE];

	if (cell_is_null(field->type, cell))
		return;
	switch (field->type) {
	case CELL_TEXT:
		append_text(out, field->column, cell.text);
		break;
	case CELL_SIGNED:
		buffer_printf(out, "%" PRId64, cell.integer);
		break;
	case CELL_REAL:
		buffer_printf(out, "%.12g", cell.real);
		break;
	case CELL_FLAG:
		buffer_puts(out, cell.number ? "true" : "false");
		break;
	case CELL_ADDRESS:
		buffer_printf(out, "0x%" PRIx64, cell.number);
		break;
	case CELL_TIME:
		buffer_puts(out, clock_format(cell.integer, time));
		break;
	case CELL_ID:
		buffer_printf(out, "%s%" PRIu64, field->column->prefix ?: "", cell.number);
		break;
	default:
		buffer_printf(out, "%" PRIu64, cell.number);
	}
}

void view_write_csv(const struct view *view, const uint32_t *positions, size_t count, struct buffer *out)
{
	for (size_t i = 0; i < view->field_count; i++)
		buffer_printf(out, "%s%s", i ? "," : "", view->fields[i].name);
	buffer_puts(out, CSV_LINE_END);

	for (size_t row = 0; row < count; row++) {
		for (size_t i = 0; i < view->field_count; i++) {
			union cell cell;
			view_cells(view, &view->fields[i], positions[row], 1, &cell);
			buffer_puts(out, i ? "," : "");
			append_cell(out, &view->fields[i], cell);
		}
		buffer_puts(out, CSV_LINE_END);
	}
}
