#include "cli/command.h"
#include "cli/input_files.h"

static struct error *report_file(const struct settings *settings, char **operands, int *status)
{
	_cleanup_input_files_ struct input_files inputs = INPUT_FILES_INIT;
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;

	(void)status;
	TRY(input_files_load(&inputs, settings, operands, 1));
	TRY(snapshot_open(inputs.store, inputs.files->entry.id, &snapshot));
	if (settings->output)
		TRY(error_wrap(scratch_save(snapshot, inputs.output_fd), "writing %s", settings->output));
	return scratch_print(snapshot, NULL, settings->json);
}

static const struct command report_command = {
	.name = "report",
	.rank = 4,
	.operands = "FILE",
	.min_operands = 1,
	.max_operands = 1,
	.groups = FOR_REPORT,
	.summary = "print the report of a snapshot file or a dump",
	.description =
		"Prints the findings, the memory and the largest classes of a snapshot file, a core dump or "
		"a .gcdump file, which may be compressed with gzip or zstd. It needs no daemon and no root.",
	.examples = "  heapwatch report core_20261230_101500\n"
		    "  heapwatch report orders.dmp.zst --output orders.heapwatch\n",
	.run = report_file,
};
REGISTER(commands, report_command);
