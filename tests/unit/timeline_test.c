#include "support/test.h"

#include <string.h>

#include "base/unknown.h"
#include "store/timeline.h"
#include "support/stored.h"

#define START INT64_C(1700000000000)
#define HOUR 3600
#define RESIDENT_PEAK_AT 1234
#define HEAP_PEAK_AT 1239

/* A sample and a GC for every `step` seconds, with noise and two peaks. */
static void fill(struct store *store, int64_t from, int64_t to, int64_t step)
{
	uint64_t random = 1;
	for (int64_t second = from; second < to; second += step) {
		struct timeline_sample sample;
		memset(&sample, 0xff, sizeof(sample));
		sample.time = START + second * 1000;
		sample.bytes[SAMPLE_RESIDENT] =
			second == RESIDENT_PEAK_AT ? 9000 : test_random_below(&random, 1000);
		sample.bytes[SAMPLE_LOH] = second == HEAP_PEAK_AT ? 8000 : test_random_below(&random, 1000);
		timeline_add_sample(store, "t", &sample);
		timeline_add_gc(store, "t",
				&(struct timeline_gc){ sample.time, second == 77 ? 2 : 0, 2, false, 3, 2 });
	}
}

static void assert_faithful(struct store *store, size_t points, uint64_t samples_taken)
{
	struct timeline timeline;
	assert_ok(timeline_read(store, "t", &(struct timeline_query){ .points = points }, &timeline));
	assert_true(timeline.sample_count <= points && timeline.gc_count <= points);
	int peaks = 0;
	for (size_t i = 0; i < timeline.sample_count; i++) {
		const struct timeline_sample *sample = &timeline.samples[i];
		assert_true(i == 0 || sample[-1].time < sample->time);
		assert_false(is_known(sample->bytes[SAMPLE_LIMIT]));
		peaks += sample->bytes[SAMPLE_RESIDENT] == 9000 &&
			 sample->time == START + RESIDENT_PEAK_AT * 1000L;
		peaks += sample->bytes[SAMPLE_LOH] == 8000 && sample->time == START + HEAP_PEAK_AT * 1000L;
	}
	assert_int_equal(peaks, 2);
	int64_t last;
	assert_ok(timeline_last_time(store, "t", &last));
	assert_int_equal(timeline.samples[timeline.sample_count - 1].time, last);

	struct timeline_gc all = { 0 };
	for (size_t i = 0; i < timeline.gc_count; i++)
		timeline_gc_merge(&all, &timeline.gcs[i]);
	assert_int_equal(all.collections, 2 * samples_taken);
	assert_true(all.pause_ms == 3.0 * (double)samples_taken && all.longest_pause_ms == 2);
	assert_true(all.generation == 2 && all.time == START + 77000);
	timeline_deinit(&timeline);
}

static size_t count_between(struct store *store, int64_t from, int64_t to)
{
	_cleanup_timeline_ struct timeline timeline = { 0 };
	struct timeline_query query = { START + from * 1000, START + to * 1000 - 1, TIMELINE_MAX_POINTS };
	assert_ok(timeline_read(store, "t", &query, &timeline));
	return timeline.sample_count;
}

static void a_query_keeps_peaks_and_totals(void **state)
{
	struct stored *stored = *state;
	fill(stored->store, 0, 2000, 1);
	stored_reopen(stored);
	for (size_t points = 3; points < 5000; points = points * 2 + 1)
		assert_faithful(stored->store, points, 2000);
	assert_int_equal(count_between(stored->store, 100, 350), 250);
}

static void thinning_keeps_peaks_and_the_last_hour(void **state)
{
	struct store *store = ((struct stored *)*state)->store;
	fill(store, 0, 2L * HOUR, 1);
	assert_ok(timeline_thin(store, "t"));
	assert_int_equal(count_between(store, HOUR, 2L * HOUR), HOUR);
	assert_in_range(count_between(store, 0, HOUR - 30), HOUR / 30 - 1, 2 * HOUR / 30);
	assert_faithful(store, TIMELINE_MAX_POINTS, 2L * HOUR);

	fill(store, 2L * HOUR, 27L * HOUR, 100);
	assert_ok(timeline_thin(store, "t"));
	assert_in_range(count_between(store, 0, 2L * HOUR), 12, 26);
	assert_faithful(store, TIMELINE_MAX_POINTS, 2 * HOUR + 25 * HOUR / 100);
}

static void moves_with_the_clock(void **state)
{
	struct store *store = ((struct stored *)*state)->store;
	fill(store, 0, 100, 1);
	assert_ok(timeline_shift(store, "t", -30000));
	fill(store, 70, 80, 1);
	assert_int_equal(count_between(store, -30, 80), 110);
	assert_int_equal(count_between(store, 80, 1000), 0);
}

static void tells_an_outage_from_thinning(void **state)
{
	struct store *store = ((struct stored *)*state)->store;
	_cleanup_timeline_ struct timeline timeline = { 0 };
	fill(store, 0, 600, 1);
	fill(store, 900, 5000, 1);
	fill(store, 5020, 5400, 1);
	assert_ok(timeline_thin(store, "t"));
	assert_ok(timeline_read(store, "t", &(struct timeline_query){ .points = 10 }, &timeline));
	assert_int_equal(timeline.gap_count, 2);
	assert_in_range(timeline.gaps[0].from - START, 570000, 599000);
	assert_in_range(timeline.gaps[0].to - START, 900000, 929000);
	assert_true(timeline.gaps[1].from == START + 4999000 && timeline.gaps[1].to == START + 5020000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORED_TEST(a_query_keeps_peaks_and_totals),
		STORED_TEST(thinning_keeps_peaks_and_the_last_hour),
		STORED_TEST(moves_with_the_clock),
		STORED_TEST(tells_an_outage_from_thinning),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
