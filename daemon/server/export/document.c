#include "export/document.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"

const struct document_format *document_format_named(const char *name)
{
	return text_equal(name, "text")	      ? &terminal_format
	       : text_equal(name, "markdown") ? &markdown_format
	       : text_equal(name, "html")     ? &html_format
					      : NULL;
}

void document_paragraph(struct document *document, const char *lead, const char *format, ...)
{
	_cleanup_free_ char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	document->out->failed |= !text;
	document->format->paragraph(document, lead, text ?: "");
}

void document_escape(struct buffer *out, const char *text, const char *special,
		     void (*escape)(struct buffer *out, char character))
{
	_cleanup_buffer_ struct buffer printable = { 0 };

	text_append_printable(&printable, text);
	out->failed |= printable.failed;
	for (const char *at = buffer_text(&printable); *at; at++) {
		if (strchr(special, *at))
			escape(out, *at);
		else
			buffer_append(out, at, 1);
	}
}
