#include <string.h>

#include "base/units.h"
#include "cli/command.h"
#include "cli/holders.h"
#include "cli/input_files.h"

/* `limit` is CLASS=N, and has been checked. */
static struct error *check_instances(struct snapshot *snapshot, const char *limit, struct buffer *excess)
{
	_cleanup_arena_ struct arena arena = { 0 };
	const char *equals = strrchr(limit, '='),
		   *typed = arena_strndup(&arena, limit, (size_t)(equals - limit));
	struct found_class class;
	uint64_t allowed;

	TRY_ALLOC(typed);
	TRY(units_parse_number(equals + 1, 0, UINT32_MAX, &allowed));
	TRY(holders_find_class(snapshot, typed, &arena, &class));
	if (class.live.count <= allowed)
		return NULL;
	buffer_printf(excess, "\nMore than %s of ", units_count(allowed).text);
	return holders_write(snapshot, &class, HOLDERS_OF_A_GATE, excess);
}

static struct error *report_file(const struct settings *settings, char **operands, int *status)
{
	_cleanup_input_files_ struct input_files inputs = INPUT_FILES_INIT;
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;
	_cleanup_buffer_ struct buffer excess = { 0 };

	TRY(input_files_load(&inputs, settings, operands, 1));
	TRY(snapshot_open(inputs.store, inputs.files->entry.id, &snapshot));
	for (size_t i = 0; i < settings->max_instances.count; i++)
		TRY(error_wrap(check_instances(snapshot, settings->max_instances.items[i], &excess),
			       "--max-instances"));
	if (settings->output)
		TRY(error_wrap(scratch_save(snapshot, inputs.output_fd), "writing %s", settings->output));
	TRY(scratch_print(snapshot, NULL, settings));
	if (!excess.size)
		return NULL;
	TRY(holders_print_after_report(&excess, settings));
	*status = EXIT_GREW;
	return error_new(ERROR_LIMIT, "a class has more live objects than --max-instances allows");
}

static const struct command report_command = {
	.name = "report",
	.rank = 5,
	.operands = "FILE",
	.min_operands = 1,
	.max_operands = 1,
	.groups = FOR_REPORT,
	.summary = "print the report of a snapshot file or a dump",
	.description =
		"Prints the findings, the memory and the largest classes of a snapshot file, a core dump or "
		"a .gcdump file, which may be compressed with gzip or zstd. It needs no daemon and no root.",
	.examples = "  heapwatch report core_20261230_101500\n"
		    "  heapwatch report core_20261230_101500 --classes\n"
		    "  heapwatch report orders.dmp.zst --output orders.heapwatch\n"
		    "  heapwatch report after.heapwatch --max-instances Shop.Session=0\n",
	.run = report_file,
};
REGISTER(commands, report_command);
