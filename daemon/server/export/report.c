#include "export/report.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/account.h"
#include "analysis/breakdown.h"
#include "analysis/classes.h"
#include "analysis/verdicts.h"
#include "base/clock.h"
#include "base/text.h"
#include "export/terminal.h"

#define CLASSES_SHOWN 15
#define NS_PER_MS 1000000

static void write_heading(struct document *out, const char *lead, const struct report_subject *subject)
{
	const struct capture *capture = subject->capture;
	const struct process_description *process = &capture->process;
	_cleanup_buffer_ struct buffer line = { 0 };
	char time[CLOCK_TEXT_SIZE];

	buffer_puts(&line, process->name);
	if (process->id.pid)
		buffer_printf(&line, ", pid %" PRIu32, process->id.pid);
	if (process->runtime_version)
		buffer_printf(&line, ", .NET %s", process->runtime_version);
	buffer_printf(&line, ", at %s", clock_format(capture->taken_at_ms, time));
	if (subject->number)
		buffer_printf(&line, ", #%" PRIu64, subject->number);
	if (subject->name && *subject->name)
		buffer_printf(&line, " \"%s\"", subject->name);
	document_paragraph(out, lead, "%s", buffer_text(&line));

	if (capture->method == CAPTURE_CORE || capture->method == CAPTURE_GCDUMP)
		document_paragraph(out, "          ", "Read from a %s.",
				   capture->method == CAPTURE_CORE ? "core dump" : ".gcdump file");
	else if (capture->method != CAPTURE_NONE)
		document_paragraph(out, "          ", "Captured by %s in %s; the process paused for %s.",
				   capture_method_name(capture->method),
				   units_duration(known_share(capture->duration_ns, NS_PER_MS)).text,
				   units_duration(known_share(capture->pause_ns, NS_PER_MS)).text);
	for (size_t i = 0; i < capture->part_count; i++) {
		const struct capture_part *part = &capture->parts[i];
		if (part->state == PART_PARTIAL || part->state == PART_MISSING)
			document_paragraph(out, "          ", "The %s part is %s: %s", part->name,
					   capture_part_state_name(part->state),
					   part->reason ?: "no reason is known");
	}
}

static void write_findings(struct document *out, const struct report_subject *subject)
{
	const struct findings *findings = subject->findings;
	static const char *const leads[SEVERITY_COUNT] = { "  info      ", "  warning   ", "  CRITICAL  " };

	out->format->heading(out, "Findings", NULL);
	if (!findings) {
		document_paragraph(out, "  ", "This snapshot was not examined.");
		return;
	}
	if (!findings->finding_count)
		document_paragraph(out, "  ",
				   capture_is_complete(subject->capture)
					   ? "None."
					   : "None in the parts that were read.");
	for (size_t i = 0; i < findings->finding_count; i++) {
		const struct finding *finding = &findings->findings[i];
		document_paragraph(out, leads[finding->severity], "%s", finding->title);
		for (const struct evidence *at = finding->evidence;
		     at < finding->evidence + finding->evidence_count; at++)
			if (at->text && text_equal(at->label, PATH_LABEL))
				document_paragraph(out, "            ", "Path: %s", at->text);
		document_paragraph(out, "            ", "Remedy: %s", finding->remedy);
	}
	/* The first note then asks for more snapshots, which only a daemon would put together. */
	bool asks_in_vain = findings->snapshots_wanted && !subject->keeps_history;
	if (asks_in_vain)
		document_paragraph(out, "  ",
				   "What keeps growing takes several snapshots to tell: `heapwatch serve` "
				   "looks for it.");
	for (size_t i = asks_in_vain; i < findings->note_count; i++)
		document_paragraph(out, "  ", "%s", findings->notes[i]);
}

/* The heading of rows that figure_row() writes. */
static void figure_heading(struct document *out, const char *title, bool compared)
{
	out->format->heading(out, title, compared ? CELLS("baseline", "now", "change") : NULL);
}

/* `then` is NULL without a baseline. */
static void figure_row(struct document *out, int indent, const char *label, uint64_t now,
		       const uint64_t *then, struct units_text (*unit)(uint64_t))
{
	struct units_text texts[] = { unit(then ? *then : now), unit(now),
				      terminal_change(now, then ? *then : now, unit) };

	out->format->row(out,
			 &(struct document_row){
				 indent, label,
				 .cells = CELLS(texts[0].text, then ? texts[1].text : NULL, texts[2].text) });
}

static void class_row(struct document *out, const char *const *cells, const char *label)
{
	out->format->row(out, &(struct document_row){ 0, label ?: "class", cells, .is_header = !label,
						      .label_last = true });
}

/* The same member of `now` and, if there is one, of `then`. */
#define FIGURE(indent, label, member, unit)                                                                  \
	figure_row(out, indent, label, now->member, then ? &then->member : NULL, unit)

static void write_memory(struct document *out, const struct memory *now, const struct memory *then)
{
	figure_heading(out, "Memory", then);
	FIGURE(2, "Resident (RSS)", resident_bytes, units_size);
	FIGURE(2, "Private", private_bytes, units_size);
	if (!is_known(now->container.limit_bytes))
		return;
	FIGURE(2, "Container's working set", container.working_set_bytes, units_size);
	FIGURE(2, "Container's limit", container.limit_bytes, units_size);
}

static uint64_t part_bytes(const struct account *account, enum account_part part)
{
	return account->parts[part].state == ACCOUNT_KNOWN ? (uint64_t)llabs(account->parts[part].bytes)
							   : UNKNOWN;
}

/* The process's own account, since a report is read without the rest of its container at hand. */
static void write_account(struct document *out, const struct report_subject *current,
			  const struct report_subject *baseline)
{
	struct account now, then;
	bool compared = baseline->memory;

	account_compute(current->memory, current->heap, true, &now);
	if (compared)
		account_compute(baseline->memory, baseline->heap, true, &then);
	figure_heading(out, "Where the resident memory went", compared);
	for (enum account_part part = 0; part < PART_COUNT; part++) {
		int64_t before = compared ? then.parts[part].bytes : 0;
		uint64_t earlier = compared ? part_bytes(&then, part) : UNKNOWN;
		char label[80];
		if (now.parts[part].state == ACCOUNT_ABSENT || (!now.parts[part].bytes && !before))
			continue;
		/* Sizes are written without a sign, so one that changed its sign has no comparable past. */
		if (before && (before < 0) != (now.parts[part].bytes < 0))
			earlier = UNKNOWN;
		snprintf(label, sizeof(label), "%s%s", now.parts[part].bytes < 0 ? "Less: " : "",
			 account_terms[part].label);
		figure_row(out, 2, label, part_bytes(&now, part), compared ? &earlier : NULL, units_size);
	}
	figure_row(out, 2, "Total, each page once", now.total_bytes, compared ? &then.total_bytes : NULL,
		   units_size);
	uint64_t resident = part_bytes(&now, PART_LIVE_OBJECTS),
		 live = current->heap ? current->heap->live_bytes : UNKNOWN;
	if (is_known(resident) && is_known(live) &&
	    !text_equal(units_size(resident).text, units_size(live).text))
		document_paragraph(
			out, "  ",
			"Live objects are %s here and %s under Managed heap, since only resident pages count "
			"here. Pages that were never written or are in swap are not resident.",
			units_size(resident).text, units_size(live).text);
	for (size_t i = 0; i < now.note_count; i++)
		document_paragraph(out, "  ", "%s", now.notes[i]);
	for (size_t i = 0; compared && i < then.note_count; i++)
		if (then.notes[i][0] && !account_has_note(&now, then.notes[i]))
			document_paragraph(out, "  ", ACCOUNT_BASELINE_NOTE "%s", then.notes[i]);
}

static const char *const slice_labels[SLICE_COUNT] = {
	"Generation 0",	  "Generation 1", "Generation 2",   "Large objects", "Pinned objects",
	"Frozen objects", "Garbage",	  "Unused by .NET", "Unmanaged",
};

static void write_pie(struct document *out, const struct report_subject *subject)
{
	struct breakdown breakdown;
	struct chart_slice slices[SLICE_COUNT];

	static_assert(SLICE_COUNT <= (int)PIE_MAX_SLICES, "each slice has a colour");
	breakdown_compute(subject->heap, subject->memory, &breakdown);
	for (size_t i = 0; i < SLICE_COUNT; i++)
		slices[i] = (struct chart_slice){ slice_labels[i], known_or(breakdown.slices[i], 0) };
	if (!breakdown.total_bytes)
		return;
	out->format->heading(out, ".NET and unmanaged memory", NULL);
	html_pie(out, slices, SLICE_COUNT, breakdown.total_bytes);
	document_paragraph(out, "", "%s", breakdown.basis);
}

static void write_heap(struct document *out, const struct heap *now, const struct heap *then)
{

	struct loh_assessment loh;
	char warning[VERDICT_TEXT_SIZE];

	figure_heading(out, "Managed heap", then);
	FIGURE(2, "Live", live_bytes, units_size);
	for (size_t i = 0; i < GENERATION_COUNT; i++)
		FIGURE(4, slice_labels[i], generations[i].live_bytes, units_size);
	FIGURE(2, "Garbage", garbage_bytes, units_size);
	FIGURE(2, "Holes in the large object heap", loh.fragment_bytes, units_size);
	FIGURE(2, "Committed by the GC", gc.committed_bytes, units_size);
	FIGURE(2, "Live objects", live_objects, units_count);
	FIGURE(2, "Assemblies", assembly_count, units_count);
	FIGURE(4, "Dynamic", dynamic_assembly_count, units_count);

	loh_assess(now, &loh);
	if (loh.remedy)
		document_paragraph(out, "  ! ", "%s %s", loh.reason, loh.remedy);
	assemblies_warning(now, then, warning);
	if (*warning)
		document_paragraph(out, "  ! ", "%s", warning);
}

static int larger_first(const void *first, const void *second)
{
	const struct class *a = first, *b = second;
	return COMPARE(b->bytes, a->bytes) ?: classes_by_name(a, b);
}

/* Sorts them. */
static void write_largest(struct document *out, struct classes *classes, bool all)
{
	size_t count = all ? classes->count : MIN(classes->count, (size_t)CLASSES_SHOWN);
	qsort(classes->items, classes->count, sizeof(*classes->items), larger_first);

	char title[64];
	snprintf(title, sizeof(title), all ? "Classes with live objects: %s" : "Largest classes, of %s",
		 units_count(classes->count).text);
	out->format->heading(out, title, NULL);
	class_row(out, CELLS("size", "objects"), NULL);
	for (const struct class *class = classes->items; class < classes->items + count; class ++)
		class_row(out, CELLS(units_size(class->bytes).text, units_count(class->count).text),
			  class->label);
}

static uint64_t distance(const struct class_change *change)
{
	return MAX(change->now.bytes, change->then.bytes) - MIN(change->now.bytes, change->then.bytes);
}

static int compare_changes(const void *a, const void *b)
{
	return COMPARE(distance(b), distance(a));
}

static struct error *write_changes(struct document *out, const struct classes *now,
				   const struct classes *then, struct arena *arena)
{
	struct class_change *changes;
	size_t count;

	TRY(classes_changes(now, then, arena, &changes, &count));
	qsort(changes, count, sizeof(*changes), compare_changes);
	if (!count || !distance(changes)) {
		out->format->heading(out, "No class changed in size.", NULL);
		return NULL;
	}

	out->format->heading(out, "Classes that changed most", NULL);
	class_row(out, CELLS("change", "objects", "size now"), NULL);
	for (const struct class_change *row = changes;
	     row < changes + MIN(count, CLASSES_SHOWN) && distance(row); row++)
		class_row(out,
			  CELLS(terminal_change(row->now.bytes, row->then.bytes, units_size).text,
				terminal_change(row->now.count, row->then.count, units_count).text,
				units_size(row->now.bytes).text),
			  row->now.label ?: row->then.label);
	return NULL;
}

static struct error *write_classes(struct document *out, const struct report_subject *now,
				   const struct types *then)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct classes current, baseline;

	TRY(classes_list(now->types, ALL_GENERATIONS, &arena, &current));

	if (!then) {
		write_largest(out, &current, now->lists_every_class);
		return NULL;
	}
	TRY(classes_list(then, ALL_GENERATIONS, &arena, &baseline));
	return write_changes(out, &current, &baseline, &arena);
}

struct error *report_write(const struct report_subject *current, const struct report_subject *baseline,
			   const struct document_format *format, struct buffer *text)
{
	const struct report_subject *earlier = baseline ?: &(struct report_subject){ 0 };
	struct document *out = &(struct document){ format, .out = text };

	if (format->begin)
		format->begin(out, current->capture->process.name);
	write_heading(out, "Snapshot  ", current);
	if (baseline)
		write_heading(out, "Baseline  ", baseline);
	if (baseline && baseline->capture->process.id.pid != current->capture->process.id.pid)
		document_paragraph(out, "          ",
				   "That is another process, so what seems to have grown may only differ.");
	if (!current->lists_every_class)
		write_findings(out, current);
	if (format == &html_format)
		html_timeline(out, current->points, current->point_count);
	if (format == &html_format && current->heap)
		write_pie(out, current);
	if (current->memory) {
		write_memory(out, current->memory, earlier->memory);
		write_account(out, current, earlier);
	}
	if (current->heap)
		write_heap(out, current->heap, earlier->heap);
	if (current->types)
		TRY(write_classes(out, current, earlier->types));
	if (format->end)
		format->end(out);
	return buffer_check(text);
}
