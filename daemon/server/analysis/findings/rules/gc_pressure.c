/* A GC that takes much of the process's time, or whose collections are mostly full ones. */
#include "analysis/findings/rule.h"

#include "base/text.h"
#include "base/units.h"

enum { LEAST_COLLECTIONS = 10, LARGE_OBJECT_BYTES = 85000 };
#define LEAST_WINDOW_NS 2000000000
#define NOTABLE_SHARE 0.1
#define SEVERE_SHARE 0.3
#define LONG_PAUSE_NS 100000000
#define FULL_GC_SHARE 0.01 /* of the time, for mostly full collections to matter */

/* The reason for most of the full collections. `events` causes some itself, which do not count. */
static const char *reason_for_full(const struct examination *exam, uint64_t *ret_full)
{
	const struct gc_activity *activity = exam->input->gc_activity;
	const struct gc_group *most = NULL;
	*ret_full = 0;
	for (const struct gc_group *group = activity->groups;
	     group < activity->groups + activity->group_count; group++) {
		if (group->generation < 2 || (examined_by_events(exam->now) &&
					      text_starts_with(gc_reason_name(group->reason), "induced")))
			continue;
		*ret_full += group->count;
		most = !most || group->count > most->count ? group : most;
	}
	return most ? gc_reason_name(most->reason) : "";
}

/*
 * The share of the time that goes to full collections and to long ones. Short ones of the young generations
 * are the price of allocating, and a sound program that does little else pays nearly half of its time for
 * them.
 */
static double stalled_share(const struct gc_activity *activity)
{
	uint64_t pause_ns = 0;
	for (const struct gc_group *group = activity->groups;
	     group < activity->groups + activity->group_count; group++)
		if (group->generation == 2 || group->pause_ns / LONG_PAUSE_NS >= group->count)
			pause_ns += group->pause_ns;
	return known_share(pause_ns, activity->window_ns);
}

static const struct cause {
	const char *reason_pattern, *words;
	uint64_t least_object_bytes; /* of those to blame; UNKNOWN if allocation is not the cause */
	const char *remedy;
} causes[] = {
	{ "induced*", ", which were asked for", UNKNOWN,
	  "Remove the calls to GC.Collect. GC.AddMemoryPressure and Force GC also ask for collections." },
	{ "*large*", ", caused by large objects", LARGE_OBJECT_BYTES,
	  "Objects of 85,000 bytes or more are collected only by full GCs. Rent large buffers from "
	  "ArrayPool, or stream the data in small pieces." },
	{ "*low_memory*", ", as memory is short", UNKNOWN,
	  "The GC works harder as the limit comes near. Mend what holds the memory, or raise the limit." },
	{ "*", "", 0,
	  "Allocate less on the busiest paths, and keep short-lived objects short-lived: what survives makes "
	  "each collection longer." },
};

void gc_pressure(struct examination *exam)
{
	const struct gc_activity *activity = exam->input->gc_activity;
	struct gc_totals totals = gc_activity_total(activity);
	if (!activity || activity->window_ns < LEAST_WINDOW_NS)
		return;
	/* Once raised, it lasts down to half of each threshold. */
	double slack = was_warned_of(exam, "gc_pressure") ? 2 : 1;
	uint64_t full;
	const char *reason = reason_for_full(exam, &full);
	bool mostly_full = slack * (double)full >= MAX(LEAST_COLLECTIONS, (double)totals.collections / 2) &&
			   slack * totals.paused_share >= FULL_GC_SHARE;
	if (!mostly_full && (slack * (double)totals.collections < LEAST_COLLECTIONS ||
			     slack * totals.paused_share < NOTABLE_SHARE))
		return;

	const struct cause *cause = causes;
	while (!text_glob(cause->reason_pattern, mostly_full ? reason : ""))
		cause++;
	bool blames_allocation = is_known(cause->least_object_bytes);
	struct allocating_line line = blames_allocation
					      ? line_of_most_allocation(exam, cause->least_object_bytes)
					      : (struct allocating_line){ 0 };
	bool is_severe = mostly_full || slack * stalled_share(activity) >= SEVERE_SHARE;
	struct draft *draft =
		report(exam, "gc_pressure", is_severe ? SEVERITY_WARNING : SEVERITY_INFO, 0,
		       phrase(exam,
			      "The GC pauses the process for %.0f%% of the time: %s of %s collections in %s "
			      "were full ones%s%s%s",
			      100 * totals.paused_share, units_count(full).text,
			      units_count(totals.collections).text,
			      units_duration((double)activity->window_ns / 1e6).text, cause->words,
			      line.name ? "; most is allocated at " : "", line.name ?: ""),
		       phrase(exam, "%s%s", cause->remedy,
			      blames_allocation && !exam->input->allocations
				      ? " The allocations recording names the line."
				      : ""));
	show_number(draft, "Time paused", 100 * totals.paused_share, "percent", "gc");
	show_count(draft, "Full collections", full, "gc");
	show_number(draft, "Allocated", totals.allocated_bytes_per_second, "bytes_per_second", "gc");
	show_text(draft, "Allocated at", line.name, line.link);
}
