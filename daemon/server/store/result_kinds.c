/* The sections that are results, each with the version of the code that makes it. */
#include "model/findings.h"
#include "model/retention.h"
#include "store/results.h"

/*
 * Raise a version whenever the code would give another result for the same snapshot, and with it those of the
 * results that are made from it. Release 0.1.0 stored no versions, and its results count as version 1.
 */
static const struct result_kind {
	const struct section_type *type;
	uint32_t version;
} kinds[] = {
	{ &retention_section, 1 },
	{ &holdings_section, 3 },
	{ &findings_section, 4 },
};

uint32_t result_version(const struct section_type *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].type == type)
			return kinds[i].version;
	return 0;
}

uint64_t results_stamp(void)
{
	uint32_t stamp = 0;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		stamp = stamp * 1009 + kinds[i].version;
	return (uint64_t)stamp + 1;
}
