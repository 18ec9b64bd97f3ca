#include "watch/gc_window.h"

#include "base/unknown.h"
#include "base/util.h"

void gc_window_listen(struct gc_window *window, uint64_t since_ns)
{
	if (!window->since_ns || since_ns < window->since_ns)
		window->since_ns = since_ns;
}

static void add_group(struct gc_tally *tally, struct gc_group added)
{
	struct gc_group *group = tally->groups, *end = group + tally->activity.group_count;
	while (group < end && (group->generation != added.generation || group->reason != added.reason ||
			       group->background != added.background))
		group++;
	if (group == end && tally->activity.group_count < GC_WINDOW_GROUPS) {
		tally->groups[tally->activity.group_count++] = added;
		return;
	}
	group = MIN(group, end - 1);
	group->count += added.count;
	group->pause_ns += added.pause_ns;
	group->longest_pause_ns = MAX(group->longest_pause_ns, added.longest_pause_ns);
}

/*
 * A background GC ends after the foreground ones within it, which have counted that time already. What is
 * allocated while one runs alone cannot be told from what it frees, so that time is left out.
 */
static void add_allocation(struct gc_window *window, struct gc_activity *activity, const struct gc_record *gc)
{
	bool follows = window->last_number && gc->number == window->last_number + 1 &&
		       gc->start_ns > window->last_end_ns;
	if (follows && is_known(gc->before_bytes) && is_known(window->last_bytes)) {
		activity->allocated_bytes += subtract_or_zero(gc->before_bytes, window->last_bytes);
		activity->allocating_ns +=
			(gc->kind == GC_KIND_BACKGROUND ? gc->start_ns : gc->end_ns) - window->last_end_ns;
	}
	window->last_number = MAX(window->last_number, gc->number);
	window->last_end_ns = gc->end_ns;
	window->last_bytes = gc->after_bytes;
}

void gc_window_add(struct gc_window *window, const struct gc_record *gc)
{
	uint64_t number = gc->end_ns / GC_WINDOW_SLICE_NS, pause_ns = known_or(gc->pause_ns, 0);
	__auto_type slice = &window->slices[number % GC_WINDOW_SLICES];
	if (slice->number != number)
		*slice = (__typeof__(*slice)){ .number = number };
	gc_window_listen(window, gc->start_ns);
	add_group(&slice->tally, (struct gc_group){ MIN(gc->generation, 2u), gc->reason,
						    gc->kind == GC_KIND_BACKGROUND, 1, pause_ns, pause_ns });
	size_t band = 0;
	while (pause_ns > gc_pause_band_limit_ns(band))
		band++;
	slice->tally.activity.bands[band].count++;
	add_allocation(window, &slice->tally.activity, gc);
}

bool gc_window_sum(const struct gc_window *window, uint64_t now_ns, struct gc_tally *ret)
{
	uint64_t first = subtract_or_zero(now_ns / GC_WINDOW_SLICE_NS, GC_WINDOW_SLICES - 1);
	*ret = (struct gc_tally){
		.activity = { subtract_or_zero(now_ns, MAX(window->since_ns, first * GC_WINDOW_SLICE_NS)),
			      .groups = ret->groups }
	};
	for (size_t i = 0; i < GC_WINDOW_SLICES; i++) {
		const struct gc_tally *tally = &window->slices[i].tally;
		if (window->slices[i].number < first)
			continue;
		ret->activity.allocated_bytes += tally->activity.allocated_bytes;
		ret->activity.allocating_ns += tally->activity.allocating_ns;
		for (size_t group = 0; group < tally->activity.group_count; group++)
			add_group(ret, tally->groups[group]);
		for (size_t band = 0; band < GC_PAUSE_BANDS; band++)
			ret->activity.bands[band].count += tally->activity.bands[band].count;
	}
	return window->since_ns;
}
