/* Idle buffers that a pool keeps for the next peak. Not a leak. */
#include "analysis/findings/rule.h"

#define LEAST_BYTES (8 * MIB)

static const struct pool {
	const char *name, *type_pattern, *remedy;
} pools[] = {
	{ "ArrayPool", "System.Buffers.*ArrayPool*",
	  "This is no leak: the pool reuses them, and the shared one trims itself after gen 2 GCs. To hold "
	  "less, rent "
	  "smaller buffers, or stream large data through one of a fixed size." },
	{ "Kestrel's memory pool", "*.PinnedBlockMemoryPool",
	  "This is no leak: the pool reuses them, and from .NET 10 on it also gives idle ones back. Its size "
	  "follows the "
	  "peak of traffic in flight, which MaxConcurrentConnections and the request and response buffer "
	  "limits bound." },
};

static void examine_pool(struct examination *exam, const struct pool *pool)
{
	const struct paths *paths = exam->input->paths;
	const struct path_group *largest = NULL;
	uint64_t bytes = 0;
	for (const struct path_group *group = paths->groups; group < paths->groups + paths->group_count;
	     group++) {
		if (group->reached_bytes < LEAST_BYTES / 32 ||
		    step_of_type(exam, group, pool->type_pattern) != group)
			continue;
		bytes += group->reached_bytes;
		if (!largest || group->reached_bytes > largest->reached_bytes)
			largest = group;
		mark_explained(exam, group);
	}
	uint64_t live = exam->input->dominators->live_bytes;
	if (!largest || bytes < LEAST_BYTES || bytes < live / 10)
		return;
	const char *link = link_to_object(exam, largest->example);
	struct draft *draft =
		report(exam, "pool_retention", SEVERITY_INFO, bytes,
		       phrase(exam, "%s keeps %s of idle buffers", pool->name, units_size(bytes).text),
		       pool->remedy);
	show_text(draft, "Pool", group_type_name(exam, largest), link);
	show_bytes(draft, "Idle buffers", bytes, link);
	show_share(draft, "Share of the live heap", bytes, live, "dominators");
}

void pool_retention(struct examination *exam)
{
	for (size_t i = 0; i < ARRAY_SIZE(pools); i++)
		examine_pool(exam, &pools[i]);
}
