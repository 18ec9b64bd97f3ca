#include "support/fake_heap.h"
#include "support/test.h"

static void test_steps_over_gaps_and_allocation_contexts(void **state)
{
	uint64_t image[FAKE_HEAP_WORDS];
	struct walk walk;
	(void)state;
	fake_heap_build(image);
	assert_ok(fake_heap_walk(image, &walk));
	assert_int_equal(walk.model.heap.live_objects, FAKE_HEAP_NODES + 2);
	assert_int_equal(walk.model.heap.live_bytes, 32 + (FAKE_HEAP_NODES + 1) * 24);
	assert_int_equal(walk.model.heap.garbage_objects, 1);
	assert_int_equal(walk.model.heap.loh.fragment_bytes, 40 + 3 * 24);
	walk_deinit(&walk);
}

static void test_refuses_a_live_reference_to_no_object(void **state)
{
	uint64_t image[FAKE_HEAP_WORDS];
	struct walk walk;
	(void)state;
	fake_heap_build(image);
	size_t array = (image[0] % 4096) / 8;
	image[array + 2] += 8;
	assert_error(fake_heap_walk(image, &walk), ERROR_INCONSISTENT, "refers to no object");
	walk_deinit(&walk);
}

static void test_damaged_images_give_an_error_or_a_valid_graph(void **state)
{
	uint64_t image[FAKE_HEAP_WORDS], random = 1;
	int refused = 0, rounds = 1500;
	(void)state;
	for (int i = 0; i < rounds; i++) {
		struct walk walk;
		fake_heap_build(image);
		test_mutate(&random, image, sizeof(image) / 4);
		_cleanup_error_ struct error *err = fake_heap_walk(image, &walk);
		refused += err != NULL;
		walk_deinit(&walk);
	}
	assert_in_range(refused, 1, rounds - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_steps_over_gaps_and_allocation_contexts),
		cmocka_unit_test(test_refuses_a_live_reference_to_no_object),
		cmocka_unit_test(test_damaged_images_give_an_error_or_a_valid_graph),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
