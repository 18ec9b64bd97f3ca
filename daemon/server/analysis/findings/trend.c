#include "analysis/findings/rule.h"

#define RISING_PACE 0.5
#define LULL_PACE 0.1
#define IDLE_RATE 0.1	 /* of the rate at which the process worked while the figure rose */
#define TELLING_WORK 0.5 /* of the work of an interval in which it rose */
/* However cheap the leak: a runtime's own timers take this share of a core, and less work than this is noise.
 */
#define LEAST_WORKING_RATE 0.002
#define LEAST_TELLING_SECONDS 0.02
#define CAPTURE_WORK_NS 5e6 /* what a snapshot costs its target, besides the pause */
#define SAWTOOTH_SLACK_DIVISOR 10
#define NOISE_MARGIN 2 /* a few snapshots seldom catch a swing at its widest */
#define MOMENT 0.25    /* of the interval before */
enum { RECENT_INTERVALS = FINDINGS_RECENT_SNAPSHOTS - 1 };

static double seconds_between(const struct findings_input *input, size_t from, size_t to)
{
	return (double)(input->snapshots[to].taken_at_ms - input->snapshots[from].taken_at_ms) / 1000;
}

/* The snapshots, oldest first, since the figure last fell by more than noise. */
static size_t unbroken_run(const struct findings_input *input, const uint64_t *figures, size_t *ret)
{
	size_t count = 0;
	for (size_t i = 0; i < input->snapshot_count; i++) {
		if (!is_known(figures[i]))
			continue;
		if (count && figures[i] < figures[ret[count - 1]] - figures[ret[count - 1]] / 100)
			count = 0;
		ret[count++] = i;
	}
	return count;
}

static uint64_t largest_fall(const uint64_t *figures, size_t count)
{
	uint64_t peak = 0, fall = 0;
	for (size_t i = 0; i < count; i++) {
		if (!is_known(figures[i]))
			continue;
		peak = MAX(peak, figures[i]);
		fall = MAX(fall, peak - figures[i]);
	}
	return fall;
}

/* How fast the figure rose in each interval of a run, as a share of the whole run's pace. */
struct paces {
	double of[FINDINGS_MAX_SNAPSHOTS], seconds[FINDINGS_MAX_SNAPSHOTS];
	size_t count;
};

static size_t count_rises(const struct paces *paces, size_t end, size_t intervals)
{
	size_t rises = 0;
	for (size_t i = subtract_or_zero(end, intervals); i < end; i++)
		rises += paces->of[i] >= RISING_PACE;
	return rises;
}

/* Whether it was rising steadily at the end of so many intervals. One slower interval is only a lull. */
static bool is_steady(const struct paces *paces, size_t end)
{
	return paces->of[end - 1] >= LULL_PACE && count_rises(paces, end, RECENT_INTERVALS) >= 2;
}

/* Snapshots that follow close on an earlier one have had no time to overturn what that one showed. */
static bool was_steady_a_moment_ago(const struct paces *paces)
{
	double since = 0;
	for (size_t end = paces->count - 1; end >= 2 && paces->count - end < RECENT_INTERVALS; end--) {
		since += paces->seconds[end];
		if (since < paces->seconds[end - 1] * MOMENT && is_steady(paces, end))
			return true;
	}
	return false;
}

/* From one snapshot of a run to the next. */
struct interval {
	double step, seconds;
	double work; /* processor seconds, or NAN */
	int64_t start_ms;
};

static double work_between(const struct examined *from, const struct examined *to)
{
	if (!from->capture || !to->capture)
		return NAN;
	uint64_t before = from->capture->process.cpu_ns, after = to->capture->process.cpu_ns;
	if (!before || !is_known(before) || !is_known(after) || after < before)
		return NAN;
	return fmax((double)(after - before) - (double)known_or(from->capture->total_pause_ns, 0) -
			    CAPTURE_WORK_NS,
		    0) /
	       1e9;
}

/* A pace is by snapshots or by time, whichever is higher. */
static struct paces paces_of(const struct interval *intervals, size_t count)
{
	struct paces paces = { .count = count };
	double gain = 0, seconds = 0;
	for (size_t i = 0; i < count; i++) {
		gain += intervals[i].step;
		seconds += paces.seconds[i] = intervals[i].seconds;
	}
	for (size_t i = 0; i < count; i++) {
		double time = seconds > 0 ? paces.seconds[i] / seconds : 1;
		paces.of[i] =
			intervals[i].step > 0 ? intervals[i].step / gain / MIN(time, 1.0 / (double)count) : 0;
	}
	return paces;
}

/*
 * Leaves out each stretch in which the figure stood still and the process did too little work to show whether
 * it still leaks. Gives the number of intervals that are left, and the start of such a stretch at the end.
 */
static size_t drop_lulls(struct interval *intervals, const struct paces *paces, int64_t *ret_lull_since_ms)
{
	double work = 0, seconds = 0, rises = 0;
	for (size_t i = 0; i < paces->count; i++) {
		if (paces->of[i] < RISING_PACE)
			continue;
		work += intervals[i].work;
		seconds += intervals[i].seconds;
		rises++;
	}
	size_t kept = 0;
	for (size_t start = 0, end; start < paces->count; start = end) {
		double flat_work = 0;
		for (end = start; end < paces->count && paces->of[end] < RISING_PACE; end++)
			flat_work +=
				intervals[end].work < fmax(IDLE_RATE * work / seconds, LEAST_WORKING_RATE) *
							      intervals[end].seconds
					? 0
					: intervals[end].work;
		bool is_lull =
			end > start && flat_work < fmax(TELLING_WORK * work / rises, LEAST_TELLING_SECONDS);
		*ret_lull_since_ms = is_lull ? intervals[start].start_ms : 0;
		for (end = MAX(end, start + 1); !is_lull && start < end; start++)
			intervals[kept++] = intervals[start];
	}
	return kept;
}

/* A leak may skip a beat, so what has been warned of outlasts one interval without a rise. */
static bool keeps_rising(const struct findings_input *input, const struct paces *paces)
{
	const struct findings *last = input->last_findings;
	bool has_warned = last && last->finding_count && last->findings->severity > SEVERITY_INFO;
	return paces->count >= FINDINGS_MIN_SNAPSHOTS - 1 &&
	       (is_steady(paces, paces->count) || was_steady_a_moment_ago(paces) ||
		(has_warned && is_steady(paces, paces->count - 1)));
}

bool trend_find(const struct findings_input *input, const uint64_t *figures, uint64_t least_gain,
		struct trend *ret)
{
	size_t run[FINDINGS_MAX_SNAPSHOTS], count = unbroken_run(input, figures, run),
					    last = input->snapshot_count - 1;
	if (count < (input->is_comparison ? 2 : FINDINGS_MIN_SNAPSHOTS) || run[count - 1] != last)
		return false;
	*ret = (struct trend){ count, run[0], subtract_or_zero(figures[last], figures[run[0]]),
			       largest_fall(figures, run[0] + 1),
			       .seconds = seconds_between(input, run[0], last) };
	if (ret->gain < least_gain || input->is_comparison)
		return ret->gain >= least_gain;

	/* What has emptied before, and is no higher than it was then, is a sawtooth. */
	for (size_t i = 0; i < run[0]; i++)
		if (is_known(figures[i]) && figures[last] <= figures[i] + figures[i] / SAWTOOTH_SLACK_DIVISOR)
			return false;

	struct interval intervals[FINDINGS_MAX_SNAPSHOTS];
	for (size_t i = 0; i + 1 < count; i++) {
		const struct examined *from = &input->snapshots[run[i]], *to = &input->snapshots[run[i + 1]];
		intervals[i] =
			(struct interval){ (double)subtract_or_zero(figures[run[i + 1]], figures[run[i]]),
					   seconds_between(input, run[i], run[i + 1]), work_between(from, to),
					   from->taken_at_ms };
	}
	struct paces paces = paces_of(intervals, count - 1);
	int64_t lull_since_ms = 0;
	struct paces working = paces_of(intervals, drop_lulls(intervals, &paces, &lull_since_ms));
	if (keeps_rising(input, &working))
		ret->lull_since_ms = lull_since_ms;
	else
		ret->stepwise = !keeps_rising(input, &paces);
	return !ret->stepwise || (count_rises(&paces, paces.count, paces.count) >= 3 &&
				  count_rises(&paces, paces.count, RECENT_INTERVALS) > 0);
}

bool trend_is_within_noise(const struct findings_input *input, const struct trend *trend)
{
	uint64_t live[FINDINGS_MAX_SNAPSHOTS];
	for (size_t i = 0; i < input->snapshot_count; i++)
		live[i] = input->snapshots[i].heap ? input->snapshots[i].heap->live_bytes : UNKNOWN;
	return trend->gain / NOISE_MARGIN <=
	       MAX(trend->largest_fall, largest_fall(live, input->snapshot_count));
}

void show_trend(struct draft *draft, const struct trend *trend, const char *link)
{
	draft->lull_since_ms = trend->lull_since_ms;
	show_bytes(draft, "Gained", trend->gain, link);
	if (trend->seconds > 0)
		show_number(draft, "Rate", round((double)trend->gain / trend->seconds), "bytes_per_second",
			    link);
	if (trend->lull_since_ms)
		show_text(draft, "Now", "Resting, as the process is idle. Nothing was freed.", NULL);
}
