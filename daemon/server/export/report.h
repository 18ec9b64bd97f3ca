/* A snapshot, or the change between two, for people to read. */
#pragma once

#include "export/html.h"
#include "model/capture.h"
#include "model/findings.h"
#include "model/memory.h"
#include "model/types.h"

/* Any of it but `capture` may be NULL, or 0 for the number. */
struct report_subject {
	uint64_t number;
	const char *name;
	const struct capture *capture;
	const struct memory *memory;
	const struct heap *heap;
	const struct types *types;
	const struct findings *findings;
	const struct chart_point *points;
	size_t point_count;
	bool keeps_history;	/* a further snapshot would be examined together with this one */
	bool lists_every_class; /* in place of the findings and the largest classes */
};

/* `baseline` may be NULL. Foreign text is escaped, so the report holds no control character but newlines. */
struct error *report_write(const struct report_subject *current, const struct report_subject *baseline,
			   const struct document_format *format, struct buffer *text);
