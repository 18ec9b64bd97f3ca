/* The table framework, against plain sorting and against answers worked out by hand. */
#include "support/test.h"

#include <inttypes.h>
#include <string.h>

#include "api/table/select.h"
#include "api/table/view.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/util.h"

static void copy_keys(const void *keys, size_t first, size_t count, union sort_key *ret)
{
	for (size_t i = 0; i < count; i++)
		ret[i].number = ((const uint64_t *)keys)[first + i];
}

static int compare_rows(const void *a, const void *b, void *keys)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
	return COMPARE(((uint64_t *)keys)[left], ((uint64_t *)keys)[right]) ?: COMPARE(left, right);
}

static void check_pages(uint64_t *random, size_t count, int shape)
{
	_cleanup_free_ uint64_t *keys = calloc(count + 1, sizeof(*keys));
	_cleanup_free_ uint32_t *expected = calloc(count + 1, sizeof(*expected));
	_cleanup_free_ uint32_t *page = calloc(count + 1, sizeof(*page));
	const struct selection selection = { .count = count, .keys = copy_keys, .context = keys };

	assert_true(keys && expected && page);
	for (size_t i = 0; i < count; i++) {
		const uint64_t shapes[] = { test_random(random), test_random_below(random, 3), i, count - i,
					    7 };
		keys[i] = shapes[shape];
		expected[i] = (uint32_t)i;
	}
	qsort_r(expected, count, sizeof(*expected), compare_rows, keys);

	for (int trial = 0; trial < 4; trial++) {
		size_t limit = test_random_below(random, MIN(count, 300) + 1);
		const size_t offsets[] = { 0, count - limit, test_random_below(random, count - limit + 1) };
		size_t offset = offsets[MIN(trial, 2)];
		assert_ok(select_page(&selection, offset, limit, page));
		assert_memory_equal(page, expected + offset, limit * sizeof(*page));
	}
}

static void selects_what_sorting_gives(void **state)
{
	const size_t counts[] = { 0, 1, 2, 13, 513, 5000, 70000, 150001 };
	uint64_t random = 1;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		for (int shape = 0; shape < 5; shape++)
			check_pages(&random, counts[i], shape);
}

/* The sample is read a row at a time, so this source shows it keys that mislead. */
static void misleading_keys(const void *context, size_t first, size_t count, union sort_key *ret)
{
	(void)context;
	for (size_t i = 0; i < count; i++)
		ret[i].number = count == 1 ? 0 : first + i + 1;
}

static void recovers_from_an_unlucky_sample(void **state)
{
	const struct selection selection = { .count = 200 * SELECT_BATCH, .keys = misleading_keys };
	uint32_t page[2];

	(void)state;
	assert_ok(select_page(&selection, 50000, 2, page));
	assert_int_equal(page[0], 50000);
	assert_int_equal(page[1], 50001);
}

struct item {
	uint32_t id;
	const char *name;
	uint64_t bytes;
	int16_t drift;
	double share;
};

static const struct column columns[] = {
	{ "id", CELL_ID, COLUMN_OWN, CELL_AT(struct item, id), .prefix = "x" },
	{ "name", CELL_TEXT, COLUMN_KEY | COLUMN_FILTER, CELL_AT(struct item, name) },
	{ "bytes", CELL_NUMBER, COLUMN_FIGURE | COLUMN_TOTAL, CELL_AT(struct item, bytes) },
	{ "more.drift", CELL_SIGNED, 0, CELL_AT(struct item, drift) },
	{ "more.share", CELL_REAL, 0, CELL_AT(struct item, share) },
	{ NULL },
};
static const struct table table = { .name = "items", .columns = columns };

static const struct item now[] = {
	{ 0, "pear", 30, -2, 0.5 }, { 1, "Apple", UNKNOWN, 5, -1.5 }, { 2, NULL, 0, 0, NAN },
	{ 3, "=fig", 10, -9, 2 },   { 4, "pear", 30, 1, -0.25 },
};
static const struct item before[] = { { 7, "gone", 4, 0, 0 }, { 8, "pear", 50, 0, 0 } };
static const struct listing plain = { .rows = { now, ARRAY_SIZE(now), sizeof(*now) } };
static const struct listing compared = {
	.rows = { now, ARRAY_SIZE(now), sizeof(*now) },
	.compared = true,
	.baseline = { before, ARRAY_SIZE(before), sizeof(*before) },
};

static void check_order(const struct listing *listing, const char *sort, const char *expected)
{
	_cleanup_view_ struct view view = { 0 };
	uint32_t positions[8];
	char order[9] = "";

	assert_ok(view_init(&view, &table, listing));
	assert_ok(view_page(&view, sort, 0, view.count, positions));
	for (size_t i = 0; i < view.count; i++)
		order[i] = (char)('0' + positions[i]);
	assert_string_equal(order, expected);
}

static void sorts_with_null_last_and_ties_in_order(void **state)
{
	(void)state;
	check_order(&plain, "bytes", "23041");
	check_order(&plain, "-bytes", "04321");
	check_order(&plain, "name", "31042");
	check_order(&plain, "-name", "04132");
	check_order(&plain, "more.drift", "30241");
	check_order(&plain, "more.share", "14032");
	check_order(&plain, "-more.share", "30412");
	check_order(&compared, "-change.bytes", "432501");
}

static void check_item(const struct view *view, size_t position, const char *expected)
{
	json_auto_t *item = NULL;

	assert_ok(view_item(view, position, &item));
	json_object_del(item, "more");
	_cleanup_free_ char *text = json_dumps(item, JSON_COMPACT);
	assert_non_null(text);
	for (char *quote; (quote = strchr(text, '"'));)
		*quote = '\'';
	assert_string_equal(text, expected);
}

static void pairs_rows_with_the_baseline(void **state)
{
	_cleanup_view_ struct view view = { 0 };

	(void)state;
	assert_ok(view_init(&view, &table, &compared));
	assert_int_equal(view.count, 6);
	check_item(&view, 0,
		   "{'id':'x0','name':'pear','bytes':30,'baseline':{'id':'x8','bytes':50},'change':{'bytes':-"
		   "20}}");
	check_item(&view, 1,
		   "{'id':'x1','name':'Apple','bytes':null,'baseline':{'id':null,'bytes':0},'change':{'bytes'"
		   ":null}}");
	check_item(&view, 4,
		   "{'id':'x4','name':'pear','bytes':30,'baseline':{'id':null,'bytes':0},'change':{'bytes':"
		   "30}}");
	check_item(
		&view, 5,
		"{'id':null,'name':'gone','bytes':0,'baseline':{'id':'x7','bytes':4},'change':{'bytes':-4}}");
}

static void totals_the_filtered_rows_unless_one_is_unknown(void **state)
{
	_cleanup_view_ struct view view = { 0 };

	(void)state;
	assert_ok(view_init(&view, &table, &compared));
	assert_int_equal(view_total(&view, view_field(&view, "bytes")).number, UNKNOWN);
	assert_ok(view_filter(&view, "P?A*"));
	assert_int_equal(view.count, 2);
	assert_int_equal(view_total(&view, view_field(&view, "bytes")).number, 60);
	assert_int_equal(view_total(&view, view_field(&view, "change.bytes")).integer, 10);
}

static void filters_addresses_as_their_text_would_be(void **state)
{
	static const struct column address_columns[] = {
		{ "address", CELL_ADDRESS, COLUMN_FILTER, .size = 8 }, { NULL }
	};
	static const struct table addresses = { .name = "addresses", .columns = address_columns };
	uint64_t random = 1;

	(void)state;
	for (int trial = 0; trial < 20000; trial++) {
		uint64_t address =
			(test_random(&random) & 0xa1a1a1a1a1a1a1a1) >> test_random_below(&random, 64);
		const struct listing listing = { .rows = ROWS(&address, 1) };
		_cleanup_view_ struct view view = { 0 };
		char text[24], filter[24];
		size_t length = (size_t)snprintf(text, sizeof(text), "0x%" PRIx64, address);
		size_t start = test_random_below(&random, length),
		       taken = 1 + test_random_below(&random, length - start);

		snprintf(filter, sizeof(filter), "%.*s", (int)taken, text + start);
		if (trial % 2)
			filter[test_random_below(&random, taken)] = "01AXa?"[test_random_below(&random, 6)];
		assert_ok(view_init(&view, &addresses, &listing));
		assert_ok(view_filter(&view, filter));
		assert_int_equal(view.count, text_filter(filter, text));
	}
}

static void writes_csv_with_empty_nulls_and_no_formula(void **state)
{
	_cleanup_view_ struct view view = { 0 };
	_cleanup_buffer_ struct buffer csv = { 0 };

	(void)state;
	assert_ok(view_init(&view, &table, &plain));
	view_write_csv(&view, (const uint32_t[]){ 3, 2, 1 }, 3, &csv);
	assert_string_equal(buffer_text(&csv), "id,name,bytes,more.drift,more.share\r\n"
					       "x3,\"'=fig\",10,-9,2\r\nx2,,0,0,\r\nx1,Apple,,5,-1.5\r\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(selects_what_sorting_gives),
		cmocka_unit_test(recovers_from_an_unlucky_sample),
		cmocka_unit_test(sorts_with_null_last_and_ties_in_order),
		cmocka_unit_test(pairs_rows_with_the_baseline),
		cmocka_unit_test(totals_the_filtered_rows_unless_one_is_unknown),
		cmocka_unit_test(filters_addresses_as_their_text_would_be),
		cmocka_unit_test(writes_csv_with_empty_nulls_and_no_formula),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
