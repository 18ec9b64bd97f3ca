/*
 * A list's URI, from the raw bytes to the page: decoding, times, filter, sort and CSV. Its rows are the URI's
 * own text.
 */
#include <stdlib.h>
#include <string.h>

#include "api/table/view.h"
#include "api/timestamp.h"
#include "api/uri.h"
#include "base/cleanup.h"
#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct column columns[] = {
	{ "name", CELL_TEXT, COLUMN_FILTER | COLUMN_KEY, CELL_AT(struct argument, name) },
	{ "value", CELL_TEXT, COLUMN_FILTER | COLUMN_OWN, CELL_AT(struct argument, value) },
	{ NULL },
};
static const struct table table = { .name = "arguments", .columns = columns };

static struct error *list(const struct uri *uri)
{
	const char *filter = argument_find(uri->arguments, uri->argument_count, "filter");
	const char *sort = argument_find(uri->arguments, uri->argument_count, "sort");
	const struct listing listing = {
		.rows = ROWS(uri->arguments, uri->argument_count),
		.compared = uri->segment_count % 2,
		.baseline = ROWS(uri->arguments, uri->argument_count / 2),
	};
	_cleanup_view_ struct view view = { 0 };
	_cleanup_buffer_ struct buffer csv = { 0 };
	uint32_t positions[URI_MAX_ARGUMENTS];

	TRY(view_init(&view, &table, &listing));
	if (filter && *filter) {
		TRY(view_filter(&view, filter));
		/* A filter matches its own text, which is one of the rows. */
		if (!view.count)
			abort();
	}
	TRY(view_page(&view, sort, 0, view.count, positions));
	view_write_csv(&view, positions, view.count, &csv);
	if (!text_is_utf8(buffer_text(&csv)))
		abort();
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_free_ char *text = strndup((const char *)data, size);
	struct uri uri;
	int64_t time;

	if (!text)
		return 0;
	timestamp_parse(text, &time);
	error_destroy(uri_parse(text, &uri) ?: list(&uri));
	return 0;
}
