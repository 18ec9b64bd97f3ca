/* When a figure counts as growing, however its snapshots are spaced. */
#include "support/test.h"

#include "analysis/findings/rule.h"

enum verdict { NONE, STEPWISE, STEADY };

static const struct history {
	const char *name;
	enum verdict verdict;
	size_t count;
	double seconds[FINDINGS_MAX_SNAPSHOTS];
	uint64_t megabytes[FINDINGS_MAX_SNAPSHOTS];
} histories[] = {
	{ "an even leak", STEADY, 3, { 0, 300, 600 }, { 10, 20, 30 } },
	{ "a leak by the second, unevenly seen", STEADY, 4, { 0, 600, 610, 670 }, { 0, 600, 610, 670 } },
	{ "a leak by the request, unevenly seen", STEADY, 4, { 0, 1, 2, 600 }, { 10, 20, 30, 40 } },
	{ "a lull", STEADY, 4, { 0, 300, 600, 900 }, { 100, 200, 300, 320 } },
	{ "one more snapshot at once", STEADY, 4, { 0, 300, 600, 605 }, { 10, 20, 30, 30 } },
	{ "two more at once", STEADY, 5, { 0, 300, 600, 605, 610 }, { 10, 20, 30, 30, 30 } },
	{ "an array that doubles", STEPWISE, 6, { 0, 300, 600, 900, 1200, 1500 }, { 8, 16, 32, 32, 64, 64 } },
	{ "too few snapshots", NONE, 2, { 0, 300 }, { 10, 20 } },
	{ "too little gain", NONE, 3, { 0, 300, 600 }, { 10, 11, 11 } },
	{ "a warm-up", NONE, 3, { 0, 300, 600 }, { 10, 100, 110 } },
	{ "a warm-up, and one more snapshot at once", NONE, 3, { 0, 300, 305 }, { 10, 100, 100 } },
	{ "a cache that has filled", NONE, 4, { 0, 300, 600, 900 }, { 10, 20, 30, 30 } },
	{ "one that filled, late in a long life",
	  NONE,
	  6,
	  { 0, 3000, 6000, 6005, 6010, 6015 },
	  { 10, 20, 30, 30, 30, 30 } },
	{ "a figure that fell", NONE, 4, { 0, 300, 600, 900 }, { 10, 40, 20, 30 } },
};

static void judges_each_history(void **state)
{
	(void)state;
	for (const struct history *history = histories; history < histories + ARRAY_SIZE(histories);
	     history++) {
		struct findings_input input = { .snapshot_count = history->count };
		uint64_t figures[FINDINGS_MAX_SNAPSHOTS];
		for (size_t i = 0; i < history->count; i++) {
			input.snapshots[i].taken_at_ms = (int64_t)(history->seconds[i] * 1000);
			figures[i] = history->megabytes[i] * MIB;
		}
		struct trend trend;
		enum verdict verdict = NONE;
		if (trend_find(&input, figures, 2 * MIB, &trend))
			verdict = trend.stepwise ? STEPWISE : STEADY;
		if (verdict != history->verdict)
			fail_msg("%s: verdict %d, not %d", history->name, verdict, history->verdict);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(judges_each_history) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
