#include "support/test.h"

#include "analysis/object_match.h"
#include "model/graph_builder.h"

static struct type two_types[] = { { .method_table = 0x10 }, { .method_table = 0x20 } };
static const struct types types = { two_types, 2 };

static struct arena arena;

/* Five neighbours of 24 bytes. */
static struct graph graph_of(struct graph_segment *segment, const uint32_t *kinds, const uint8_t *states)
{
	struct graph graph = { .segments = segment, .segment_count = 1, .type_count = 2 };
	struct graph_builder builder;
	segment->size_bytes = 120;
	assert_ok(graph_builder_init(&builder, &graph, &arena, 5, 0));
	for (uint32_t i = 0; i < 5; i++)
		graph_add_object(&builder, kinds[i], 3, 3 * i, states[i]);
	graph_builder_finish(&builder);
	return graph;
}

static void matches_live_objects_of_one_label_and_type(void **state)
{
	(void)state;
	struct graph_segment young = { .start = 1000 }, old = { .start = 5000, .generation = GENERATION_2 };
	struct graph before = graph_of(&young, (uint32_t[]){ 0, 0, 0, 0, 0 }, (uint8_t[]){ 1, 1, 1, 1, 1 });
	struct graph now = graph_of(&old, (uint32_t[]){ 0, 0, 1, 0, 0 }, (uint8_t[]){ 1, 0, 1, 1, 1 });
	/*
	 * Objects 2 to 4 moved ahead of object 0. Object 3 is now garbage, and another type lies in 4's
	 * place.
	 */
	struct identity first = { .ranges = &(struct labelled_range){ 1000, 120, 8 },
				  .range_count = 1,
				  .number = 1 };
	struct labelled_range moved[] = { { 5000, 72, 56 }, { 5072, 24, 8 }, { 5096, 24, 128 } };
	struct identity second = { .ranges = moved, .range_count = 3, .number = 2 };
	struct match_input baseline = { &before, &types, &first }, current = { &now, &types, &second };

	struct object_match *match;
	assert_ok(object_match_create(&baseline, &current, &match));
	uint32_t in_baseline[] = { 2, NO_OBJECT, NO_OBJECT, 0, NO_OBJECT };
	uint32_t in_current[] = { 3, NO_OBJECT, 0, NO_OBJECT, NO_OBJECT };
	assert_memory_equal(match->current.other, in_baseline, sizeof(in_baseline));
	assert_memory_equal(match->baseline.other, in_current, sizeof(in_current));
	assert_int_equal(object_match_count(match->baseline.unmatched, 2, 0, GENERATION_COUNT), 3);
	assert_int_equal(object_match_count(match->current.unmatched, 2, 0, GENERATION_2), 1);
	assert_int_equal(object_match_count(match->current.unmatched, 2, 0, GENERATION_0), 0);
	assert_int_equal(object_identity(&second, &now, 3), object_identity(&first, &before, 0));
	assert_int_equal(object_identity(&second, &now, 1), NO_IDENTITY);
	assert_null(match->caveat);
	object_match_destroy(match);

	/* The first doubt is older than the first snapshot. */
	second.doubts = (struct labelled_range[]){ { 5000, 72, 0 }, { 5072, 48, 1 } };
	second.doubt_count = 2;
	assert_ok(object_match_create(&baseline, &current, &match));
	assert_memory_equal(match->uncertain, ((bool[]){ 0, 0, 0, 1, 0 }), 5);
	assert_int_equal(object_match_count(match->uncertain_counts, 2, 0, GENERATION_2), 1);
	assert_non_null(match->caveat);
	object_match_destroy(match);
	assert_ok(object_match_create(&current, &baseline, &match));
	assert_memory_equal(match->uncertain, ((bool[]){ 1, 0, 0, 0, 0 }), 5);
	object_match_destroy(match);

	moved[2].label = 8;
	assert_error(object_match_create(&baseline, &current, &match), ERROR_CORRUPT, "same identity");
}

static void says_why_it_cannot(void **state)
{
	(void)state;
	const struct identity first = { .recording = 1 };
	const struct identity later = { .recording = 1, .series = 1, .series_reason = "events were lost" };
	const struct identity failed = { .recording = 1, .failure = "too many ranges" };
	assert_error(object_match_possible(NULL, NULL), ERROR_CONFLICT, "either snapshot");
	assert_error(object_match_possible(&first, NULL), ERROR_CONFLICT, "the current snapshot");
	assert_error(object_match_possible(&first, &later), ERROR_CONFLICT, "events were lost");
	assert_error(object_match_possible(&later, &first), ERROR_CONFLICT, "events were lost");
	assert_error(object_match_possible(&failed, &first), ERROR_CONFLICT, "too many ranges");
	assert_error(object_match_possible(&first, &(struct identity){ .recording = 2 }), ERROR_CONFLICT,
		     "different");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(matches_live_objects_of_one_label_and_type),
		cmocka_unit_test(says_why_it_cannot),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
