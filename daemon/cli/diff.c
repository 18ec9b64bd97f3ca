#include "analysis/classes.h"
#include "analysis/owners.h"
#include "base/log.h"
#include "base/units.h"
#include "base/unknown.h"
#include "cli/command.h"
#include "cli/holders.h"
#include "cli/input_files.h"
#include "watch/examination.h"

static struct error *check_growth(struct snapshot *const snapshots[2], char **paths, uint64_t allowed,
				  int *status)
{
	uint64_t live[2];

	/* A gate that cannot tell must not pass. */
	for (int i = 0; i < 2; i++) {
		const struct snapshot_entry *entry = snapshot_entry(snapshots[i]);

		live[i] = entry->live_bytes;
		if (!entry->has_heap || !is_known(live[i]))
			return error_new(ERROR_UNSUPPORTED, "%s has no heap, so growth cannot be judged",
					 paths[i]);
	}
	uint64_t growth = subtract_or_zero(live[1], live[0]);
	if (growth <= allowed)
		return NULL;
	*status = EXIT_GREW;
	return error_new(ERROR_LIMIT, "live objects grew by %s, which is more than %s",
			 units_size(growth).text, units_size(allowed).text);
}

/* The application's own, if one of those grew: the strings and arrays are most likely theirs. */
static const char *most_grown(const struct class_change *changes, size_t count)
{
	const char *name = NULL;
	uint64_t most[2] = { 0 };

	for (const struct class_change *row = changes; row < changes + count; row++) {
		uint64_t gain = subtract_or_zero(row->now.bytes, row->then.bytes);
		bool is_own = gain && !is_framework_name(row->now.name);

		if (gain > most[is_own] && (is_own || !most[true])) {
			most[is_own] = gain;
			name = row->now.name;
		}
	}
	return name;
}

/* The findings may name none: a gate can be finer than they are, and the two files' paths may not compare. */
static struct error *print_holders(struct snapshot *before, struct snapshot *after,
				   const struct settings *settings)
{
	_cleanup_arena_ struct arena arena = { 0 };
	_cleanup_buffer_ struct buffer text = { 0 };
	const struct types *then, *now;
	struct classes earlier, later;
	struct class_change *changes;
	struct found_class class;
	size_t count;

	TRY(snapshot_section(before, &types_section, &then) ?: snapshot_section(after, &types_section, &now));
	TRY(classes_list(then, ALL_GENERATIONS, &arena, &earlier)
		    ?: classes_list(now, ALL_GENERATIONS, &arena, &later));
	TRY(classes_changes(&later, &earlier, &arena, &changes, &count));
	const char *name = most_grown(changes, count);
	if (!name)
		return NULL;
	buffer_puts(&text, "\nWho holds ");
	return holders_find_class(after, name, &arena, &class) ?: holders_write(after, &class, HOLDERS_OF_A_GATE, &text) ?: holders_print_after_report(&text, settings);
}

static struct error *compare_files(const struct settings *settings, char **paths, int *status)
{
	_cleanup_input_files_ struct input_files inputs = INPUT_FILES_INIT;
	_cleanup_snapshot_ struct snapshot *before = NULL;
	_cleanup_snapshot_ struct snapshot *after = NULL;

	TRY(input_files_load(&inputs, settings, paths, 2));
	TRY(examination_compare(inputs.store, inputs.files[1].entry.id, &inputs.files[0].entry));
	TRY(snapshot_open(inputs.store, inputs.files[0].entry.id, &before));
	TRY(snapshot_open(inputs.store, inputs.files[1].entry.id, &after));
	TRY(scratch_print(after, before, settings));
	if (!is_known(settings->fail_on_growth_bytes))
		return NULL;
	struct error *error = check_growth((struct snapshot *[]){ before, after }, paths,
					   settings->fail_on_growth_bytes, status);
	if (*status == EXIT_GREW)
		log_failure(print_holders(before, after, settings), "finding the holders");
	return error;
}

static const struct command diff_command = {
	.name = "diff",
	.rank = 4,
	.operands = "BEFORE AFTER",
	.min_operands = 2,
	.max_operands = 2,
	.groups = FOR_DIFF,
	.summary = "compare two snapshot files or dumps",
	.description = "Compares two snapshot files, core dumps or .gcdump files, and prints what changed "
		       "and who holds what grew.",
	.examples = "  heapwatch diff before.heapwatch after.heapwatch\n"
		    "  heapwatch diff before.heapwatch after.heapwatch --fail-on-growth 10MiB\n",
	.run = compare_files,
};
REGISTER(commands, diff_command);
