#include "analysis/account.h"

#include "base/cleanup.h"
#include "support/test.h"

static int64_t part(const struct account *account, enum account_part which)
{
	assert_int_equal(account->parts[which].state, ACCOUNT_KNOWN);
	return account->parts[which].bytes;
}

static void set_use(struct memory *memory, enum memory_use use, uint64_t resident, uint64_t repeated)
{
	memory->uses[use] = (struct memory_figures){ resident, resident, 0, repeated };
	memory->categories[memory_use_category(use)].resident_bytes += resident;
	memory->resident_bytes += resident;
}

/* A container at 4,000 whose heap holds 400. */
static void make_service(struct memory *memory, struct heap *heap)
{
	*memory = (struct memory){
		.anonymous_bytes = 2000,
		.shared_memory_bytes = 30,
		.malloc = { .free_resident_bytes = 900 },
		.container = { .usage_bytes = 4000,
			       .anonymous_bytes = 2300,
			       .page_cache_bytes = 1600,
			       .shared_bytes = 530,
			       .reclaimable_bytes = 1070,
			       .kernel_bytes = 90,
			       .swap_bytes = 50 },
	};
	set_use(memory, USE_GEN2, 700, 0);
	set_use(memory, USE_GC_EMPTY, 290, 0);
	set_use(memory, USE_MALLOC, 1000, 0);
	set_use(memory, USE_STACK, 10, 0);
	set_use(memory, USE_JIT_CODE, 30, 0);
	set_use(memory, USE_ASSEMBLY, 100, 30);
	*heap = (struct heap){ .live_bytes = 400,
			       .generations[GENERATION_2] = { .live_bytes = 400, .garbage_bytes = 100 } };
}

static void a_container_comes_apart(void **state)
{
	(void)state;
	struct memory memory;
	struct heap heap;
	struct account account;
	make_service(&memory, &heap);
	account_compute(&memory, &heap, false, &account);

	static const int64_t expected[PART_COUNT] = {
		[PART_PAGE_CACHE_RECLAIMABLE] = 1000,
		[PART_PAGE_CACHE_UNRECLAIMABLE] = 500,
		[PART_KERNEL] = 90,
		[PART_OTHER_PROCESSES] = 300,
		[PART_SWAP] = 50,
		[PART_LIVE_OBJECTS] = 400,
		[PART_GARBAGE] = 100,
		[PART_GC_FREE] = 200,
		[PART_GC_EMPTY_REGIONS] = 290,
		[PART_LOADER_AND_JIT] = 30,
		[PART_MALLOC_IN_USE] = 100,
		[PART_MALLOC_FREE] = 900,
		[PART_STACKS] = 10,
		[PART_IMAGES] = 70,
		[PART_UNEXPLAINED] = 10,
	};
	for (enum account_part which = 0; which < PART_COUNT; which++)
		assert_int_equal(account.parts[which].bytes, expected[which]);
	assert_int_equal(account.total_bytes, 4050);
	assert_int_equal(account.repeated_bytes, 30);
}

static void libraries_that_another_cgroup_loaded_are_taken_off(void **state)
{
	(void)state;
	struct memory memory;
	struct heap heap;
	struct account account;
	make_service(&memory, &heap);
	memory.container.page_cache_bytes = memory.container.shared_bytes;
	memory.container.reclaimable_bytes = 0;
	account_compute(&memory, &heap, false, &account);
	assert_int_equal(part(&account, PART_CHARGED_ELSEWHERE), -70);
	assert_int_equal(part(&account, PART_PAGE_CACHE_UNRECLAIMABLE), 500);
}

static void objects_promoted_since_the_pages_were_read_are_still_live(void **state)
{
	(void)state;
	struct memory memory;
	struct heap heap;
	struct account account;
	make_service(&memory, &heap);
	memory.uses[USE_GEN0] = TAKE(memory.uses[USE_GEN2], (struct memory_figures){ 0 });
	account_compute(&memory, &heap, false, &account);
	assert_int_equal(part(&account, PART_LIVE_OBJECTS), 400);
}

static void garbage_that_the_pages_do_not_show_is_noted(void **state)
{
	(void)state;
	struct memory memory;
	struct heap heap;
	struct account account;
	make_service(&memory, &heap);
	account_compute(&memory, &heap, false, &account);
	assert_int_equal(account.note_count, 0);
	heap.generations[GENERATION_0].garbage_bytes = 400 * KIB;
	account_compute(&memory, &heap, false, &account);
	assert_int_equal(part(&account, PART_GARBAGE), 300);
	assert_int_equal(account.note_count, 1);
	assert_non_null(strstr(account.notes[0], "resident garbage"));
}

static void what_is_unknown_is_not_guessed(void **state)
{
	(void)state;
	struct memory memory;
	struct heap heap;
	struct account account;
	make_service(&memory, &heap);
	memory.malloc.free_resident_bytes = memory.container.usage_bytes = UNKNOWN;
	account_compute(&memory, NULL, false, &account);
	assert_false(account.of_container);
	assert_int_equal(account.parts[PART_LIVE_OBJECTS].state, ACCOUNT_UNKNOWN);
	assert_int_equal(account.parts[PART_MALLOC_FREE].state, ACCOUNT_UNKNOWN);
	assert_int_equal(part(&account, PART_GC_HEAP), 700);
	assert_int_equal(part(&account, PART_MALLOC), 1000);
}

static uint64_t any_figure(uint64_t *random)
{
	return test_random_below(random, 8) ? test_random_below(random, GIB) : UNKNOWN;
}

static void any_figures_add_up(void **state)
{
	(void)state;
	uint64_t random = 1;
	for (int round = 0; round < 5000; round++) {
		struct memory memory = { .anonymous_bytes = test_random_below(&random, 8 * GIB) };
		struct heap heap = { .live_bytes = any_figure(&random) };
		for (enum memory_use use = 0; use < USE_COUNT; use++) {
			uint64_t resident = known_or(any_figure(&random), 0) * test_random_below(&random, 2);
			set_use(&memory, use, resident, test_random_below(&random, resident / 2 + 1));
		}
		for (enum generation generation = 0; generation < GENERATION_COUNT; generation++)
			heap.generations[generation].live_bytes = any_figure(&random);
		memory.malloc.free_resident_bytes = any_figure(&random);
		for (size_t i = 0; i < sizeof(memory.container) / sizeof(uint64_t); i++)
			((uint64_t *)&memory.container)[i] = any_figure(&random);

		struct account account;
		account_compute(&memory, round % 3 ? &heap : NULL, round % 2, &account);
		int64_t sum = 0;
		for (enum account_part which = 0; which < PART_COUNT; which++) {
			sum += account.parts[which].bytes;
			assert_true(account.parts[which].bytes >= 0 || which >= PART_CHARGED_ELSEWHERE);
		}
		assert_int_equal(sum, account.total_bytes);
		if (!account.of_container)
			assert_int_equal(sum, memory.resident_bytes - account.repeated_bytes);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_container_comes_apart),
		cmocka_unit_test(libraries_that_another_cgroup_loaded_are_taken_off),
		cmocka_unit_test(objects_promoted_since_the_pages_were_read_are_still_live),
		cmocka_unit_test(garbage_that_the_pages_do_not_show_is_noted),
		cmocka_unit_test(what_is_unknown_is_not_guessed),
		cmocka_unit_test(any_figures_add_up),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
