#include "export/terminal.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/unknown.h"

#define LABEL_WIDTH 40
#define CELL_WIDTH 13

static void wrap(struct buffer *out, const char *lead, const char *text)
{
	const size_t margin = strlen(lead);
	size_t column = margin;

	buffer_puts(out, lead);
	while (*text) {
		size_t length = strcspn(text, " ");
		if (column > margin && column + 1 + length > TERMINAL_WIDTH) {
			buffer_printf(out, "\n%*s", (int)margin, "");
			column = margin;
		} else if (column > margin) {
			buffer_puts(out, " ");
			column++;
		}
		buffer_append(out, text, length);
		column += length;
		text += length + strspn(text + length, " ");
	}
	buffer_puts(out, "\n");
}

void terminal_paragraph(struct buffer *out, const char *lead, const char *format, ...)
{
	_cleanup_buffer_ struct buffer printable = { 0 };
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	text_append_printable(&printable, text);
	out->failed |= printable.failed;
	wrap(out, lead, buffer_text(&printable));
}

static void append_cells(struct buffer *out, const char *const *cells)
{
	for (; *cells; cells++)
		buffer_printf(out, " %*s", CELL_WIDTH - 1, *cells);
}

void terminal_row(struct buffer *out, int indent, const char *label, const char *const *cells)
{
	size_t start = out->size;

	buffer_printf(out, "%*s", indent, "");
	text_append_printable(out, label);
	if (out->size - start < LABEL_WIDTH)
		buffer_printf(out, "%*s", (int)(LABEL_WIDTH - (out->size - start)), "");
	append_cells(out, cells);
	buffer_puts(out, "\n");
}

void terminal_named_row(struct buffer *out, const char *const *cells, const char *label)
{
	append_cells(out, cells);
	buffer_puts(out, "  ");
	text_append_printable(out, label);
	buffer_puts(out, "\n");
}

struct units_text terminal_change(uint64_t now, uint64_t then, struct units_text (*unit)(uint64_t))
{
	struct units_text change = { "0" };

	if (!is_known(now) || !is_known(then))
		return unit(UNKNOWN);
	if (now != then)
		snprintf(change.text, sizeof(change.text), "%c%.30s", now > then ? '+' : '-',
			 unit(now > then ? now - then : then - now).text);
	return change;
}

static void heading(struct document *document, const char *title, const char *const *columns)
{
	buffer_puts(document->out, "\n");
	if (columns)
		terminal_row(document->out, 0, title, columns);
	else
		terminal_paragraph(document->out, "", "%s", title);
}

static void paragraph(struct document *document, const char *lead, const char *text)
{
	terminal_paragraph(document->out, lead, "%s", text);
}

static void write_row(struct document *document, const struct document_row *row)
{
	if (row->label_last)
		terminal_named_row(document->out, row->cells, row->label);
	else
		terminal_row(document->out, row->indent, row->label, row->cells);
}

const struct document_format terminal_format = {
	"text/plain; charset=utf-8", ".txt", NULL, NULL, heading, paragraph, write_row
};
