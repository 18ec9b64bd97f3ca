/* A report's headings, paragraphs and tables, in one of three formats. Whatever is passed may be foreign: it
 * is escaped. */
#pragma once

#include "base/buffer.h"

#define CELLS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct document {
	const struct document_format *format;
	struct buffer *out;
	bool in_table;
};

struct document_row {
	int indent;
	const char *label;
	const char *const *cells; /* figures; a NULL ends them */
	bool is_header;
	bool label_last; /* for labels of any length */
};

struct document_format {
	const char *content_type, *extension;
	void (*begin)(struct document *document, const char *title);
	void (*end)(struct document *document);
	/* `columns`, if it is not NULL, begins a table. */
	void (*heading)(struct document *document, const char *title, const char *const *columns);
	/* `lead` is a word or none, with the spaces that place it on a terminal. */
	void (*paragraph)(struct document *document, const char *lead, const char *text);
	void (*row)(struct document *document, const struct document_row *row);
};

/* The first is for a terminal of 100 columns. The last is one file that loads nothing. */
extern const struct document_format terminal_format, markdown_format, html_format;

/* "text", "markdown" or "html"; NULL for any other name. */
const struct document_format *document_format_named(const char *name);

PRINTF_LIKE(3, 4)
void document_paragraph(struct document *document, const char *lead, const char *format, ...);

/* For the formats. Appends printable text, with `escape` of each of the `special` characters in its place. */
void document_escape(struct buffer *out, const char *text, const char *special,
		     void (*escape)(struct buffer *out, char character));
