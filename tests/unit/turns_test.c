/* Whose turn it is. A turn that should come and does not ends the test by its alarm. */
#include <unistd.h>

#include "support/test.h"
#include "watch/capture_queue.h"

static void a_force_gc_holds_up_only_its_own_target(void **state)
{
	(void)state;
	struct capture_queue *queue;
	struct turn *collection, *behind, *other;
	assert_null(capture_queue_create(&queue));
	assert_null(capture_queue_join(queue, "a", TURN_FORCE_GC, &collection));
	turn_await(collection);
	assert_null(capture_queue_join(queue, "a", TURN_NEAR_LIMIT, &behind));
	assert_null(capture_queue_join(queue, "b", TURN_SCHEDULED, &other));
	turn_await(other);
	assert_int_equal(capture_queue_length(queue), 1);
	turn_end(other);
	turn_end(collection);
	turn_await(behind);
	assert_int_equal(capture_queue_length(queue), 0);
	turn_end(behind);
	capture_queue_destroy(queue);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(a_force_gc_holds_up_only_its_own_target) };
	alarm(120);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
