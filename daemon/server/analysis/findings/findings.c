#include "analysis/findings/rule.h"

#include <stdarg.h>
#include <stdio.h>

/* The specific come first, so that a general rule does not report their cause again. */
static rule *const graph_rules[] = {
	growths_find,	    stuck_load_context, finalizer_backlog, pool_retention,
	event_handler_leak, timer_leak,		cancellation_leak, growing_type,
	duplicate_strings,  dominant_holder,	pinning,
};
static rule *const figure_rules[] = {
	unexplained_resources, loh_fragmentation, unmanaged_leak, malloc_retention,
	gc_retention,	       page_cache,	  near_limit,	  heap_unreadable,
};

const char *phrase(struct examination *exam, const char *format, ...)
{
	char text[2048];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	const char *copy = arena_strdup(exam->arena, text);
	exam->failed |= !copy;
	return copy ? copy : "";
}

struct draft *report(struct examination *exam, const char *kind, enum severity severity, uint64_t bytes,
		     const char *title, const char *remedy)
{
	struct draft *draft = &exam->drafts[exam->draft_count];
	exam->draft_count += exam->draft_count < MAX_FINDINGS;
	*draft = (struct draft){ .finding = { kind, severity, title, remedy, .id = kind }, .bytes = bytes };
	return draft;
}

struct draft *report_cause(struct examination *exam, const char *kind, enum severity severity, uint64_t bytes,
			   const char *title, const char *remedy)
{
	struct draft *draft = report(exam, kind, severity, bytes, title, remedy);
	draft->names_cause = true;
	return draft;
}

bool was_warned_of(const struct examination *exam, const char *id)
{
	const struct findings *last = exam->input->last_findings;
	for (size_t i = 0; last && i < last->finding_count; i++)
		if (last->findings[i].severity > SEVERITY_INFO &&
		    text_equal(finding_id(&last->findings[i]), id))
			return true;
	return false;
}

uint32_t tuning_of(const struct examination *exam)
{
	return exam->now->capture ? exam->now->capture->tuning : 0;
}

bool was_reported(const struct examination *exam, const char *kind)
{
	for (size_t i = 0; i < exam->draft_count; i++)
		if (text_equal(exam->drafts[i].finding.kind, kind))
			return true;
	return false;
}

static void show(struct draft *draft, struct evidence evidence)
{
	if (draft->finding.evidence_count < MAX_EVIDENCE && (evidence.text || isfinite(evidence.number)))
		draft->evidence[draft->finding.evidence_count++] = evidence;
}

void show_number(struct draft *draft, const char *label, double number, const char *unit, const char *link)
{
	show(draft, (struct evidence){ label, unit, round(number * 10) / 10, NULL, link });
}

void show_bytes(struct draft *draft, const char *label, uint64_t bytes, const char *link)
{
	show_number(draft, label, is_known(bytes) ? (double)bytes : NAN, "bytes", link);
}

void show_count(struct draft *draft, const char *label, uint64_t count, const char *link)
{
	show_number(draft, label, is_known(count) ? (double)count : NAN, "count", link);
}

void show_share(struct draft *draft, const char *label, uint64_t part, uint64_t whole, const char *link)
{
	show_number(draft, label, 100 * known_share(part, whole), "percent", link);
}

void show_text(struct draft *draft, const char *label, const char *text, const char *link)
{
	show(draft, (struct evidence){ label, "text", NAN, text, link });
}

const char *link_to_type(struct examination *exam, uint32_t type)
{
	return phrase(exam, "types/t%u/paths", type);
}

const char *link_to_object(struct examination *exam, uint32_t object)
{
	return phrase(exam, "objects/o%u", object);
}

static int more_important_first(const void *first, const void *second)
{
	const struct draft *a = first, *b = second;
	return COMPARE(b->finding.severity, a->finding.severity)
		       ?: COMPARE(b->names_cause, a->names_cause)
				  ?: COMPARE(b->bytes, a->bytes) ?: strcmp(a->finding.title, b->finding.title);
}

static void add_notes(struct examination *exam, const char **notes, struct findings *ret)
{
	const struct findings_input *input = exam->input;

	ret->notes = notes;
	ret->snapshots_wanted = (uint32_t)snapshots_wanted(input);
	if (ret->snapshots_wanted)
		notes[ret->note_count++] =
			phrase(exam, "%s %u more snapshot%s to see what keeps growing.",
			       exam->now->memory ? "Take" : "Import", ret->snapshots_wanted,
			       ret->snapshots_wanted == 1 ? "" : "s");
	if (input->graph_failure)
		notes[ret->note_count++] = phrase(exam, FINDINGS_FAILURE_NOTE "%s", input->graph_failure);
}

struct error *findings_examine(const struct findings_input *input, struct arena *arena, struct findings *ret)
{
	struct examination *exam = arena_new(arena, struct examination, 1);
	const char **notes = arena_new(arena, const char *, 2);
	*ret = (struct findings){ .findings = arena_new(arena, struct finding, MAX_FINDINGS) };
	TRY_ALLOC(exam && notes && ret->findings);
	exam->input = input;
	exam->now = &input->snapshots[input->snapshot_count - 1];
	exam->previous = input->snapshot_count > 1 ? exam->now - 1 : NULL;
	exam->arena = arena;
	exam->view = (struct heap_view){ input->graph, exam->now->types, input->paths, input->counts };

	dynamic_assembly_leak(exam);
	resource_leak(exam);
	gc_pressure(exam);
	for (size_t i = 0; input->graph && i < ARRAY_SIZE(graph_rules); i++)
		graph_rules[i](exam);
	for (size_t i = 0; i < ARRAY_SIZE(figure_rules); i++)
		figure_rules[i](exam);
	carry_findings(exam);
	memory_growth(exam);
	date_findings(exam);
	hold_back_passing(exam);
	add_notes(exam, notes, ret);

	qsort(exam->drafts, exam->draft_count, sizeof(*exam->drafts), more_important_first);
	for (size_t i = 0; i < exam->draft_count; i++) {
		ret->lull_since_ms = MAX(ret->lull_since_ms, exam->drafts[i].lull_since_ms);
		exam->drafts[i].finding.evidence = exam->drafts[i].evidence;
		ret->findings[ret->finding_count++] = exam->drafts[i].finding;
	}
	return exam->failed ? error_no_memory() : NULL;
}
