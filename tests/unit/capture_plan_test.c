/* Choosing a method by safety, memory and pause. */
#include <stdio.h>
#include <string.h>

#include "base/unknown.h"
#include "base/util.h"
#include "support/test.h"
#include "tracer/deadline.h"
#include "warden/capture/plan.h"

static struct arena arena;

static struct plan_facts unfiltered(uint64_t heap_bytes)
{
	return (struct plan_facts){
		.budget_ns = 500 * NS_PER_MS,
		.needs = { heap_bytes, heap_bytes, heap_bytes / 20, 5 * NS_PER_MS, NULL, NULL, NULL },
		.may_force_gc = true,
		.target_quota = { UNKNOWN, UNKNOWN },
		.own_quota = { UNKNOWN, UNKNOWN },
		.processors = 2,
		.page_table_bytes = heap_bytes / 512,
		.room = { UNKNOWN, UNKNOWN, 64 * GIB, UNKNOWN },
		.threads = 20,
		.private_bytes = heap_bytes + 50 * MIB,
		.writable_bytes = heap_bytes + 200 * MIB,
	};
}

#define FILTERED "its seccomp filter does not allow userfaultfd"

/* As in the usual container. */
static struct plan_facts roomy(uint64_t heap_bytes)
{
	struct plan_facts facts = unfiltered(heap_bytes);
	facts.needs.precopy_refusal = FILTERED;
	return facts;
}

static struct capture_plan expect(const struct plan_facts *facts, enum capture_method method,
				  const char *reason)
{
	struct capture_plan plan;
	assert_ok(plan_choose(facts, &arena, &plan));
	assert_string_equal(capture_method_name(plan.method), capture_method_name(method));
	if (!reason)
		assert_null(plan.reason);
	else if (!plan.reason || !strstr(plan.reason, reason))
		fail_msg("\"%s\" lacks \"%s\"", plan.reason, reason);
	return plan;
}

static void precopy_comes_first_and_then_fork(void **state)
{
	(void)state;
	struct plan_facts facts = unfiltered(GIB);
	assert_true(expect(&facts, CAPTURE_PRECOPY, NULL).may_give_way);
	facts.room.own = 2 * GIB;
	expect(&facts, CAPTURE_FORK, "`precopy` may need");
	facts.room.target = 20 * MIB;
	assert_false(expect(&facts, CAPTURE_PRECOPY, NULL).may_give_way);
	facts = roomy(GIB);
	assert_int_equal(expect(&facts, CAPTURE_FORK, FILTERED).buffer_bytes, 0);
}

static void a_copy_leaves_a_floor_under_a_shared_limit(void **state)
{
	(void)state;
	struct plan_facts facts = unfiltered(GIB);
	facts.wanted = CAPTURE_PRECOPY;
	facts.room.shared = 2 * GIB;
	struct capture_plan plan = expect(&facts, CAPTURE_PRECOPY, NULL);
	assert_true(plan.guard.floor_bytes >= GUARD_SHORTEST_LEASE_MS * plan.guard.bytes_per_ms);
	facts.keeps_values = true;
	assert_true(expect(&facts, CAPTURE_PRECOPY, NULL).walker_bytes + GIB + plan.guard.floor_bytes <
		    facts.room.shared);
	facts.room.shared = GIB + 200 * MIB;
	expect(&facts, CAPTURE_NONE, "the host, or a cgroup above both");
}

static void a_heap_too_large_to_fork_in_the_budget_is_precopied(void **state)
{
	(void)state;
	struct plan_facts facts = unfiltered(40 * GIB);
	expect(&facts, CAPTURE_PRECOPY, NULL);
	facts.wanted = CAPTURE_FORK;
	expect(&facts, CAPTURE_NONE, "`fork` would pause it");
}

static void copy_stands_in_when_fork_is_unsafe(void **state)
{
	(void)state;
	struct plan_facts facts = roomy(GIB);
	facts.needs.fork_refusal = "it uses shadow stacks";
	expect(&facts, CAPTURE_COPY, "shadow stacks");
	facts = roomy(GIB);
	facts.room.target = 20 * MIB;
	expect(&facts, CAPTURE_COPY, "the process's cgroup has 20.0 MiB to spare");
	facts = roomy(GIB);
	facts.refusals[CAPTURE_FORK] = "its cgroup is near its limit on the number of tasks";
	expect(&facts, CAPTURE_COPY, "near its limit");
	facts.wanted = CAPTURE_FORK;
	expect(&facts, CAPTURE_NONE, "near its limit");
}

static void a_copy_leaves_a_heap_room_to_grow_if_there_is_any(void **state)
{
	(void)state;
	struct plan_facts facts = roomy(GIB);
	facts.wanted = CAPTURE_COPY;
	assert_true(expect(&facts, CAPTURE_COPY, NULL).buffer_bytes > 2 * GIB);
	facts.room.own = GIB + 148 * MIB;
	assert_in_range(expect(&facts, CAPTURE_COPY, NULL).buffer_bytes, GIB + 64 * MIB, GIB + 100 * MIB);
}

static void events_are_the_last_resort(void **state)
{
	(void)state;
	struct plan_facts facts = roomy(20 * MIB);
	facts.needs.stop_refusal = "it has no DAC";
	uint64_t wanted_bytes = expect(&facts, CAPTURE_EVENTS, "it has no DAC").buffer_bytes;
	facts.room.target = wanted_bytes - MIB;
	assert_int_equal(expect(&facts, CAPTURE_EVENTS, "it has no DAC").buffer_bytes, facts.room.target);
	facts.may_force_gc = false;
	expect(&facts, CAPTURE_NONE, "it forces a GC");
	facts.wanted = CAPTURE_EVENTS;
	expect(&facts, CAPTURE_EVENTS, NULL);
	facts.room.target = MIB / 2;
	expect(&facts, CAPTURE_NONE, "`events` may need");
	facts = roomy(2 * GIB);
	facts.needs.stop_refusal = "it has no DAC";
	expect(&facts, CAPTURE_NONE, "`events` would pause it");
	facts.wanted = CAPTURE_COPY;
	expect(&facts, CAPTURE_NONE, "`copy` cannot be used on this process: it has no DAC");
}

static void a_shared_limit_counts_our_memory_too(void **state)
{
	(void)state;
	struct plan_facts facts = roomy(GIB);
	facts.room.target = facts.room.own = facts.room.shared = 80 * MIB;
	assert_false(is_known(expect(&facts, CAPTURE_NONE, "`copy` may need").estimated_pause_ns));
}

static void a_refusal_says_how_to_retry(void **state)
{
	(void)state;
	struct plan_facts facts = roomy(4 * GIB);
	facts.room.target = 40 * MIB;
	const char *key = "\"max_pause_ms\": ";
	struct capture_plan plan = expect(&facts, CAPTURE_NONE, key);
	assert_true(plan.estimated_pause_ns > facts.budget_ns);
	facts.budget_ns = strtoull(strstr(plan.reason, key) + strlen(key), NULL, 10) * NS_PER_MS;
	expect(&facts, CAPTURE_COPY, "`fork` may need");
}

static void a_full_container_is_forked_under_a_guard(void **state)
{
	(void)state;
	struct plan_facts facts = roomy(3600 * MIB);
	facts.room.target = 280 * MIB;
	facts.room.own = 900 * MIB;
	struct capture_plan plan = expect(&facts, CAPTURE_FORK, FILTERED);
	assert_in_range(plan.guard.floor_bytes, 50 * MIB, 140 * MIB);
	assert_true(plan.young_copy_bytes >= facts.needs.young_bytes);
	facts.own_quota = (struct cpu_quota){ 100000, 100000 };
	assert_true(expect(&facts, CAPTURE_FORK, FILTERED).guard.floor_bytes >=
		    plan.guard.floor_bytes + 50 * plan.guard.bytes_per_ms);
	facts.processors = 64;
	expect(&facts, CAPTURE_NONE, "`fork` may need");
}

static void a_quota_lengthens_the_estimate(void **state)
{
	(void)state;
	struct plan_facts facts = roomy(GIB);
	uint64_t free_ns = expect(&facts, CAPTURE_FORK, FILTERED).estimated_pause_ns;
	facts.target_quota = (struct cpu_quota){ 200000, 100000 };
	assert_int_equal(expect(&facts, CAPTURE_FORK, FILTERED).estimated_pause_ns, free_ns);
	facts.target_quota.quota_us = 20000;
	assert_int_equal(expect(&facts, CAPTURE_FORK, FILTERED).estimated_pause_ns,
			 free_ns + 160 * NS_PER_MS);
	facts.target_quota.quota_us = 2000;
	expect(&facts, CAPTURE_COPY, "`fork` would pause it");
	facts.own_quota = (struct cpu_quota){ 5000, 100000 };
	expect(&facts, CAPTURE_NONE, "`copy` would pause it");
}

static void no_plan_exceeds_a_limit(void **state)
{
	(void)state;
	uint64_t random = 1, chosen[CAPTURE_METHOD_COUNT] = { 0 };
	for (int i = 0; i < 5000; i++) {
		struct plan_facts facts = (i % 3 ? roomy : unfiltered)(test_random_below(&random, 4 * GIB));
		uint64_t *places[] = { &facts.room.target, &facts.room.own, &facts.room.shared,
				       &facts.room.commit };
		for (size_t j = 0; j < ARRAY_SIZE(places); j++)
			*places[j] = test_random_below(&random, 8 * GIB);
		if (i % 2)
			facts.room.target /= 64;
		facts.budget_ns = test_random_below(&random, 800 * NS_PER_MS);
		struct capture_plan plan;
		assert_ok(plan_choose(&facts, &arena, &plan));
		chosen[plan.method]++;
		if (plan.method == CAPTURE_NONE) {
			assert_non_null(plan.reason);
			continue;
		}
		bool forks = plan.method == CAPTURE_FORK;
		uint64_t theirs = forks ? plan.guard.floor_bytes : 0;
		uint64_t ours =
			plan.walker_bytes +
			(forks ? 0 : facts.needs.heap_bytes / (plan.method == CAPTURE_PRECOPY ? 2 : 1));
		assert_true(plan.estimated_pause_ns <= facts.budget_ns);
		assert_true(theirs <= facts.room.target && ours <= facts.room.own &&
			    plan.young_copy_bytes <= facts.room.own / 4);
		assert_true(theirs + ours <= facts.room.shared && ours <= facts.room.commit);
		/* An image that could outgrow the room needs a floor that covers the guard's reaction. */
		if (forks && facts.private_bytes > facts.room.target)
			assert_true(theirs >= GUARD_SHORTEST_LEASE_MS * plan.guard.bytes_per_ms);
	}
	assert_true(chosen[CAPTURE_PRECOPY] > 100 && chosen[CAPTURE_FORK] > 100 &&
		    chosen[CAPTURE_COPY] > 100 && chosen[CAPTURE_NONE] > 100);
}

static void expect_common(const char *first, const char *second, const char *expected)
{
	struct cgroup a = { .version = 2, .root_length = strlen("/cg") }, b = a, common;
	snprintf(a.path, sizeof(a.path), "%s", first);
	snprintf(b.path, sizeof(b.path), "%s", second);
	room_common_cgroup(&a, &b, &common);
	assert_string_equal(common.path, expected);
	assert_int_equal(common.version, *expected ? 2 : 0);
}

static void common_cgroups_are_found_by_whole_names(void **state)
{
	(void)state;
	expect_common("/cg/pods/pod1/app", "/cg/pods/pod1/sidecar", "/cg/pods/pod1");
	expect_common("/cg/pods/pod1", "/cg/pods/pod12", "/cg/pods");
	expect_common("/cg/pods", "/cg/pods/pod1", "/cg/pods");
	expect_common("/cg/a", "/cg/a", "/cg/a");
	expect_common("/cg/a", "/cg/b", "/cg");
	expect_common("/cg/a", "/other/a", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(precopy_comes_first_and_then_fork),
		cmocka_unit_test(a_copy_leaves_a_floor_under_a_shared_limit),
		cmocka_unit_test(a_heap_too_large_to_fork_in_the_budget_is_precopied),
		cmocka_unit_test(copy_stands_in_when_fork_is_unsafe),
		cmocka_unit_test(a_copy_leaves_a_heap_room_to_grow_if_there_is_any),
		cmocka_unit_test(events_are_the_last_resort),
		cmocka_unit_test(a_shared_limit_counts_our_memory_too),
		cmocka_unit_test(a_refusal_says_how_to_retry),
		cmocka_unit_test(a_full_container_is_forked_under_a_guard),
		cmocka_unit_test(a_quota_lengthens_the_estimate),
		cmocka_unit_test(no_plan_exceeds_a_limit),
		cmocka_unit_test(common_cgroups_are_found_by_whole_names),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	arena_deinit(&arena);
	return failures;
}
