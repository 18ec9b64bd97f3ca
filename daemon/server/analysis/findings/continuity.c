/* Findings from one snapshot to the next: not having looked ends none, and each has a beginning. */
#include "analysis/findings/rule.h"
#include "base/text.h"
#include <inttypes.h>

#define AGE_LABEL "Age"

/* These need no objects, so a snapshot without them speaks for itself. */
static const char *const judged_afresh[] = { "heap_unreadable",
					     "near_limit",
					     "page_cache",
					     "malloc_retention",
					     "unmanaged_leak",
					     "thread_leak",
					     "descriptor_leak",
					     "mapping_leak",
					     "memory_growth",
					     "gc_pressure",
					     NULL };
/* These need the objects, and a history that compares with them. */
static const char *const growths[] = { "growing_type", "event_handler_leak", "timer_leak",
				       "cancellation_leak", NULL };

static bool is_one_of(const char *kind, const char *const *kinds)
{
	while (*kinds && !text_equal(kind, *kinds))
		kinds++;
	return *kinds;
}

static const char *copy_of(struct examination *exam, const char *text)
{
	return text ? phrase(exam, "%s", text) : NULL;
}

static void carry(struct examination *exam, const struct finding *last)
{
	const struct findings_input *input = exam->input;
	const char *title = last->seen_ms ? copy_of(exam, last->title)
					  : phrase(exam, "%s (as of snapshot #%" PRIu64 ")", last->title,
						   input->last_number);
	struct draft *draft = report_cause(
		exam, copy_of(exam, last->kind), last->severity,
		(uint64_t)(input->last_findings->findings + input->last_findings->finding_count - last),
		title, copy_of(exam, last->remedy));
	draft->finding.id = copy_of(exam, finding_id(last));
	draft->finding.seen_ms = last->seen_ms ?: input->last_taken_at_ms;
	draft->lull_since_ms = input->last_findings->lull_since_ms;
	show_number(draft, AGE_LABEL, (double)(exam->now->taken_at_ms - draft->finding.seen_ms) / 1000,
		    "seconds", NULL);
	/* Their links led into the snapshot that had the objects. */
	for (const struct evidence *item = last->evidence + (last->seen_ms != 0);
	     item < last->evidence + last->evidence_count; item++) {
		if (item->text)
			show_text(draft, copy_of(exam, item->label), copy_of(exam, item->text), NULL);
		else
			show_number(draft, copy_of(exam, item->label), item->number,
				    copy_of(exam, item->unit), NULL);
	}
}

void carry_findings(struct examination *exam)
{
	const struct findings *last = exam->input->last_findings;
	size_t own_count = exam->draft_count;
	if (!last || (exam->input->graph && !snapshots_wanted(exam->input)))
		return;
	for (const struct finding *finding = last->findings; finding < last->findings + last->finding_count;
	     finding++) {
		bool is_repeated = is_one_of(finding->kind, judged_afresh) ||
				   (exam->input->graph && !is_one_of(finding->kind, growths));
		for (size_t i = 0; i < own_count; i++)
			is_repeated |= text_equal(exam->drafts[i].finding.id, finding_id(finding));
		if (!is_repeated)
			carry(exam, finding);
	}
}

void date_findings(struct examination *exam)
{
	const struct findings *last = exam->input->last_findings;
	for (struct draft *draft = exam->drafts; draft < exam->drafts + exam->draft_count; draft++) {
		draft->finding.since_ms = exam->now->taken_at_ms;
		for (size_t i = 0; last && i < last->finding_count; i++)
			if (text_equal(finding_id(&last->findings[i]), draft->finding.id))
				draft->finding.since_ms =
					last->findings[i].since_ms ?: exam->input->last_taken_at_ms;
	}
}

void hold_back_passing(struct examination *exam)
{
	const struct findings_input *input = exam->input;
	if (input->is_comparison || was_reported(exam, "near_limit"))
		return;
	int64_t recent_ms =
		input->snapshots[subtract_or_zero(input->snapshot_count, FINDINGS_RECENT_SNAPSHOTS)]
			.taken_at_ms;
	for (struct draft *draft = exam->drafts; draft < exam->drafts + exam->draft_count; draft++) {
		if (!draft->may_pass || draft->finding.severity != SEVERITY_WARNING ||
		    draft->finding.since_ms <= recent_ms || was_warned_of(exam, draft->finding.id))
			continue;
		draft->finding.severity = SEVERITY_INFO;
		draft->finding.remedy = phrase(exam,
					       "This may be work in flight. It becomes a warning if it goes "
					       "on growing. In that case: %s",
					       draft->finding.remedy);
	}
}
