/* The rules, on made-up snapshots: a chain of objects from a static, whose last few levels multiply. */
#include <string.h>

#include "analysis/findings/findings.h"
#include "base/text.h"
#include "base/unknown.h"
#include "base/util.h"
#include "model/graph_builder.h"
#include "support/test.h"

enum { MAX_STEPS = 6, ROUNDS = 3, LEAVES_A_ROUND = 100, LEAF_WORDS = 4096 };

static struct arena arena;

struct step {
	const char *type;
	const char *field; /* that refers to the next step; NULL in an array */
	const char *base;
};

struct scene {
	const char *root;
	struct step steps[MAX_STEPS];
	size_t single_steps; /* those after them have one object for each leaf */
	enum capture_method method;
	enum root_kind root_kind;
};

static struct types *make_types(const struct scene *scene, size_t step_count)
{
	struct types *types = arena_new(&arena, struct types, 1);
	*types = (struct types){ arena_new(&arena, struct type, 2 * step_count), 2 * step_count };
	for (size_t i = 0; i < step_count; i++) {
		const struct step *step = &scene->steps[i];
		types->types[i] = (struct type){
			.name = step->type,
			.base = (uint32_t)(step_count + i),
			.is_array = text_ends_with(step->type, "[]"),
			.fields = arena_copy(&arena, &(struct type_field){ 1, step->field }, 1,
					     sizeof(struct type_field)),
			.field_count = step->field && scene->method != CAPTURE_EVENTS,
		};
		types->types[step_count + i] =
			(struct type){ .name = step->base ?: "System.Object", .base = NO_TYPE };
	}
	return types;
}

static struct graph *make_graph(const struct scene *scene, struct types *types, size_t step_count,
				size_t leaves)
{
	size_t singles = scene->single_steps, chain = step_count - singles, count = singles + leaves * chain;
	struct graph *graph = arena_new(&arena, struct graph, 1);
	*graph = (struct graph){
		.roots = arena_copy(&arena, &(struct root){ .kind = scene->root_kind, .name = scene->root },
				    1, sizeof(struct root)),
		.root_count = 1,
		.type_count = (uint32_t)types->type_count,
	};
	struct graph_builder builder;
	assert_ok(graph_builder_init(&builder, graph, &arena, count, count));
	for (uint32_t object = 0; object < count; object++) {
		size_t step = object < singles ? object : singles + (object - singles) % chain;
		uint32_t words = step + 1 == step_count ? LEAF_WORDS : 4;
		graph_add_object(&builder, (uint32_t)step, words, 0,
				 scene->root_kind == ROOT_STACK ? OBJECT_ON_STACK : OBJECT_ROOTED);
		types->types[step].live.count++;
		types->types[step].live.bytes += 8 * (uint64_t)words;
		size_t fan = step + 1 == step_count ? 0 : step + 1 == singles ? leaves : 1;
		for (size_t i = 0; i < fan; i++)
			graph_add_edge(&builder, (uint32_t)(object + 1 + i * chain),
				       scene->method == CAPTURE_EVENTS ? SLOT_UNKNOWN : 1);
	}
	graph_builder_finish(&builder);
	return graph;
}

/* Adds a snapshot, a minute after the last. */
static struct examined *add_snapshot(struct findings_input *input, const struct scene *scene, size_t leaves)
{
	size_t step_count = 0;
	while (step_count < MAX_STEPS && scene->steps[step_count].type)
		step_count++;
	struct types *types = make_types(scene, step_count);
	struct dominators *dominators = arena_new(&arena, struct dominators, 1);
	struct paths *paths = arena_new(&arena, struct paths, 1);
	struct holdings *holdings = arena_new(&arena, struct holdings, 1);
	input->graph = make_graph(scene, types, step_count, leaves);
	assert_ok(dominators_compute(input->graph, NULL, &arena, dominators));
	assert_ok(paths_compute(input->graph, &arena, paths));
	assert_ok(holdings_compute(input->graph, types, paths, &arena, holdings));
	input->dominators = dominators;
	input->paths = paths;

	struct examined *now = &input->snapshots[input->snapshot_count++];
	*now = (struct examined){
		.taken_at_ms = 60000 * (int64_t)input->snapshot_count,
		.capture = arena_copy(&arena, &(struct capture){ .method = scene->method }, 1,
				      sizeof(struct capture)),
		.heap = arena_new(&arena, struct heap, 1),
		.types = types,
		.holdings = holdings,
	};
	return now;
}

/* "kind severity: title", a line each. */
static const char *diagnose(const struct findings_input *input)
{
	struct findings findings;
	const char *text = "";
	assert_ok(findings_examine(input, &arena, &findings));
	for (const struct finding *found = findings.findings;
	     found < findings.findings + findings.finding_count; found++)
		text = arena_printf(&arena, "%s%s%s %s: %s", text, *text ? "\n" : "", found->kind,
				    severity_names[found->severity], found->title);
	return text;
}

static void expect(const struct findings_input *input, const char *pattern)
{
	const char *text = diagnose(input);
	if (!text_glob(pattern, text) || (strchr(text, '\n') && !strchr(pattern, '\n')))
		fail_msg("\"%s\" is not \"%s\"", text, pattern);
}

static const struct {
	struct scene scene;
	const char *finding;
} growths[] = {
	{ { "Shop.Cache.orders",
	    { { "System.Collections.Generic.List<Shop.Order>", .field = "_items" },
	      { .type = "Shop.Order[]" },
	      { .type = "Shop.Order" } },
	    .single_steps = 2 },
	  "growing_type warning: Shop.Order grew by 200 objects (6.25 MiB) over 3 snapshots, held by static "
	  "Shop.Cache.orders" },
	{ { "Shop.Program.service",
	    { { "Shop.Service", .field = "seen" }, { .type = "Shop.Order[]" }, { .type = "Shop.Order" } },
	    .single_steps = 2 },
	  "growing_type warning: Shop.Order grew * held by Shop.Service.seen" },
	{ { "Shop.Theme.Changed",
	    { { "System.Action", "_invocationList", "System.MulticastDelegate" },
	      { .type = "System.Object[]" },
	      { "System.EventHandler", .field = "_target" },
	      { .type = "Shop.View" } },
	    .single_steps = 2 },
	  "event_handler_leak warning: The event static Shop.Theme.Changed * of type Shop.View: 300 now*" },
	{ { "System.Threading.TimerQueue.Instances",
	    { { "System.Threading.TimerQueue", .field = "_longTimers" },
	      { "System.Threading.TimerQueueTimer", .field = "_state" },
	      { .type = "Shop.Poller" } },
	    .single_steps = 1 },
	  "timer_leak warning: * keep Shop.Poller alive: 300 timers*" },
	{ { "Shop.Host.stopping",
	    { { "System.Threading.CancellationTokenSource", .field = "_registrations" },
	      { "System.Threading.CancellationTokenSource.CallbackNode", .field = "CallbackState" },
	      { .type = "Shop.Job" } },
	    .single_steps = 1 },
	  "cancellation_leak warning: The token source in static Shop.Host.stopping * 300 now*" },
	{ { "Instances",
	    { { .type = "System.Threading.TimerQueue[]" },
	      { .type = "Shop.Service" },
	      { .type = "Shop.Order[]" },
	      { .type = "Shop.Order" } },
	    3,
	    .method = CAPTURE_EVENTS },
	  "growing_type warning: Shop.Order grew * held by a field of Shop.Service" },
};

static void each_growth_is_named_and_its_steady_twin_is_not(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(growths); i++) {
		struct findings_input growing = { 0 }, steady = { 0 };
		for (size_t round = 1; round <= ROUNDS; round++) {
			add_snapshot(&growing, &growths[i].scene, round * LEAVES_A_ROUND);
			add_snapshot(&steady, &growths[i].scene, LEAVES_A_ROUND);
		}
		expect(&growing, growths[i].finding);
		expect(&steady, "");
	}
}

static void one_snapshot_names_a_large_holder_or_a_pool(void **state)
{
	(void)state;
	struct findings_input held = { 0 }, pooled = { 0 };
	add_snapshot(&held, &growths[0].scene, 300);
	expect(&held, "dominant_holder info: 100% of the live heap * held by static Shop.Cache.orders");
	add_snapshot(
		&pooled,
		&(struct scene){ "System.Buffers.ArrayPool.s_shared",
				 { { "System.Buffers.SharedArrayPool<System.Byte>", .field = "_buckets" },
				   { .type = "System.Byte[]" } },
				 .single_steps = 1 },
		300);
	expect(&pooled, "pool_retention info: ArrayPool keeps 9.38 MiB*");
}

static void figures_alone_give_findings(void **state)
{
	(void)state;
	struct memory memory = { .resident_bytes = 200 * MIB,
				 .malloc = { .arenas = 8, .free_resident_bytes = 31 * MIB } };
	struct findings_input input = { .snapshots = { { .memory = &memory } }, .snapshot_count = 1 };
	expect(&input, "");
	memory.malloc.free_resident_bytes = 100 * MIB;
	expect(&input, "malloc_retention info: malloc holds on to 100 MiB * 8 arenas");

	memory = (struct memory){
		.container = { .limit_bytes = GIB, .usage_bytes = 500 * MIB, .page_cache_bytes = 400 * MIB }
	};
	expect(&input, "page_cache info: 400 MiB of the container's 500 MiB*");
	memory.container.limit_bytes = UNKNOWN;
	expect(&input, "");

	struct limit_use uses[9];
	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		uses[i] = (struct limit_use){ 1000 * (int64_t)i, (72 + i) * MIB, 100 * MIB, false };
	input.limit_uses = uses;
	input.limit_use_count = ARRAY_SIZE(uses);
	expect(&input, "near_limit critical: Use is at 80% * about 20*");
	input.limit_use_count = 1;
	expect(&input, "");
}

static void a_forced_gc_makes_no_backlog(void **state)
{
	(void)state;
	for (enum capture_method method = CAPTURE_COPY; method <= CAPTURE_EVENTS; method++) {
		struct scene scene = growths[0].scene;
		struct findings_input input = { 0 };
		scene.method = method;
		for (int round = 0; round < ROUNDS; round++) {
			struct examined *now = add_snapshot(&input, &scene, 10);
			now->heap = arena_copy(&arena, &(struct heap){ .finalizer_queue_objects = 5000 }, 1,
					       sizeof(struct heap));
			now->types->types[2].ready_to_finalize = 5000;
		}
		expect(&input, method == CAPTURE_EVENTS
				       ? ""
				       : "finalizer_backlog warning: 5,000 objects are still waiting*");
	}
}

/* The example of docs/findings.md. */
static void a_lull_ends_no_warning(void **state)
{
	(void)state;
	static const struct {
		size_t leaves;
		uint64_t cpu_seconds;
		bool warned;
	} history[] = {
		{ 70, 1, false },   { 140, 61, false }, { 210, 121, true },
		{ 210, 122, true }, { 210, 123, true }, { 210, 183, false },
	};
	struct findings_input input = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(history); i++) {
		struct capture capture = { .process.cpu_ns = history[i].cpu_seconds * 1000000000 };
		add_snapshot(&input, &growths[0].scene, history[i].leaves)->capture =
			arena_copy(&arena, &capture, 1, sizeof(capture));
		expect(&input, history[i].warned ? "growing_type warning*" : "");
	}
}

/* Gives the first letter of the first finding's severity, or '-', and makes those findings the last ones. */
static char next_verdict(struct findings_input *input)
{
	struct findings *findings = arena_new(&arena, struct findings, 1);
	assert_ok(findings_examine(input, &arena, findings));
	input->last_findings = findings;
	input->last_taken_at_ms = input->snapshots[input->snapshot_count - 1].taken_at_ms;
	for (size_t i = 0; i < findings->finding_count; i++)
		if (!text_equal(findings->findings[i].kind, "dominant_holder"))
			return *severity_names[findings->findings[i].severity];
	return '-';
}

static void what_may_be_work_in_flight_must_last(void **state)
{
	(void)state;
	static const struct {
		const char *verdicts;
		enum root_kind root;
		size_t leaves[FINDINGS_MAX_SNAPSHOTS]; /* 32 are a MiB */
		uint64_t other_live_mib[FINDINGS_MAX_SNAPSHOTS];
	} histories[] = {
		/* A call that comes and goes, one that stays, and a loop that was running all along. */
		{ "--i-", ROOT_STACK, .leaves = { 0, 40, 80, 0 } },
		{ "--iiiww", ROOT_STACK, .leaves = { 0, 40, 80, 120, 160, 200, 240 } },
		{ "--ww", ROOT_STACK, .leaves = { 40, 80, 120, 160 } },
		/* It has emptied before, and now passes that peak. */
		{ "---i-", ROOT_STATIC, .leaves = { 60, 0, 50, 100, 10 } },
		/* The rest of the heap swings by 8 MiB: a small rise, and a large one. */
		{ "--iiiw", ROOT_STATIC, { 40, 80, 120, 160, 200, 240 }, { 14, 5, 5, 13, 5, 5 } },
		{ "--w", ROOT_STATIC, { 40, 440, 840 }, { 25, 5, 5 } },
	};
	for (size_t i = 0; i < ARRAY_SIZE(histories); i++) {
		struct scene scene = growths[0].scene;
		struct findings_input input = { 0 };
		char verdicts[FINDINGS_MAX_SNAPSHOTS + 1] = "";
		scene.root_kind = histories[i].root;
		for (size_t j = 0; histories[i].verdicts[j]; j++) {
			size_t leaves = histories[i].leaves[j];
			struct heap heap = { .live_bytes = leaves * LEAF_WORDS * 8 +
							   histories[i].other_live_mib[j] * MIB };
			add_snapshot(&input, &scene, leaves)->heap =
				arena_copy(&arena, &heap, 1, sizeof(heap));
			verdicts[j] = next_verdict(&input);
		}
		assert_string_equal(verdicts, histories[i].verdicts);
	}
}

static void only_full_or_long_collections_make_pressure_a_warning(void **state)
{
	(void)state;
	static const struct {
		uint64_t young, young_ms, full, full_ms; /* in ten seconds */
		const char *finding;
	} loads[] = {
		{ 200, 900, 0, 0, "" },
		{ 250, 4500, 1, 50, "gc_pressure info: * 46% of the time: 1 of 251 *" },
		{ 30, 3000, 0, 0, "gc_pressure warning: * 30% of the time: 0 of 30 *" },
		{ 250, 1000, 40, 3000, "gc_pressure warning: * 40% of the time: 40 of 290 *" },
		{ 5, 10, 20, 190, "gc_pressure warning: * 2% of the time: 20 of 25 *" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++) {
		struct gc_group groups[] = {
			{ .generation = 0, .count = loads[i].young, .pause_ns = loads[i].young_ms * 1000000 },
			{ .generation = 2, .count = loads[i].full, .pause_ns = loads[i].full_ms * 1000000 },
		};
		struct gc_activity activity = { 10000000000, .groups = groups,
						.group_count = ARRAY_SIZE(groups) };
		expect(&(struct findings_input){ .snapshot_count = 1, .gc_activity = &activity },
		       loads[i].finding);
	}
}

static void mapped_files_and_swap_are_followed(void **state)
{
	(void)state;
	static const struct {
		int64_t in_files, mapped, anonymous, swap, garbage; /* MiB gained by each snapshot */
		const char *finding;
	} steps[] = {
		{ 50, 50, .finding = "memory_growth warning: \"Mapped files\" grew by 100 MiB over 3 *" },
		{ 50, 0, .finding = "memory_growth info: \"Mapped files\" grew by 100 MiB over 3 *" },
		{ 15, 15, .finding = "" },
		{ .swap = 60,
		  .finding = "memory_growth warning: Memory that is being swapped out grew by 120 MiB*" },
		{ .anonymous = -60, .swap = 60, .finding = "" },
		{ .swap = 60, .garbage = 60, .finding = "" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct findings_input input = { .snapshot_count = ROUNDS };
		struct memory memories[ROUNDS];
		struct heap heaps[ROUNDS];
		for (int64_t round = 0; round < ROUNDS; round++) {
			memories[round] = (struct memory){
				.anonymous_bytes = (uint64_t)(150 + round * steps[i].anonymous) * MIB,
				.swap_bytes = (uint64_t)(round * steps[i].swap) * MIB,
				.uses[USE_MAPPED_FILE] = { .resident_bytes =
								   (uint64_t)(round * steps[i].in_files) *
								   MIB,
							   .committed_bytes =
								   (uint64_t)(200 + round * steps[i].mapped) *
								   MIB },
				.container.limit_bytes = UNKNOWN,
			};
			heaps[round] = (struct heap){ .generations[GENERATION_2].garbage_bytes =
							      (uint64_t)(round * steps[i].garbage) * MIB };
			input.snapshots[round] = (struct examined){ 60000 * round, .memory = &memories[round],
								    .heap = &heaps[round] };
		}
		expect(&input, steps[i].finding);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_growth_is_named_and_its_steady_twin_is_not),
		cmocka_unit_test(one_snapshot_names_a_large_holder_or_a_pool),
		cmocka_unit_test(figures_alone_give_findings),
		cmocka_unit_test(a_forced_gc_makes_no_backlog),
		cmocka_unit_test(a_lull_ends_no_warning),
		cmocka_unit_test(only_full_or_long_collections_make_pressure_a_warning),
		cmocka_unit_test(mapped_files_and_swap_are_followed),
		cmocka_unit_test(what_may_be_work_in_flight_must_last),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	arena_deinit(&arena);
	return failures;
}
