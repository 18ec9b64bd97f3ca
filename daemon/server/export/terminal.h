/* Laying text out for a terminal. Whatever is passed may be foreign: it is escaped. */
#pragma once

#include "base/units.h"
#include "export/document.h"

#define TERMINAL_WIDTH 100

/* Wraps at spaces. `lead` begins the first line, and as many spaces begin the others. */
PRINTF_LIKE(3, 4) void terminal_paragraph(struct buffer *out, const char *lead, const char *format, ...);

/* One line: the label in a column of its own, then cells aligned to the right. A NULL cell ends them. */
void terminal_row(struct buffer *out, int indent, const char *label, const char *const *cells);
/* Cells first and the label last, for labels of any length. */
void terminal_named_row(struct buffer *out, const char *const *cells, const char *label);

/* "+1.50 MiB", "-12" or "0", in the form that `unit` gives. */
struct units_text terminal_change(uint64_t now, uint64_t then, struct units_text (*unit)(uint64_t));
