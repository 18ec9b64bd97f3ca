/* GitHub's Markdown, which most trackers take. */
#include <string.h>

#include "export/document.h"

/* An entity does not stop a mention or a link to an issue, and a character with no width does. */
static void escape(struct buffer *out, char character)
{
	buffer_printf(out, character == '@' || character == '#' ? "%c&#8203;" : "\\%c", character);
}

static void append(struct buffer *out, const char *text)
{
	document_escape(out, text, "\\`*_[]<>|~&$@#", escape);
}

static void begin(struct document *document, const char *title)
{
	buffer_puts(document->out, "# ");
	append(document->out, title);
	buffer_puts(document->out, "\n");
}

static void begin_table(struct document *document, const struct document_row *row)
{
	buffer_puts(document->out, "\n| ");
	append(document->out, row->is_header ? row->label : "");
	for (const char *const *cell = row->cells; *cell; cell++)
		buffer_printf(document->out, " | %s", row->is_header ? *cell : "");
	buffer_puts(document->out, " |\n|---|");
	for (const char *const *cell = row->cells; *cell; cell++)
		buffer_puts(document->out, "--:|");
	buffer_puts(document->out, "\n");
	document->in_table = true;
}

static void write_row(struct document *document, const struct document_row *row)
{
	if (row->is_header || !document->in_table)
		begin_table(document, row);
	if (row->is_header)
		return;
	buffer_puts(document->out, row->indent > 2 ? "| &emsp;" : "| ");
	append(document->out, row->label);
	for (const char *const *cell = row->cells; *cell; cell++)
		buffer_printf(document->out, " | %s", *cell);
	buffer_puts(document->out, " |\n");
}

static void heading(struct document *document, const char *title, const char *const *columns)
{
	buffer_puts(document->out, "\n#");
	begin(document, title);
	document->in_table = false;
	if (columns)
		begin_table(document, &(struct document_row){ 0, "", columns, .is_header = true });
}

static void paragraph(struct document *document, const char *lead, const char *text)
{
	lead += strspn(lead, " ");
	buffer_puts(document->out, "\n");
	if (*lead)
		buffer_printf(document->out, "**%.*s** ", (int)strcspn(lead, " "), lead);
	append(document->out, text);
	buffer_puts(document->out, "\n");
	document->in_table = false;
}

const struct document_format markdown_format = {
	"text/markdown; charset=utf-8", ".md", begin, NULL, heading, paragraph, write_row
};
