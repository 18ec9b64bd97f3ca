/* Spans and claims, each against a plain array of addresses. */
#include "regions/claims.h"
#include "regions/spans.h"
#include "support/test.h"

enum { ADDRESSES = 200, ROUNDS = 500 };

static void spans_count_like_an_array(void **state)
{
	(void)state;
	uint64_t random = 1;
	for (int round = 0; round < ROUNDS; round++) {
		span_set spans = { 0 };
		bool held[ADDRESSES] = { false };
		for (uint64_t start = 0; (start += test_random_below(&random, 20)) < ADDRESSES - 12;) {
			uint64_t size = test_random_below(&random, 12);
			assert_true(spans_append(&spans, start, start + size));
			memset(&held[start], true, size);
		}
		uint64_t from = test_random_below(&random, ADDRESSES), count = 0;
		for (uint64_t at = from; at < ADDRESSES; count += held[at++]) {
			assert_int_equal(spans_bytes(&spans, from, at), count);
			assert_int_equal(spans_contain(&spans, at), held[at]);
		}
		vector_deinit(&spans);
	}
}

static void an_earlier_layer_of_claims_wins(void **state)
{
	(void)state;
	uint64_t random = 2;
	for (int round = 0; round < ROUNDS; round++) {
		claim_list claims = { 0 };
		uint64_t owners[ADDRESSES] = { 0 };
		for (uint64_t layer = 1; layer <= 4; layer++) {
			claim_list found = { 0 };
			for (int i = 0; i < 5; i++) {
				uint64_t start = test_random_below(&random, ADDRESSES - 30);
				struct claim claim = { .start = start,
						       .end = start + test_random_below(&random, 30),
						       .base = layer };
				assert_true(vector_push(&found, claim));
				for (uint64_t at = claim.start; at < claim.end; at++)
					owners[at] = owners[at] ? owners[at] : layer;
			}
			claims_settle(&found);
			assert_ok(claims_fill(&claims, &found));
			vector_deinit(&found);
		}
		for (uint64_t at = 0; at < ADDRESSES; at++)
			assert_int_equal(claims_at(&claims, at) ? claims_at(&claims, at)->base : 0,
					 owners[at]);
		vector_deinit(&claims);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spans_count_like_an_array),
		cmocka_unit_test(an_earlier_layer_of_claims_wins),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
