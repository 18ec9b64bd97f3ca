#include "export/html.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/units.h"
#include "base/unknown.h"
#include "base/util.h"

enum { WIDTH = 800, HEIGHT = 200 };

static const char *const colours[PIE_MAX_SLICES] = { "#2563eb", "#d97706", "#059669", "#dc2626", "#7c3aed",
						     "#0891b2", "#db2777", "#65a30d", "#9ca3af" };

static const char head[] =
	"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
	"'unsafe-inline'\">\n"
	"<style>\n"
	":root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }\n"
	"body { max-width: 60rem; margin: 1rem auto; padding: 0 1rem; overflow-wrap: anywhere }\n"
	"h2 { font-size: 1.15rem; margin: 1.6rem 0 .4rem }\n"
	"p { margin: .35rem 0 }\n"
	"table { border-collapse: collapse; width: 100% }\n"
	"td, th { padding: .15rem .5rem; border-bottom: 1px solid #8884; text-align: left }\n"
	":is(td, th) + * { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }\n"
	".inner { padding-left: 1.6rem }\n"
	".warning { color: #b45309 } .CRITICAL { color: #dc2626 }\n"
	".ends { display: flex; justify-content: space-between }\n"
	".pie { display: flex; flex-wrap: wrap; gap: 1.5rem; align-items: center }\n"
	".pie div { width: 200px; height: 200px; border-radius: 50%; print-color-adjust: exact }\n"
	".pie table { flex: 1 1 18rem; width: auto }\n"
	"</style>\n<title>";

static void escape(struct buffer *out, char character)
{
	buffer_printf(out, "&#%d;", character);
}

static void append(struct buffer *out, const char *text)
{
	document_escape(out, text, "&<>\"'", escape);
}

static void end_table(struct document *document)
{
	if (TAKE(document->in_table, false))
		buffer_puts(document->out, "</table>\n");
}

static void begin(struct document *document, const char *title)
{
	buffer_puts(document->out, head);
	append(document->out, title);
	buffer_puts(document->out, "</title>\n<h1>");
	append(document->out, title);
	buffer_puts(document->out, "</h1>\n");
}

static void write_row(struct document *document, const struct document_row *row)
{
	const char *tag = row->is_header ? "th" : "td";

	if (!TAKE(document->in_table, true))
		buffer_puts(document->out, "<table>\n");
	buffer_printf(document->out, "<tr><%s%s>", tag, row->indent > 2 ? " class=\"inner\"" : "");
	append(document->out, row->label);
	for (const char *const *cell = row->cells; *cell; cell++)
		buffer_printf(document->out, "<%s>%s", tag, *cell);
	buffer_puts(document->out, "\n");
}

static void heading(struct document *document, const char *title, const char *const *columns)
{
	end_table(document);
	buffer_puts(document->out, "<h2>");
	append(document->out, title);
	buffer_puts(document->out, "</h2>\n");
	if (columns)
		write_row(document, &(struct document_row){ 0, "", columns, .is_header = true });
}

static void paragraph(struct document *document, const char *lead, const char *text)
{
	lead += strspn(lead, " ");
	int length = (int)strcspn(lead, " ");

	end_table(document);
	buffer_puts(document->out, "<p>");
	if (length)
		buffer_printf(document->out, "<b class=\"%.*s\">%.*s</b> ", length, lead, length, lead);
	append(document->out, text);
	buffer_puts(document->out, "</p>\n");
}

const struct document_format html_format = {
	"text/html; charset=utf-8", ".html", begin, end_table, heading, paragraph, write_row
};

static void swatch(struct buffer *out, size_t colour)
{
	buffer_printf(out, "<span style=\"color: %s\">&#9632;</span> ", colours[colour]);
}

void html_timeline(struct document *document, const struct chart_point *points, size_t count)
{
	struct buffer *out = document->out;
	char from[CLOCK_TEXT_SIZE], to[CLOCK_TEXT_SIZE];
	uint64_t top = 1;

	if (count < 2)
		return;
	for (size_t i = 0; i < count; i++)
		top = MAX(top, MAX(known_or(points[i].resident_bytes, 0), known_or(points[i].heap_bytes, 0)));
	double span = (double)MAX(points[count - 1].time - points->time, 1);
	heading(document, "Timeline", NULL);
	buffer_puts(out, "<p>");
	swatch(out, 0);
	buffer_puts(out, "Resident ");
	swatch(out, 1);
	buffer_printf(out, "Managed heap after a GC, from 0 to %s</p>\n", units_size(top).text);
	buffer_printf(out,
		      "<svg role=\"img\" aria-label=\"Timeline\" viewBox=\"0 -2 %d %d\" style=\"border: 1px "
		      "solid #8884\">\n",
		      WIDTH, HEIGHT + 4);
	for (size_t line = 0; line < 2; line++) {
		buffer_printf(out, "<polyline fill=\"none\" stroke-width=\"2\" stroke=\"%s\" points=\"",
			      colours[line]);
		for (const struct chart_point *point = points; point < points + count; point++) {
			uint64_t bytes = line ? point->heap_bytes : point->resident_bytes;

			if (is_known(bytes))
				buffer_printf(out, "%.1f,%.1f ",
					      WIDTH * (double)(point->time - points->time) / span,
					      HEIGHT * (1 - (double)bytes / (double)top));
		}
		buffer_puts(out, "\"/>\n");
	}
	buffer_printf(out, "</svg>\n<p class=\"ends\"><span>%s</span><span>%s</span></p>\n",
		      clock_format(points->time, from), clock_format(points[count - 1].time, to));
}

void html_pie(struct document *document, const struct chart_slice *slices, size_t count, uint64_t total)
{
	_cleanup_buffer_ struct buffer legend = { 0 };
	struct buffer *out = document->out;
	uint64_t before = 0;

	buffer_puts(out, "<div class=\"pie\"><div role=\"img\" aria-label=\"Pie\" style=\"background: "
			 "conic-gradient(#0000 0");
	for (size_t i = 0; i < count; i++) {
		struct chart_slice slice = slices[i];
		double percent = 100 * (double)slice.bytes / (double)total;

		if (!slice.bytes)
			continue;
		before += slice.bytes;
		buffer_printf(out, ", %s 0 %.2f%%", colours[i], 100 * (double)before / (double)total);
		buffer_puts(&legend, "<tr><td>");
		swatch(&legend, i);
		append(&legend, slice.label);
		buffer_printf(&legend, "<td>%s<td>%.1f%%\n", units_size(slice.bytes).text, percent);
	}
	out->failed |= legend.failed;
	buffer_printf(out, ")\"></div>\n<table>\n%s</table></div>\n", buffer_text(&legend));
}
