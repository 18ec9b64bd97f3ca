/* The class list, the verdicts and the pie, on heaps made by hand. */
#include "support/test.h"

#include <string.h>

#include "analysis/breakdown.h"
#include "analysis/classes.h"
#include "analysis/verdicts.h"

#define TYPE(assembly, type_name, objects, size)                                                             \
	{                                                                                                    \
		.name = (type_name), .module = (assembly), .live = { objects, size }                         \
	}

static struct type now[] = {
	TYPE("A", "Order", 0, 0),  TYPE("B", "Order", 1, 10), TYPE("A", "Base", 0, 0),
	TYPE("A", "Order", 2, 40), TYPE(NULL, "New", 5, 50),  TYPE("A", "Order", 3, 60),
};
static struct type before[] = { TYPE("A", "Gone", 1, 8), TYPE("A", "Order", 1, 20) };

static void sums_equal_types_and_pairs_them_by_assembly_and_name(void **state)
{
	static const struct class_pair expected[] = {
		{ 0, 1 }, { 1, NO_CLASS }, { 2, NO_CLASS }, { NO_CLASS, 0 }
	};
	static const uint32_t class_of_type[] = { 0, 1, NO_CLASS, 0, 2, 0 };
	_cleanup_arena_ struct arena arena = { 0 };
	struct classes current, baseline;
	struct class_pair *pairs;
	struct class largest[2];
	size_t count;

	(void)state;
	assert_ok(classes_list(&(struct types){ now, ARRAY_SIZE(now) }, ALL_GENERATIONS, &arena, &current));
	assert_ok(classes_list(&(struct types){ before, ARRAY_SIZE(before) }, ALL_GENERATIONS, &arena,
			       &baseline));
	assert_int_equal(current.count, 3);
	assert_memory_equal(current.of_type, class_of_type, sizeof(class_of_type));
	assert_int_equal(current.items[0].count, 5);

	assert_ok(classes_compare(&current, &baseline, &arena, &pairs, &count));
	assert_int_equal(count, ARRAY_SIZE(expected));
	assert_memory_equal(pairs, expected, sizeof(expected));

	assert_int_equal(classes_largest(&current, 2, largest), 2);
	assert_int_equal(largest[0].bytes, 100);
	assert_string_equal(largest[1].name, "New");
}

static enum loh_verdict verdict(uint64_t size, uint64_t free_bytes, uint64_t largest)
{
	const struct heap heap = {
		.generations[GENERATION_LOH].size_bytes = size,
		.loh = { .fragment_bytes = free_bytes, .largest_fragment_bytes = largest },
	};
	struct loh_assessment assessment;

	loh_assess(&heap, &assessment);
	assert_int_equal(assessment.remedy != NULL, assessment.verdict > LOH_VERDICT_NONE);
	return assessment.verdict;
}

static void judges_the_loh_at_the_stated_thresholds(void **state)
{
	(void)state;
	assert_int_equal(verdict(40 * MIB, 16 * MIB, MIB), LOH_VERDICT_SEVERE);
	assert_int_equal(verdict(40 * MIB + 1, 16 * MIB, MIB), LOH_VERDICT_POSSIBLE);
	assert_int_equal(verdict(20 * MIB, 16 * MIB - 1, MIB), LOH_VERDICT_POSSIBLE);
	assert_int_equal(verdict(40 * MIB, 20 * MIB, 2 * MIB), LOH_VERDICT_POSSIBLE);
	assert_int_equal(verdict(20 * MIB, 4 * MIB, MIB), LOH_VERDICT_POSSIBLE);
	assert_int_equal(verdict(20 * MIB + 1, 4 * MIB, MIB), LOH_VERDICT_NONE);
	assert_int_equal(verdict(5 * MIB, 4 * MIB - 1, KIB), LOH_VERDICT_NONE);
	assert_int_equal(verdict(GIB, 512 * MIB, 256 * MIB), LOH_VERDICT_NONE);
	assert_int_equal(verdict(0, 0, 0), LOH_VERDICT_NONE);
	assert_int_equal(verdict(GIB, UNKNOWN, UNKNOWN), LOH_VERDICT_UNKNOWN);
}

static void warns_of_many_or_growing_assemblies(void **state)
{
	const struct heap few = { .assembly_count = 200, .dynamic_assembly_count = 5 };
	const struct heap more = { .assembly_count = 210, .dynamic_assembly_count = 15 };
	const struct heap unknown = { .assembly_count = UNKNOWN, .dynamic_assembly_count = UNKNOWN };
	char warning[VERDICT_TEXT_SIZE];

	(void)state;
	assemblies_warning(&more, &few, warning);
	assert_non_null(strstr(warning, "10 more dynamic assemblies"));
	assemblies_warning(&(struct heap){ .assembly_count = 1000 }, NULL, warning);
	assert_non_null(strstr(warning, "1,000 assemblies"));
	assemblies_warning(&few, &more, warning);
	assert_string_equal(warning, "");
	assemblies_warning(&unknown, &few, warning);
	assert_string_equal(warning, "");
}

static void the_pie_has_no_negative_slice_and_says_what_it_sums_to(void **state)
{
	const struct heap heap = { .generations[GENERATION_2].live_bytes = 500, .garbage_bytes = 100 };
	struct breakdown pie;

	(void)state;
	breakdown_compute(&heap, &(struct memory){ .resident_bytes = 1000, .gc_resident_bytes = 700 }, &pie);
	assert_int_equal(pie.slices[SLICE_UNUSED], 100);
	assert_int_equal(pie.slices[SLICE_UNMANAGED], 300);
	assert_int_equal(pie.total_bytes, 1000);

	breakdown_compute(&heap, &(struct memory){ .resident_bytes = 400, .gc_resident_bytes = 150 }, &pie);
	assert_int_equal(pie.slices[SLICE_UNUSED], 0);
	assert_int_equal(pie.slices[SLICE_UNMANAGED], 250);
	assert_int_equal(pie.total_bytes, 850);
	assert_non_null(strstr(pie.basis, "more than the RSS"));

	breakdown_compute(&heap, NULL, &pie);
	assert_int_equal(pie.slices[SLICE_UNMANAGED], UNKNOWN);
	assert_int_equal(pie.total_bytes, 600);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sums_equal_types_and_pairs_them_by_assembly_and_name),
		cmocka_unit_test(judges_the_loh_at_the_stated_thresholds),
		cmocka_unit_test(warns_of_many_or_growing_assemblies),
		cmocka_unit_test(the_pie_has_no_negative_slice_and_says_what_it_sums_to),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
