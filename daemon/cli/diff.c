#include "base/units.h"
#include "base/unknown.h"
#include "cli/command.h"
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
	return check_growth((struct snapshot *[]){ before, after }, paths, settings->fail_on_growth_bytes,
			    status);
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
