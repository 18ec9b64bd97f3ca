/* Dropped objects that their timers keep alive: the runtime's queues of timers keep growing. */
#include "analysis/findings/rule.h"

void timer_leak(struct examination *exam)
{
	/*
	 * The runtime has two lists of timers for each processor. They make one finding, in the largest one's
	 * name.
	 */
	const struct path_group *largest = NULL;
	uint64_t timers = 0;
	struct growth all = { 0 };
	for_each_open_growth(growth, exam) {
		if (!text_equal(group_type_name(exam, growth->group), "System.Threading.TimerQueueTimer"))
			continue;
		if (largest) {
			all.trend.gain += growth->trend.gain;
			all.held_bytes += growth->held_bytes;
			all.objects += growth->objects;
		} else {
			largest = growth->group;
			all = *growth;
		}
		timers += growth->held_objects;
		mark_explained(exam, growth->group);
	}
	if (!largest)
		return;
	const struct path_group *state = own_descendant(exam, largest) ?: largest;
	const char *type = group_label(exam, state);
	struct draft *draft = report_growth(
		exam, "timer_leak", &all,
		phrase(exam, "Running timers keep piling up, and keep %s alive: %s timers hold %s", type,
		       units_count(timers).text, units_size(all.held_bytes).text),
		"Dispose each Timer when its owner is done with, and cancel each Task.Delay or timeout that "
		"is "
		"no longer needed. A running timer keeps its callback's object and its state alive.");
	show_text(draft, "Timer state", type, link_to_type(exam, state->type));
}
