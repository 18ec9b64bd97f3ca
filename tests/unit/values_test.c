/* How long values last, and the prefixes of strings against a count by brute force. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/values/prefixes.h"
#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "store/internal.h"
#include "store/values.h"
#include "support/stored.h"
#include "support/test.h"

static bool has_values(struct snapshot *snapshot)
{
	_cleanup_values_ struct kept_values *kept = NULL;
	_cleanup_error_ struct error *error = snapshot_values(snapshot, &kept);
	return !error;
}

static void they_last_a_quarter_of_an_hour(void **state)
{
	struct stored *stored = *state;
	struct target_entry target = stored_add_target(stored, "Shop");
	struct snapshot_entry entry = stored_add_snapshot(stored, &target, (struct snapshot_label){ 0 }, 10);
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;
	_cleanup_buffer_ struct buffer file = { 0 };
	_cleanup_close_ int fd = -1;
	record_encode(&values_record, &(struct values){ 0 }, &file);
	buffer_u64(&file, file.size);
	assert_null(store_values_create_file(stored->store, &fd));
	assert_null(io_write_all(fd, file.data, file.size));
	double before_ms = clock_monotonic_ms();
	assert_null(store_values_keep(stored->store, entry.id, fd));
	assert_null(snapshot_open(stored->store, entry.id, &snapshot));

	values_expire(stored->store, before_ms + 899000);
	assert_true(has_values(snapshot));
	values_expire(stored->store, clock_monotonic_ms() + 900000);
	assert_false(has_values(snapshot));
}

static void each_prefix_has_the_count_of_the_strings_that_begin_with_it(void **state)
{
	(void)state;
	enum { ROWS = 200 };
	static const char *const parts[] = { "a", "ab", ":", "/", "1", "\u540d", " " };
	size_t found = 0;
	for (unsigned seed = 0, random = 1; seed < 200; seed++) {
		_cleanup_arena_ struct arena arena = { 0 };
		struct tally_row rows[ROWS];
		struct tally tally = { rows, .row_count = ROWS };
		for (size_t i = 0; i < ROWS; i++) {
			const char *text = "";
			for (int length = rand_r(&random) % 7; length--;)
				text = arena_printf(&arena, "%s%s", text,
						    parts[(size_t)rand_r(&random) % (2 + seed % 6)]);
			rows[i] = (struct tally_row){ text, value_kind_names[VALUE_STRING],
						      .count = 1 + i % 3 };
			tally.counted += rows[i].count;
		}
		assert_null(prefixes_find(&tally, &arena));
		for (const struct tally_row *prefix = tally.prefixes;
		     prefix < tally.prefixes + tally.prefix_count; prefix++, found++) {
			uint64_t count = 0;
			for (size_t i = 0; i < ROWS; i++)
				count += text_starts_with(rows[i].text, prefix->text) ? rows[i].count : 0;
			assert_int_equal(prefix->count, count);
			assert_true(text_is_utf8(prefix->text) &&
				    (prefix == tally.prefixes || prefix[-1].count >= count));
		}
	}
	assert_true(found > 200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STORED_TEST(they_last_a_quarter_of_an_hour),
		cmocka_unit_test(each_prefix_has_the_count_of_the_strings_that_begin_with_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
