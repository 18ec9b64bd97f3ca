/* The region pass and the page map, against processes that know their own layout. */
#include "support/target.h"
#include "support/test.h"

#include <inttypes.h>
#include <signal.h>

#include "base/text.h"
#include "pages/builder.h"
#include "process/status.h"
#include "regions/scan.h"

static struct test_target target;
static struct regions_source *source;
static struct regions_scan *scan;
static struct address_space space;

static void forget_scan(void)
{
	regions_scan_destroy(TAKE_PTR(scan));
	regions_source_destroy(TAKE_PTR(source));
}

static int stop_target(void **state)
{
	(void)state;
	forget_scan();
	test_target_stop(&target);
	return 0;
}

static void start(struct test_target_options options)
{
	stop_target(NULL);
	test_target_start(&options, &target);
	test_target_read(&target);
}

static int start_shapes(void **state)
{
	(void)state;
	start((struct test_target_options){ .name = "memory_shapes" });
	return 0;
}

static void gather(void)
{
	_cleanup_process_ struct process process = PROCESS_INIT;
	forget_scan();
	assert_ok(process_open(target.pid, 0, &process));
	assert_ok(regions_source_gather(&process, &source));
}

static void look_with(enum residency_method method)
{
	gather();
	assert_ok(regions_scan_create_with(source, (struct scan_options){ .residency = method }, &scan));
	assert_ok(regions_scan_describe(scan, NULL, &space));
}

static void look(void)
{
	look_with(RESIDENCY_BEST);
}

static uint64_t kernel_rss(void)
{
	_cleanup_process_ struct process process = PROCESS_INIT;
	_cleanup_buffer_ struct buffer text = { 0 };
	assert_ok(process_open(target.pid, 0, &process));
	assert_ok(process_read_entry(&process, "smaps_rollup", &text));
	return strtoull(strstr(text.data, "Rss:") + 4, NULL, 10) * KIB;
}

static uint64_t ask_address(const char *line)
{
	return strtoull(test_target_ask(&target, line), NULL, 16);
}

static const struct region *region_at(uint64_t address)
{
	for (size_t i = 0; i < space.regions.count; i++)
		if (address - space.regions.items[i].start < space.regions.items[i].size_bytes)
			return &space.regions.items[i];
	fail_msg("no region at %" PRIx64, address);
	abort();
}

static size_t count_committed(const char *comment)
{
	size_t count = 0;
	for (size_t i = 0; i < space.regions.count; i++)
		count += region_is_committed(&space.regions.items[i]) &&
			 text_glob(comment, space.regions.items[i].comment);
	return count;
}

static uint64_t sum_of_categories(void)
{
	uint64_t sum = 0;
	for (enum memory_category category = 0; category < CATEGORY_COUNT; category++)
		sum += space.memory.categories[category].resident_bytes;
	return sum;
}

static void assert_equals_mallinfo(void)
{
	char *rest;
	uint64_t in_use = strtoull(test_target_ask(&target, "mallinfo"), &rest, 10);
	uint64_t unused = strtoull(rest, &rest, 10), mapped = strtoull(rest, NULL, 10);
	look();
	assert_null(space.memory.malloc.reason);
	assert_int_equal(space.memory.malloc.in_use_bytes, in_use);
	assert_int_equal(space.memory.malloc.free_bytes, unused);
	assert_int_equal(space.memory.malloc.mapped_bytes, mapped);
}

static void malloc_equals_mallinfo(void **state)
{
	(void)state;
	assert_equals_mallinfo();
	test_target_ask(&target, "edge");
	assert_equals_mallinfo();
	for (int seed = 1; seed <= 5; seed++) {
		char line[32];
		snprintf(line, sizeof(line), "churn %d", seed);
		test_target_ask(&target, line);
		assert_equals_mallinfo();
	}
	test_target_ask(&target, "wall");
	assert_equals_mallinfo();
}

static void large_blocks_are_found_beside_other_memory(void **state)
{
	(void)state;
	test_target_ask(&target, "resident 4000000");
	uint64_t block = ask_address("block 3000000"), foreign = ask_address("resident 4000000");
	look();
	assert_string_equal(region_at(block)->comment, "malloc large block");
	assert_int_equal(region_at(block)->size_bytes, space.memory.malloc.mapped_bytes);
	assert_int_equal(region_at(foreign)->use, USE_OTHER);
}

static void freed_blocks_read_as_held_by_malloc(void **state)
{
	(void)state;
	test_target_ask(&target, "fragment 40000"); /* each thread needs a second 64 MiB heap */
	assert_equals_mallinfo();
	const struct malloc_figures *figures = &space.memory.malloc;
	assert_int_equal(figures->arenas, 5);
	assert_in_range(figures->free_resident_bytes, space.memory.resident_bytes / 100 * 95,
			figures->free_bytes);
	assert_in_range(figures->trimmable_bytes, figures->free_resident_bytes / 100 * 95,
			figures->free_resident_bytes);
	assert_int_equal(count_committed("Thread * (fragmenter)"), 4);
	assert_int_equal(count_committed("malloc arena 4"), 2);
}

static void a_damaged_heap_gives_no_figures(void **state)
{
	(void)state;
	test_target_ask(&target, "damage");
	look();
	assert_false(is_known(space.memory.malloc.in_use_bytes));
	assert_non_null(strstr(space.memory.malloc.reason, "do not add up"));
	assert_int_equal(sum_of_categories(), kernel_rss());
}

static void a_busy_heap_is_never_called_damaged(void **state)
{
	(void)state;
	int known = 0;
	test_target_ask(&target, "busy");
	for (int i = 0; i < 100; i++) {
		look();
		const struct malloc_figures *figures = &space.memory.malloc;
		known += is_known(figures->in_use_bytes);
		if (figures->reason && !strstr(figures->reason, "busy"))
			fail_msg("%s", figures->reason);
		assert_in_range(known_or(figures->in_use_bytes, 1), 1, 200 * MIB);
	}
	print_message("%d of 100 walks gave figures\n", known);
	assert_in_range(known, 50, 100);
}

static void a_static_program_is_read_too(void **state)
{
	(void)state;
	start((struct test_target_options){ .name = "memory_shapes_static" });
	test_target_ask(&target, "churn 1");
	assert_equals_mallinfo();
}

static void another_allocator_is_named_and_not_guessed_at(void **state)
{
	(void)state;
	start((struct test_target_options){
		.name = "memory_shapes",
		.environment = (const char *[]){ "LD_PRELOAD=build/targets/native/libjemalloc_namesake.so",
						 NULL } });
	look();
	assert_false(is_known(space.memory.malloc.in_use_bytes));
	assert_non_null(strstr(space.memory.malloc.reason, "jemalloc"));
}

static void both_methods_agree_and_touch_nothing(void **state)
{
	(void)state;
	test_target_ask(&target, "churn 1");
	test_target_ask(&target, "twice 1048576");
	uint64_t untouched = ask_address("untouched 67108864");
	uint64_t before = kernel_rss();
	look();
	struct memory best = space.memory;
	look_with(RESIDENCY_ENTRIES);
	assert_memory_equal(best.uses, space.memory.uses, sizeof(best.uses));
	assert_int_equal(sum_of_categories(), before);
	assert_int_equal(kernel_rss(), before);
	assert_int_equal(best.uses[USE_SHARED].resident_bytes, 2 * MIB);
	assert_int_equal(best.uses[USE_SHARED].repeated_bytes, MIB);
	assert_int_equal(best.shared_memory_bytes, MIB);

	/* Reading would have mapped the zero page, which RSS does not show. */
	static uint64_t entries[16384];
	assert_true(pagemap_read(source->pagemap_fd, untouched / source->page_size, entries,
				 ARRAY_SIZE(entries)));
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		assert_false(entries[i] & PAGEMAP_PRESENT);
}

static void huge_pages_are_resident_and_the_huge_zero_page_is_not(void **state)
{
	(void)state;
	uint64_t huge = ask_address("huge");
	for (int entries = 0; entries < 2; entries++) {
		look_with(entries ? RESIDENCY_ENTRIES : RESIDENCY_BEST);
		assert_int_equal(spans_bytes(&scan->residency.resident, huge, huge + 4 * MIB), 2 * MIB);
		assert_int_equal(region_at(huge)->private_bytes, 2 * MIB);
		assert_int_equal(sum_of_categories(), kernel_rss());
	}

	/* As smaps reports hugetlb pages: present, and no part of RSS. */
	struct mapping *mapping = (struct mapping *)maps_find(&source->maps, huge);
	mapping->hugetlb_bytes = TAKE(mapping->resident_bytes, 0);
	mapping->anonymous_bytes = 0;
	regions_scan_destroy(TAKE_PTR(scan));
	assert_ok(regions_scan_create(source, &scan));
	assert_ok(regions_scan_describe(scan, NULL, &space));
	assert_int_equal(spans_bytes(&scan->residency.resident, huge, huge + 4 * MIB), 2 * MIB);
	assert_int_equal(sum_of_categories() + space.memory.hugetlb_bytes, kernel_rss());
}

static void the_main_stack_has_its_room_to_grow(void **state)
{
	(void)state;
	look();
	const struct memory_figures *stack = &space.memory.categories[CATEGORY_STACK];
	assert_int_equal(stack->committed_bytes + stack->reserved_bytes,
			 known_or(source->stack_limit_bytes, stack->committed_bytes));
	assert_int_equal(count_committed("Thread * (memory_shapes)"), 1);
}

static void a_process_that_ends_is_gone(void **state)
{
	(void)state;
	_cleanup_(page_builder_destroyp) struct page_builder *builder = NULL;
	struct page_map map;
	gather();
	test_target_stop(&target);
	assert_error(regions_scan_create(source, &scan), ERROR_GONE, "ended");
	assert_ok(page_builder_create(&builder));
	assert_error(page_builder_add(builder, source), ERROR_GONE, "ended");
	assert_ok(page_builder_finish(builder, &map));
	assert_int_equal(map.process_count + map.line_count, 0);
}

static void a_web_service_is_explained_without_the_runtimes_help(void **state)
{
	(void)state;
	static const char *const settings[][2] = {
		{ "DOTNET_EnableWriteXorExecute=1" },
		{ "DOTNET_EnableWriteXorExecute=0" },
		{ "DOTNET_GCName=libclrgc.so" },
	};
	for (const int *runtime = test_runtimes(); *runtime; runtime++) {
		for (size_t i = 0; i < ARRAY_SIZE(settings) - (runtime[1] != 0); i++) {
			start((struct test_target_options){ "WebService", *runtime, NULL, settings[i] });
			look();
			const struct memory *memory = &space.memory;
			print_message(".NET %d, %s: Other is %.2f%%\n", *runtime, settings[i][0],
				      100 * known_share(memory->categories[CATEGORY_OTHER].resident_bytes,
							memory->resident_bytes));
			assert_true(memory->categories[CATEGORY_OTHER].resident_bytes <
				    memory->resident_bytes / 50);
			assert_in_range(memory->gc_resident_bytes, 8 * MIB, 200 * MIB);
			assert_in_range(memory->uses[USE_JIT_CODE].resident_bytes, 1, 100 * MIB);
			assert_in_range(memory->uses[USE_LOADER_HEAP].resident_bytes, MIB, 100 * MIB);
			assert_in_range(memory->uses[USE_ASSEMBLY].repeated_bytes, 1, 100 * MIB);
			assert_true(is_known(memory->malloc.in_use_bytes));
			assert_int_equal(count_committed("Thread * (.NET Finalizer)"), 1);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
#define SHAPES_TEST(test) cmocka_unit_test_setup_teardown(test, start_shapes, stop_target)
		SHAPES_TEST(malloc_equals_mallinfo),
		SHAPES_TEST(large_blocks_are_found_beside_other_memory),
		SHAPES_TEST(freed_blocks_read_as_held_by_malloc),
		SHAPES_TEST(a_damaged_heap_gives_no_figures),
		SHAPES_TEST(a_busy_heap_is_never_called_damaged),
		cmocka_unit_test_teardown(a_static_program_is_read_too, stop_target),
		cmocka_unit_test_teardown(another_allocator_is_named_and_not_guessed_at, stop_target),
		SHAPES_TEST(both_methods_agree_and_touch_nothing),
		SHAPES_TEST(huge_pages_are_resident_and_the_huge_zero_page_is_not),
		SHAPES_TEST(the_main_stack_has_its_room_to_grow),
		SHAPES_TEST(a_process_that_ends_is_gone),
		cmocka_unit_test_teardown(a_web_service_is_explained_without_the_runtimes_help, stop_target),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
