#include "base/intern.h"
#include "base/starvation.h"
#include "base/text.h"
#include "base/units.h"
#include "base/unknown.h"
#include "base/util.h"
#include "support/test.h"

#include <fnmatch.h>
#include <string.h>

static void the_map_agrees_with_an_array(void **state)
{
	(void)state;
	enum { KEYS = 500 };
	_cleanup_map_ struct map map = { 0 };
	uint64_t expected[KEYS] = { 0 }, random = 1, count = 0;
	for (uint64_t step = 1; step < 100000; step++) {
		uint64_t key = test_random_below(&random, KEYS), *found = map_find(&map, key);
		assert_int_equal(found ? *found : 0, expected[key]);
		count -= expected[key] != 0;
		if (test_random(&random) % 2) {
			assert_true(map_put(&map, key, expected[key] = step));
			count++;
		} else {
			assert_int_equal(map_remove(&map, key), expected[key] != 0);
			expected[key] = 0;
		}
	}
	map_for_each(entry, &map)
		count -= entry->value == expected[entry->key];
	assert_int_equal(count, 0);
}

static void equal_keys_get_one_number(void **state)
{
	(void)state;
	_cleanup_intern_ struct intern set = { 0 };
	for (uint32_t i = 0, number; i < 3000; i++) {
		uint32_t key = i % 1000;
		assert_ok(intern_add(&set, &key, sizeof(key), &number));
		assert_int_equal(number, key);
	}
	assert_ptr_equal(intern_string(&set, ""), intern_string(&set, ""));
}

static void an_arena_keeps_to_its_limit(void **state)
{
	(void)state;
	_cleanup_arena_ struct arena arena = { .limit = MIB };
	assert_non_null(arena_alloc(&arena, 0, 1));
	assert_non_null(arena_alloc(&arena, 600, KIB));
	assert_null(arena_alloc(&arena, 600, KIB));
	assert_null(arena_alloc(&arena, SIZE_MAX / 2, 4));
	assert_string_equal(arena_printf(&arena, "%d", 42), "42");
}

static void globs_agree_with_fnmatch(void **state)
{
	(void)state;
	uint64_t random = 1;
	for (int round = 0; round < 50000; round++) {
		char pattern[8] = "", text[8] = "";
		for (uint64_t i = test_random_below(&random, sizeof(pattern)); i--;)
			pattern[i] = "aAb*?"[test_random_below(&random, 5)];
		for (uint64_t i = test_random_below(&random, sizeof(text)); i--;)
			text[i] = "aAb*"[test_random_below(&random, 4)];
		bool whole = !fnmatch(pattern, text, FNM_CASEFOLD);
		assert_int_equal(text_glob(pattern, text), whole);
		assert_int_equal(text_filter(pattern, text),
				 strpbrk(pattern, "*?") ? whole : !!strcasestr(text, pattern));
	}
	assert_true(text_filter("ЗАКАЗ", "Shop.Заказ") && text_glob("Caf?", "Café"));
}

static void foreign_text_becomes_valid(void **state)
{
	(void)state;
	_cleanup_buffer_ struct buffer wide = { 0 }, text = { 0 };
	text_to_utf16(&wide, "aé€😀");
	buffer_u16(&wide, 0xd800);
	text_from_utf16(&text, wide.data, wide.size);
	assert_string_equal(buffer_text(&text), "aé€😀\xef\xbf\xbd");

	buffer_truncate(&text, 0);
	text_append_printable(&text, "é\n\x1b[0m\xff\xc2\x9b");
	assert_string_equal(buffer_text(&text), "é\\x0a\\x1b[0m\\xff\\xc2\\x9b");

	assert_false(text_is_utf8("\xc0\xaf") || text_is_utf8("\xed\xa0\x80") ||
		     text_is_utf8("\xf4\x90\x80\x80"));
	for (uint64_t random = 1, round = 0; round < 20000; round++) {
		uint64_t bytes[2] = { test_random(&random) };
		buffer_truncate(&text, 0);
		text_append_utf8(&text, (const char *)bytes);
		assert_true(text_is_utf8(buffer_text(&text)));
	}
}

static void units_read_as_people_write_them(void **state)
{
	(void)state;
	uint64_t value;
	const char *const sizes[] = { "512MB", " 512 MiB ", "512m", "0.5 gb", "536870912", "512\xc2\xa0Mi" };
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		assert_ok(units_parse_size(sizes[i], &value));
		assert_int_equal(value, 512 * MIB);
	}
	const char *const durations[] = { "90s", "1.5 min", "1m30s", "90000 MS", "1 Minute 30 seconds" };
	for (size_t i = 0; i < ARRAY_SIZE(durations); i++) {
		assert_ok(units_parse_duration(durations[i], &value));
		assert_int_equal(value, 90000);
	}
	const char *const bad[] = { "", "-1s", "1,5 s", "1e3", "5 parsecs", "99999999999999999999 d", "s" };
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_error(units_parse_size(bad[i], &value), ERROR_INVALID, "is not a size");
		assert_error(units_parse_duration(bad[i], &value), ERROR_INVALID, "is not a duration");
		assert_error(units_parse_number(bad[i], 0, 10, &value), ERROR_INVALID, "from 0 to 10");
	}
	assert_error(units_parse_duration("5", &value), ERROR_INVALID, "like 250ms");

	assert_string_equal(units_size(1023).text, "1023 B");
	assert_string_equal(units_size(GIB * 3 / 2).text, "1.50 GiB");
	assert_string_equal(units_size(UNKNOWN).text, "unknown");
	assert_string_equal(units_count(1048000).text, "1,048,000");
	assert_string_equal(units_duration(1500).text, "1.5 s");
}

/* The stints are made up, as if they had begun earlier. */
static void only_a_thread_that_was_kept_from_a_processor_rests(void **state)
{
	enum { MS = 1000000 };
	struct stint starved = stint_begin();
	(void)state;
	starved.wall_ns -= UINT64_C(500) * MS;
	starved.preemptions--;
	struct stint busy = starved, waited = starved;
	waited.waits--;
	busy.cpu_ns -= UINT64_C(100000) * MS;
	assert_int_equal(stint_end(starved), 1000 * MS);
	assert_int_equal(stint_end(busy), 0);
	assert_int_equal(stint_end(waited), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_map_agrees_with_an_array),
		cmocka_unit_test(equal_keys_get_one_number),
		cmocka_unit_test(an_arena_keeps_to_its_limit),
		cmocka_unit_test(globs_agree_with_fnmatch),
		cmocka_unit_test(foreign_text_becomes_valid),
		cmocka_unit_test(units_read_as_people_write_them),
		cmocka_unit_test(only_a_thread_that_was_kept_from_a_processor_rests),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
