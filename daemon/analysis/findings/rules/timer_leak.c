/* Dropped objects that their timers keep alive: the runtime's queue of timers keeps growing. */
#include "analysis/findings/rule.h"

void timer_leak(struct examination *exam)
{
	for_each_open_growth(growth, exam) {
		if (!text_equal(group_type_name(exam, growth->group), "System.Threading.TimerQueueTimer"))
			continue;
		const struct path_group *state = own_descendant(exam, growth->group) ?: growth->group;
		const char *type = group_type_name(exam, state);
		struct draft *draft = report_growth(
			exam, "timer_leak", growth,
			phrase(exam, "Running timers keep piling up, and keep %s alive: %s timers hold %s",
			       type, units_count(growth->group->count).text,
			       units_size(growth->group->reached_bytes).text),
			"Dispose each Timer when its owner is done with, and cancel each Task.Delay or "
			"timeout that is "
			"no longer needed. A running timer keeps its callback's object and its state alive.");
		show_text(draft, "Timer state", type, link_to_type(exam, state->type));
		/* The runtime has two lists of timers for each processor, and any of them may have grown. */
		for_each_open_growth(other, exam) {
			if (other->group->type == growth->group->type)
				mark_explained(exam, other->group);
		}
	}
}
