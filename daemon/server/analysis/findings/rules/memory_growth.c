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
	{ PART_MAPPED_FILES, "A file is mapped further and further. Compare the regions with an earlier "
			     "snapshot to see which, and map only the part that is in use." },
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

/* Whether a figure, one for each snapshot, keeps growing by much, and by more than the other findings
 * explain. */
static bool grows_unexplained(const struct examination *exam, const uint64_t *figures, struct trend *ret)
{
	const struct findings_input *input = exam->input;
	return trend_find(input, figures, MAX(LEAST_GAIN, figures[input->snapshot_count - 1] / 4), ret) &&
	       !ret->stepwise && explained_bytes(exam) < ret->gain / 4;
}

static struct draft *report_part(struct examination *exam, enum account_part part, const struct trend *trend,
				 const char *subject, const char *next_step)
{
	struct draft *draft = report(exam, "memory_growth", SEVERITY_WARNING, trend->gain,
				     phrase(exam, "%s grew by %s over %zu snapshots, and no rule explains it",
					    subject, units_size(trend->gain).text, trend->snapshots),
				     next_step);
	draft->finding.id = phrase(exam, "memory_growth-%s", account_terms[part].name);
	show_trend(draft, trend, "account");
	return draft;
}

/* Mappings that keep their size can only fill, as an index does that is read bit by bit. */
static void allow_for_paging_in(struct examination *exam, const struct trend *trend, struct draft *draft)
{
	uint64_t now = exam->now->memory->uses[USE_MAPPED_FILE].committed_bytes,
		 then = exam->input->snapshots[trend->first].memory->uses[USE_MAPPED_FILE].committed_bytes;
	show_bytes(draft, "Mapped", now, "regions");
	if (subtract_or_zero(now, then) >= trend->gain / 2)
		return;
	draft->finding.severity = SEVERITY_INFO;
	draft->finding.remedy =
		phrase(exam,
		       "Files that were mapped already are being read or written. This ends at their size, "
		       "%s, and the kernel "
		       "takes their pages back when memory is short. The regions show which they are.",
		       units_size(now).text);
}

/* Anonymous memory, resident or not, less what the GC holds that is not live. */
static uint64_t bytes_with_swap(const struct examined *snapshot)
{
	if (!snapshot->memory)
		return UNKNOWN;
	uint64_t bytes = known_sum(snapshot->memory->anonymous_bytes, snapshot->memory->swap_bytes);
	for (size_t i = 0; is_known(bytes) && snapshot->heap && i < GENERATION_COUNT; i++)
		bytes = subtract_or_zero(bytes,
					 known_or(snapshot->heap->generations[i].garbage_bytes, 0) +
						 known_or(snapshot->heap->generations[i].free_bytes, 0));
	return bytes;
}

/* The parts count resident pages, so they stand still if the kernel swaps a leak out as fast as it grows. */
static void examine_swap(struct examination *exam)
{
	const struct findings_input *input = exam->input;
	uint64_t figures[FINDINGS_MAX_SNAPSHOTS] = { 0 };
	struct trend trend;
	for (size_t i = 0; i < input->snapshot_count; i++)
		figures[i] = bytes_with_swap(&input->snapshots[i]);
	if (!grows_unexplained(exam, figures, &trend))
		return;
	uint64_t swapped = exam->now->memory->swap_bytes;
	if (subtract_or_zero(swapped, input->snapshots[trend.first].memory->swap_bytes) < trend.gain / 4)
		return;
	show_bytes(report_part(exam, PART_SWAP, &trend, "Memory that is being swapped out",
			       "Resident memory hides this growth. Compare the committed sizes of the "
			       "regions with an "
			       "earlier snapshot, and start the unmanaged recording."),
		   "In swap", swapped, "account");
}

void memory_growth(struct examination *exam)
{
	const struct findings_input *input = exam->input;
	bool has_warned = false;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		enum account_part part = parts[i].part;
		uint64_t figures[FINDINGS_MAX_SNAPSHOTS] = { 0 };
		struct trend trend;
		for (size_t j = 0; j < input->snapshot_count; j++)
			figures[j] = bytes_of(&input->snapshots[j], part);
		if (!grows_unexplained(exam, figures, &trend))
			continue;
		struct draft *draft =
			report_part(exam, part, &trend, phrase(exam, "\"%s\"", account_terms[part].label),
				    parts[i].next_step);
		draft->may_pass = part == PART_LIVE_OBJECTS && trend_is_within_noise(input, &trend);
		if (part == PART_MAPPED_FILES)
			allow_for_paging_in(exam, &trend, draft);
		has_warned |= draft->finding.severity == SEVERITY_WARNING;
	}
	if (!has_warned)
		examine_swap(exam);
}
