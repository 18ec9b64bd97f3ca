#include "cli/command.h"
#include "cli/holders.h"
#include "cli/input_files.h"

#define PATHS_SHOWN 25

static struct error *print_paths(const struct settings *settings, char **operands, int *status)
{
	_cleanup_input_files_ struct input_files inputs = INPUT_FILES_INIT;
	_cleanup_snapshot_ struct snapshot *snapshot = NULL;
	_cleanup_arena_ struct arena arena = { 0 };
	_cleanup_buffer_ struct buffer text = { 0 };
	struct found_class class;

	(void)status;
	TRY(input_files_load(&inputs, settings, operands, 1));
	TRY(snapshot_open(inputs.store, inputs.files->entry.id, &snapshot));
	TRY(holders_find_class(snapshot, operands[1], &arena, &class));
	return holders_write(snapshot, &class, PATHS_SHOWN, &text) ?: command_print(&text);
}

static const struct command paths_command = {
	.name = "paths",
	.rank = 6,
	.operands = "FILE CLASS",
	.min_operands = 2,
	.max_operands = 2,
	.groups = FOR_PATHS,
	.summary = "say who holds a class in a snapshot file or a dump",
	.description = "Prints the paths from roots that hold the live objects of a class. Namespaces may be "
		       "left out.",
	.examples = "  heapwatch paths after.heapwatch Shop.Order\n"
		    "  heapwatch paths crash.dmp 'List<Order>'\n",
	.run = print_paths,
};
REGISTER(commands, paths_command);
