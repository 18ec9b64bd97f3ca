/* That no thread of a server GC goes unheard. */
#include "allocations/roll_call.h"
#include "base/error.h"
#include "base/util.h"
#include "diagnostics/nettrace.h"
#include "diagnostics/runtime_events.h"
#include "support/test.h"

enum { HEAPS = 3 };

static bool is_accepted(struct roll_call *call, uint32_t id, unsigned threads)
{
	const uint32_t history[] = { 0, 0, HEAPS };
	for (unsigned thread = 0; thread < 2 * threads; thread++)
		assert_null(roll_call_event(
			call, &(struct nettrace_event){ .id = id, .thread = 1 + thread / 2 }, true));
	_cleanup_error_ struct error *error =
		roll_call_event(call,
				&(struct nettrace_event){ .id = EVENT_GC_GLOBAL_HISTORY,
							  .payload = (const uint8_t *)history,
							  .payload_size = sizeof(history) },
				false);
	return !error;
}

static void a_silent_thread_is_a_loss(void **state)
{
	(void)state;
	struct roll_call call = { 0 };
	assert_true(is_accepted(&call, EVENT_GC_MARK, HEAPS));
	assert_false(is_accepted(&call, EVENT_GC_MARK, HEAPS - 1));
	/* A heap may have no survivors, and so little cannot have filled a buffer. */
	assert_true(is_accepted(&call, EVENT_GC_BULK_SURVIVING_RANGES, 1));
	call.payload_bytes = 64 * MIB;
	assert_false(is_accepted(&call, EVENT_GC_BULK_SURVIVING_RANGES, 1));
	assert_true(is_accepted(&call, EVENT_GC_BULK_SURVIVING_RANGES, HEAPS));
	roll_call_deinit(&call);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(a_silent_thread_is_a_loss) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
