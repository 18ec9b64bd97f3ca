#include "analysis/findings/rule.h"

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

bool trend_find(const struct findings_input *input, const uint64_t *figures, uint64_t least_gain,
		struct trend *ret)
{
	size_t run[FINDINGS_MAX_SNAPSHOTS], count = unbroken_run(input, figures, run),
					    last = input->snapshot_count - 1;
	if (count < FINDINGS_MIN_SNAPSHOTS || run[count - 1] != last)
		return false;
	*ret = (struct trend){ count, run[0], subtract_or_zero(figures[last], figures[run[0]]),
			       seconds_between(input, run[0], last), false };
	if (ret->gain < least_gain)
		return false;

	/* A step counts as a rise if it keeps up half of the whole run's pace, by snapshots or by time. */
	size_t rises = 0, recent_rises = 0;
	bool rose = false;
	for (size_t i = 1; i < count; i++) {
		double step =
			(double)subtract_or_zero(figures[run[i]], figures[run[i - 1]]) / (double)ret->gain;
		double time =
			ret->seconds > 0 ? seconds_between(input, run[i - 1], run[i]) / ret->seconds : 1;
		rose = step > 0 && step >= MIN(time, 1.0 / (double)(count - 1)) / 2;
		rises += rose;
		recent_rises += rose && count - i < FINDINGS_RECENT_SNAPSHOTS;
	}
	ret->stepwise = !rose || recent_rises < 2;
	return !ret->stepwise || (rises >= 3 && recent_rises);
}

void show_trend(struct draft *draft, const struct trend *trend, const char *link)
{
	show_bytes(draft, "Gained", trend->gain, link);
	if (trend->seconds > 0)
		show_number(draft, "Rate", round((double)trend->gain / trend->seconds), "bytes_per_second",
			    link);
}
