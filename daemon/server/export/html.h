/* The charts, which only a document in html_format has. */
#pragma once

#include "export/document.h"

struct chart_point {
	int64_t time;
	uint64_t resident_bytes, heap_bytes; /* either may be UNKNOWN */
};

/* The points are in order of time. Fewer than two draw nothing. */
void html_timeline(struct document *document, const struct chart_point *points, size_t count);

struct chart_slice {
	const char *label;
	uint64_t bytes;
};

enum { PIE_MAX_SLICES = 9 };

/* The slices sum to `total`. Empty ones are left out. */
void html_pie(struct document *document, const struct chart_slice *slices, size_t count, uint64_t total);
