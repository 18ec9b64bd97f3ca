#include <limits.h>

#include "base/log.h"
#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/input_files.h"

static struct error *print_link(const struct daemon *daemon)
{
	_cleanup_buffer_ struct buffer link = { 0 };
	const char *const *tokens = daemon->secrets.tokens;

	buffer_printf(&link, SIGN_IN_LINK "\n", daemon_url(daemon),
		      tokens[TOKEN_VALUES] ?: tokens[TOKEN_ADMIN]);
	return command_print(&link);
}

static struct error *open_files(const struct settings *given, char **operands, int *status)
{
	char directory[PATH_MAX];
	struct settings settings = *given;
	_cleanup_input_files_ struct input_files inputs = INPUT_FILES_INIT;
	_cleanup_(daemon_deinit) struct daemon daemon = DAEMON_INIT;

	if (!given->verbose)
		log_set_level(LOG_LEVEL_WARNING);
	TRY(input_files_open(&inputs, operands, MAX_INPUT_FILES));
	TRY(scratch_begin_named(directory));
	settings.state_dir = directory;
	settings.max_disk_bytes = NO_DISK_LIMIT;
	settings.watches_nothing = true;
	/* Unless an address was given, since a daemon may have the usual port. */
	if (settings.listen == settings_default().listen)
		settings.listen = "127.0.0.1:0";
	TRY(command_blame_usage(daemon_start(&daemon, &settings, NULL), status));
	TRY(input_files_import(&inputs, daemon.watch, settings.target.allow_values));
	input_files_examine(&inputs, daemon.watch, false);
	TRY(print_link(&daemon));
	daemon_await_stop(&daemon);
	return NULL;
}

static const struct command open_command = {
	.name = "open",
	.rank = 7,
	.operands = "FILE...",
	.min_operands = 1,
	.max_operands = MAX_INPUT_FILES,
	.groups = FOR_OPEN,
	.summary = "serve the dashboard on snapshot files and dumps",
	.description = "Reads snapshot files, core dumps and .gcdump files, and prints a link to a dashboard "
		       "on them. Those of one process are ordered by their own times, and examined for "
		       "growth. It takes a free port unless --listen is given, needs no root, and keeps "
		       "nothing after it is interrupted.",
	.examples = "  heapwatch open core_*\n"
		    "  heapwatch open --allow-values crash.dmp\n",
	.run = open_files,
};
REGISTER(commands, open_command);
