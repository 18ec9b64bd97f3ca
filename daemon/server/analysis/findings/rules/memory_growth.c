/* A part of the account that keeps growing, where no other rule has found why. */
#include "analysis/account.h"
#include "analysis/findings/rule.h"
#include "base/text.h"
#include "base/units.h"
#include "base/unknown.h"

#define LEAST_GAIN (64 * MIB)

/* Garbage, free space and file cache grow in sound programs, and malloc has a rule of its own. */
static const struct {
	enum account_part part;
	const char *next_step;
} parts[] = {
	{ PART_LIVE_OBJECTS, "No single holder accounts for it. Compare the class list with an earlier "
			     "snapshot, and start a leak hunt to see who allocates what stays." },
	{ PART_GC_BOOKKEEPING,
	  "GC handles are kept here. Look for a GCHandle or a DependentHandle that is never freed." },
	{ PART_LOADER_AND_JIT, "Code is compiled again and again. Cache each compiled Regex, expression and "
			       "DynamicMethod, and compare the assemblies with an earlier snapshot." },
	{ PART_STACKS,
	  "Threads are being added, or recurse ever deeper. Compare the regions with an earlier snapshot." },
	{ PART_KERNEL, "The kernel keeps this for the container: socket buffers, page tables and directory "
		       "entries. Look at the sockets and files that it opens." },
	{ PART_PAGE_CACHE_UNRECLAIMABLE, "Files in a tmpfs, such as /dev/shm or an emptyDir in memory, count "
					 "against the limit. Look for what is written there." },
	{ PART_OTHER_PROCESSES, "Another process in this container grows. Look for children that never end, "
				"and watch that process." },
	{ PART_MALLOC, "Start the unmanaged recording and take three snapshots: it names the module." },
	{ PART_IMAGES,
	  "Libraries or assemblies keep being loaded. Compare the modules with an earlier snapshot." },
	{ PART_UNEXPLAINED,
	  "Compare the regions with an earlier snapshot, and start the unmanaged recording." },
	{ PART_SHARED_MEMORY, "Compare the regions with an earlier snapshot, to see what is mapped." },
	{ PART_OTHER_MAPPINGS, "Native code maps this memory directly. Start the unmanaged recording and "
			       "take three snapshots: it names the module." },
};

static uint64_t bytes_of(const struct examined *snapshot, enum account_part part)
{
	struct account account;
	if (!snapshot->memory)
		return UNKNOWN;
	/* With no limit, the cgroup is most likely a login's or the whole host's. */
	bool of_container = part <= PART_OTHER_PROCESSES && is_known(snapshot->memory->container.limit_bytes);
	account_compute(snapshot->memory, snapshot->heap, !of_container, &account);
	return account.parts[part].state == ACCOUNT_KNOWN ? (uint64_t)MAX(account.parts[part].bytes, 0)
							  : UNKNOWN;
}

/* A cause with no size of its own, such as threads, may explain any amount. */
static uint64_t explained_bytes(const struct examination *exam)
{
	uint64_t bytes = 0;
	for (const struct draft *draft = exam->drafts; draft < exam->drafts + exam->draft_count; draft++) {
		if (!draft->names_cause || draft->finding.severity == SEVERITY_INFO)
			continue;
		if (!draft->bytes || text_ends_with(draft->finding.kind, "assembly_leak"))
			return UINT64_MAX;
		bytes += draft->bytes;
	}
	return bytes;
}

void memory_growth(struct examination *exam)
{
	const struct findings_input *input = exam->input;
	uint64_t explained = explained_bytes(exam);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		uint64_t figures[FINDINGS_MAX_SNAPSHOTS] = { 0 };
		struct trend trend;
		for (size_t j = 0; j < input->snapshot_count; j++)
			figures[j] = bytes_of(&input->snapshots[j], parts[i].part);
		if (!trend_find(input, figures, MAX(LEAST_GAIN, figures[input->snapshot_count - 1] / 4),
				&trend) ||
		    trend.stepwise || explained >= trend.gain / 4)
			continue;
		const struct account_term *term = &account_terms[parts[i].part];
		struct draft *draft =
			report(exam, "memory_growth", SEVERITY_WARNING, trend.gain,
			       phrase(exam, "\"%s\" grew by %s over %zu snapshots, and no rule explains it",
				      term->label, units_size(trend.gain).text, trend.snapshots),
			       parts[i].next_step);
		draft->finding.id = phrase(exam, "memory_growth-%s", term->name);
		show_trend(draft, &trend, "account");
	}
}
