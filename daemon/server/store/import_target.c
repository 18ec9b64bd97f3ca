/*
 * Each format has its own mark for telling a process from another with its pid, and keeps it as the start
 * ticks. Marks compare only within a format, so between formats the pid and the name decide, unless
 * something in the files contradicts them.
 */
#include "store/import_target.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "model/capture.h"
#include "model/regions.h"

/* A core's mark is the number of the page at which the runtime was loaded. */
#define CORE_MARK_SHIFT 12

enum format { FORMAT_SNAPSHOT, FORMAT_CORE, FORMAT_GCDUMP };

/* Among the files of a target, DIFFERENT outweighs MAY_BE_SAME. */
enum likeness { UNRELATED, MAY_BE_SAME, SAME, DIFFERENT };

struct file_facts {
	const struct capture *capture;
	const struct modules *modules; /* NULL in a dump */
};

static struct error *read_facts(struct snapshot *snapshot, struct file_facts *ret)
{
	TRY(snapshot_section(snapshot, &capture_section, &ret->capture));
	return snapshot_optional_section(snapshot, &modules_section, &ret->modules);
}

static enum format format_of(const struct capture *capture)
{
	return capture->method == CAPTURE_CORE	   ? FORMAT_CORE
	       : capture->method == CAPTURE_GCDUMP ? FORMAT_GCDUMP
						   : FORMAT_SNAPSHOT;
}

static bool has_module_at(const struct modules *modules, uint64_t page)
{
	for (size_t i = 0; i < modules->count; i++)
		if (modules->items[i].start >> CORE_MARK_SHIFT == page)
			return true;
	return false;
}

/* Whether what `one` says of its process rules out that `other` is of it too. */
static bool rules_out(const struct file_facts *one, const struct capture *other)
{
	const struct process_description *process = &one->capture->process;
	const char *version = process->runtime_version, *other_version = other->process.runtime_version;
	if (version && other_version && *version && *other_version && !text_equal(version, other_version))
		return true;
	if (format_of(one->capture) != FORMAT_SNAPSHOT)
		return false;
	if (process->started_at_ms > other->taken_at_ms)
		return true;
	return format_of(other) == FORMAT_CORE && one->modules && one->modules->count &&
	       !has_module_at(one->modules, other->process.id.start_ticks);
}

static enum likeness compare_files(const struct file_facts *a, const struct file_facts *b)
{
	const struct process_description *one = &a->capture->process, *other = &b->capture->process;
	if (format_of(a->capture) != format_of(b->capture))
		return rules_out(a, b->capture) || rules_out(b, a->capture) ? DIFFERENT : MAY_BE_SAME;
	return one->id.start_ticks == other->id.start_ticks && one->program_id == other->program_id &&
			       text_equal(one->boot_id ?: "", other->boot_id ?: "")
		       ? SAME
		       : DIFFERENT;
}

/* The oldest readable file of each format speaks for the target's others. */
static struct error *compare_target(struct store *store, const char *target, const struct file_facts *draft,
				    enum likeness *ret)
{
	_cleanup_free_ struct snapshot_entry *entries = NULL;
	bool seen[FORMAT_GCDUMP + 1] = { false };
	size_t count;
	TRY(store_snapshots(store, target, &entries, &count));
	*ret = UNRELATED;
	for (const struct snapshot_entry *entry = entries; entry < entries + count; entry++) {
		enum format format =
			text_equal(entry->method, capture_method_name(CAPTURE_CORE))	 ? FORMAT_CORE
			: text_equal(entry->method, capture_method_name(CAPTURE_GCDUMP)) ? FORMAT_GCDUMP
											 : FORMAT_SNAPSHOT;
		if (seen[format])
			continue;
		_cleanup_snapshot_ struct snapshot *snapshot = NULL;
		struct file_facts facts;
		_cleanup_error_ struct error *unreadable =
			snapshot_open(store, entry->id, &snapshot) ?: read_facts(snapshot, &facts);
		if (unreadable)
			continue;
		seen[format] = true;
		enum likeness likeness = compare_files(draft, &facts);
		/* A mark settles it, so that the files of one format always stay together. */
		if (likeness == SAME) {
			*ret = SAME;
			return NULL;
		}
		*ret = MAX(*ret, likeness);
	}
	return NULL;
}

struct error *import_target_find(struct store *store, struct snapshot *draft, struct target_entry *ret)
{
	_cleanup_free_ struct target_entry *targets = NULL;
	const struct target_entry *candidate = NULL;
	struct file_facts facts = { 0 };
	size_t count, candidate_count = 0;
	TRY(snapshot_section(draft, &capture_section, &facts.capture));
	error_destroy(snapshot_optional_section(draft, &modules_section, &facts.modules));
	TRY(store_targets(store, &targets, &count));

	const struct process_description *process = &facts.capture->process;
	for (const struct target_entry *target = targets; target < targets + count; target++) {
		enum likeness likeness = UNRELATED;
		if (!target->imported)
			continue;
		if (target_entry_is_process(target, process))
			likeness = SAME;
		/* 0 is no pid, and 1 is that of every container's first process. */
		else if (target->pid > 1 && (uint32_t)target->pid == process->id.pid &&
			 text_equal(target->name, process->name ?: ""))
			TRY(compare_target(store, target->id, &facts, &likeness));
		if (likeness == SAME) {
			*ret = *target;
			return NULL;
		}
		if (likeness == MAY_BE_SAME) {
			candidate = target;
			candidate_count++;
		}
	}
	*ret = candidate_count == 1 ? *candidate : (struct target_entry){ 0 };
	return NULL;
}
