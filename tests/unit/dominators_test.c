/* Dominators, totals and paths, against naive references on seeded random graphs. */
#include "analysis/paths.h"
#include "analysis/retention.h"
#include "model/graph_builder.h"
#include "support/test.h"

enum { MAX_OBJECTS = 48, TYPE_COUNT = 4, SEEDS = 4000 };

struct heap_sample {
	struct arena arena;
	struct graph graph;
	struct graph_builder builder;
	struct types types;
};

static void sample_deinit(struct heap_sample *sample)
{
	arena_deinit(&sample->arena);
}

static void begin(struct heap_sample *sample, size_t objects, size_t edges, size_t roots)
{
	static struct type types[TYPE_COUNT] = {
		{ .name = "A" }, { .name = "B" }, { .name = "C" }, { .name = "D" }
	};
	struct arena *arena = &sample->arena;
	sample->types = (struct types){ types, TYPE_COUNT };
	sample->graph =
		(struct graph){ .roots = arena_new(arena, struct root, roots), .type_count = TYPE_COUNT };
	assert_ok(graph_builder_init(&sample->builder, &sample->graph, arena, objects, edges));
}

static void add_object(struct graph *graph, uint32_t type, uint32_t words)
{
	graph_add_object(&CONTAINER_OF(graph, struct heap_sample, graph)->builder, type, words, 0,
			 OBJECT_ROOTED);
}

/* From the object that was added last. */
static void add_edge(struct graph *graph, uint32_t to, uint16_t slot)
{
	graph_add_edge(&CONTAINER_OF(graph, struct heap_sample, graph)->builder, to, slot);
}

static void add_root(struct graph *graph, uint32_t object, enum root_kind kind, const char *name)
{
	graph->roots[graph->root_count++] = (struct root){ .object = object, .kind = kind, .name = name };
}

/* Steps from a root to each object, or 0, without passing `without`: an object, or object_count + a root. */
static void measure(const struct graph *graph, size_t without, unsigned steps[MAX_OBJECTS])
{
	memset(steps, 0, MAX_OBJECTS * sizeof(*steps));
	for (size_t i = 0; i < graph->root_count; i++)
		if (graph->object_count + i != without && graph->roots[i].object != without)
			steps[graph->roots[i].object] = 1;
	for (unsigned level = 1; level < graph->object_count; level++) {
		for (uint32_t from = 0; from < graph->object_count; from++) {
			if (steps[from] != level)
				continue;
			for_each_edge(edge, graph, from) {
				uint32_t to = graph->edges[edge];
				bool stale = graph->states[from] == OBJECT_ON_STACK &&
					     graph->states[to] == OBJECT_ROOTED;
				if (!steps[to] && to != without && !stale)
					steps[to] = level + 1;
			}
		}
	}
}

static void make_random(struct heap_sample *sample, uint64_t random)
{
	struct graph *graph = &sample->graph;
	uint64_t count = 1 + test_random_below(&random, MAX_OBJECTS), fan = 2 + test_random_below(&random, 3);
	uint64_t reach = 1 + test_random_below(&random, 6);
	unsigned steps[MAX_OBJECTS];
	begin(sample, count, count * fan, 8);
	for (uint64_t i = 0; i < count; i++) {
		add_object(graph, (uint32_t)test_random_below(&random, TYPE_COUNT),
			   3 + test_random(&random) % 50);
		for (uint64_t edges = test_random_below(&random, fan + 1); edges; edges--) {
			uint64_t to = test_random(&random) % (1 + reach)
					      ? (reach % 2 ? i + 1 + test_random(&random) % 3 : 2 * i + edges)
					      : test_random(&random);
			add_edge(graph, (uint32_t)(to % count), (uint16_t)(test_random(&random) % 2));
		}
	}
	graph_builder_finish(&sample->builder);
	for (uint64_t roots = 1 + test_random_below(&random, 3); roots; roots--)
		add_root(graph, (uint32_t)test_random_below(&random, count), ROOT_STATIC,
			 roots % 2 ? "X.a" : "X.b");
	measure(graph, SIZE_MAX, steps);
	for (uint32_t i = 0; i < count; i++) {
		graph->states[i] = steps[i] ? OBJECT_ROOTED : OBJECT_ON_STACK;
		if (!steps[i] && graph->root_count < 8 && test_random(&random) % 4 == 0)
			add_root(graph, i, ROOT_STACK, "Worker");
	}
	measure(graph, SIZE_MAX, steps);
	for (uint32_t i = 0; i < count; i++)
		graph->states[i] = steps[i] ? graph->states[i] : OBJECT_GARBAGE;
}

/* The live objects that are lost with a vertex, as bits. */
static uint64_t lost_without(const struct graph *graph, size_t vertex)
{
	unsigned steps[MAX_OBJECTS];
	uint64_t lost = 0;
	measure(graph, vertex, steps);
	for (uint32_t i = 0; i < graph->object_count; i++)
		lost |= (uint64_t)(graph_is_live(graph, i) && !steps[i]) << i;
	return lost;
}

static uint64_t bytes_of(const struct graph *graph, uint64_t objects)
{
	uint64_t bytes = 0;
	for (uint32_t i = 0; i < graph->object_count; i++)
		bytes += objects >> i & 1 ? graph_bytes(graph, i) : 0;
	return bytes;
}

static void assert_tree_adds_up(const struct retention *retention, uint64_t live_bytes)
{
	assert_int_equal(retention->nodes[0].retained_bytes, live_bytes);
	uint64_t *sums = calloc(retention->node_count, sizeof(*sums));
	assert_non_null(sums);
	for (size_t i = retention->node_count; i--;) {
		const struct retention_node *node = &retention->nodes[i];
		assert_int_equal(node->retained_bytes, node->bytes + sums[i]);
		sums[node->parent] += node->retained_bytes;
	}
	free(sums);
}

/* Of the objects that a live one is lost with, its holder is the one that keeps the fewest. */
static void assert_holders(const struct graph *graph, const struct dominators *tree, uint64_t live)
{
	uint64_t lost[MAX_OBJECTS];
	uint32_t referrers[MAX_OBJECTS], dominant = NO_OBJECT;
	memset(referrers, 0xff, sizeof(referrers));
	for (uint32_t object = 0; object < graph->object_count; object++) {
		lost[object] = lost_without(graph, object);
		for_each_edge(edge, graph, object)
			referrers[graph_edge_target(graph, edge)] = object;
		if (bytes_of(graph, lost[object]) > bytes_of(graph, live) / 2 &&
		    (dominant == NO_OBJECT || lost[object] < lost[dominant]))
			dominant = object;
	}
	assert_int_equal(tree->deepest_dominant, dominant);
	for (uint32_t object = 0; object < graph->object_count; object++) {
		uint32_t expected = NO_OBJECT, found = dominators_holder(tree, object, referrers[object]);
		for (uint32_t other = 0; other < graph->object_count; other++) {
			if (other != object && lost[other] >> object & 1 &&
			    (expected == NO_OBJECT || lost[other] < lost[expected]))
				expected = other;
		}
		if (graph_is_live(graph, object))
			assert_int_equal(found < graph->object_count ? found : NO_OBJECT, expected);
	}
}

static void dominators_equal_a_naive_reference(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		__attribute__((cleanup(sample_deinit))) struct heap_sample sample = { 0 };
		const struct graph *graph = &sample.graph;
		struct dominators tree;
		struct retention retention;
		make_random(&sample, seed);
		assert_ok(retention_compute(graph, &sample.types, &sample.arena, &tree, &retention));

		uint64_t by_type[TYPE_COUNT] = { 0 }, live = 0;
		for (uint32_t object = 0; object < graph->object_count; object++) {
			uint64_t lost = lost_without(graph, object);
			assert_int_equal(dominators_retained(&tree, object), bytes_of(graph, lost));
			by_type[graph_type(graph, object)] |= lost;
			live |= lost;
		}
		assert_holders(graph, &tree, live);
		for (size_t type = 0; type < TYPE_COUNT; type++)
			assert_int_equal(retention.type_bytes[type], bytes_of(graph, by_type[type]));
		assert_tree_adds_up(&retention, bytes_of(graph, live));
	}
}

static bool refers_to(const struct graph *graph, uint32_t from, uint32_t to)
{
	for_each_edge(edge, graph, from)
		if (graph->edges[edge] == to)
			return true;
	return false;
}

static void paths_are_shortest_and_prefer_certain_roots(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		__attribute__((cleanup(sample_deinit))) struct heap_sample sample = { 0 };
		const struct graph *graph = &sample.graph;
		struct paths paths;
		unsigned steps[MAX_OBJECTS];
		make_random(&sample, seed);
		measure(graph, SIZE_MAX, steps);
		assert_ok(paths_compute(graph, &sample.arena, &paths));
		assert_non_null(paths.groups);
		uint64_t counts[MAX_OBJECTS] = { 0 };
		for (uint32_t object = 0; object < graph->object_count; object++) {
			const struct path_group *group = paths_group_of(&paths, object);
			assert_int_equal(group != NULL, graph_is_live(graph, object));
			if (!group)
				continue;
			assert_int_equal(group->type, graph_type(graph, object));
			counts[group - paths.groups]++;
			uint32_t referrer = paths.referrers[object];
			assert_int_equal(steps[object], referrer == NO_OBJECT ? 1 : steps[referrer] + 1);
			assert_true(referrer == NO_OBJECT || refers_to(graph, referrer, object));
			const struct root *root = paths_root_of(graph, &paths, object);
			assert_int_equal(root->kind == ROOT_STACK, graph->states[object] == OBJECT_ON_STACK);
			assert_string_equal(root->name, graph->roots[group->root].name);
		}
		for (size_t i = 0; i < paths.group_count; i++)
			assert_int_equal(paths.groups[i].count, counts[i]);
	}
}

/* Nodes of `period` types in turn. */
static void make_list(struct heap_sample *sample, uint32_t length, uint32_t period, bool is_ring)
{
	begin(sample, length, length, 1);
	for (uint32_t i = 0; i < length; i++) {
		add_object(&sample->graph, i % period, 3);
		if (i + 1 < length || is_ring)
			add_edge(&sample->graph, i + 1 < length ? i + 1 : 1, 1);
	}
	graph_builder_finish(&sample->builder);
	add_root(&sample->graph, 0, ROOT_STATIC, "X.head");
}

static void a_list_of_ten_million_nodes_is_one_step(void **state)
{
	(void)state;
	const uint32_t length = 10000000;
	__attribute__((cleanup(sample_deinit))) struct heap_sample sample = { 0 };
	struct dominators tree;
	struct retention retention;
	struct paths paths;
	make_list(&sample, length, 1, true);
	assert_ok(retention_compute(&sample.graph, &sample.types, &sample.arena, &tree, &retention));
	assert_int_equal(dominators_retained(&tree, length / 2), 24 * (length / 2));
	assert_int_equal(retention.type_bytes[0], 24 * length);
	assert_int_equal(retention.node_count, 3);
	assert_ok(paths_compute(&sample.graph, &sample.arena, &paths));
	assert_true(paths.group_count == 1 && paths.groups[0].linked && paths.groups[0].count == length);
}

static void longer_cycles_fold_and_deep_trees_add_up(void **state)
{
	(void)state;
	for (uint32_t period = 2; period <= PATH_MAX_CYCLE; period++) {
		__attribute__((cleanup(sample_deinit))) struct heap_sample sample = { 0 };
		struct dominators tree;
		struct retention retention;
		struct paths paths;
		make_list(&sample, 10000, period, false);
		assert_ok(paths_compute(&sample.graph, &sample.arena, &paths));
		assert_int_equal(paths.group_count, 2 * period);
		assert_int_equal(paths.groups[period].cycle, period);
		assert_ok(retention_compute(&sample.graph, &sample.types, &sample.arena, &tree, &retention));
		assert_int_equal(retention.nodes[retention.node_count - 1].kind, RETENTION_REST);
		assert_tree_adds_up(&retention, 240000);
	}
}

/* Plain Semi-NCA needs 10^11 steps for this, and so would never end. */
static void a_long_list_whose_items_are_also_in_a_table(void **state)
{
	(void)state;
	const uint32_t length = 500000, table = 2 * length;
	__attribute__((cleanup(sample_deinit))) struct heap_sample sample = { 0 };
	struct graph *graph = &sample.graph;
	begin(&sample, table + 1, 3 * (size_t)length, 2);
	for (uint32_t i = 0; i < length; i++) {
		add_object(graph, 0, 3);
		add_edge(graph, 2 * i + 1, 1);
		add_edge(graph, (2 * i + 2) % table, 2);
		add_object(graph, 1, 5);
	}
	add_object(graph, 2, 7);
	for (uint32_t i = 0; i < length; i++)
		add_edge(graph, 2 * i + 1, 0);
	graph_builder_finish(&sample.builder);
	add_root(graph, 0, ROOT_STATIC, "X.head");
	add_root(graph, table, ROOT_STATIC, "X.table");
	struct dominators tree;
	assert_ok(dominators_compute(graph, NULL, &sample.arena, &tree));
	assert_int_equal(dominators_retained(&tree, 0), 24 * length);
	assert_int_equal(dominators_retained(&tree, table), 56);

	for (size_t limit = 8 * MIB; limit < 32 * MIB; limit += 8 * MIB) {
		_cleanup_arena_ struct arena tight = { .limit = limit };
		assert_error(dominators_compute(graph, NULL, &tight, &tree), ERROR_BUSY,
			     "half of the memory");
	}
}

static void a_pruned_tree_adds_up_and_admits_what_it_hides(void **state)
{
	(void)state;
	const uint32_t count = RETENTION_MAX_NODES;
	__attribute__((cleanup(sample_deinit))) struct heap_sample sample = { 0 };
	struct graph *graph = &sample.graph;
	struct dominators tree;
	struct retention all, few;
	begin(&sample, count, 0, count);
	for (uint32_t i = 0; i < count; i++) {
		add_object(graph, 0, 3 + i);
		add_root(graph, i, ROOT_STATIC, arena_printf(&sample.arena, "X.f%u", i));
	}
	graph_builder_finish(&sample.builder);
	assert_ok(retention_compute(graph, &sample.types, &sample.arena, &tree, &all));
	assert_in_range(all.node_count, count - 2, count + 1);
	assert_tree_adds_up(&all, tree.live_bytes);

	graph->root_count = 1;
	assert_ok(retention_compute(graph, &sample.types, &sample.arena, &tree, &few));
	assert_true(retention_counterpart(&few, 2, &all) == NO_NODE && retention_may_hide(&few, 2, &all));
	assert_true(retention_counterpart(&all, 3, &few) == NO_NODE && !retention_may_hide(&all, 3, &few));
	assert_int_equal(retention_counterpart(&all, 3, &all), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(dominators_equal_a_naive_reference),
		cmocka_unit_test(paths_are_shortest_and_prefer_certain_roots),
		cmocka_unit_test(a_list_of_ten_million_nodes_is_one_step),
		cmocka_unit_test(longer_cycles_fold_and_deep_trees_add_up),
		cmocka_unit_test(a_long_list_whose_items_are_also_in_a_table),
		cmocka_unit_test(a_pruned_tree_adds_up_and_admits_what_it_hides),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
