#include <fcntl.h>
#include <string.h>

#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/helpers.h"
#include "process/cgroup.h"

static const struct command *find_command(const char *name)
{
	registry_for_each(command, commands)
		if (!strcmp(command->name, name))
			return command;
	return NULL;
}

/* Consumes `error`, and gives `status`. */
static int fail(struct error *error, const struct command *command, int status)
{
	_cleanup_buffer_ struct buffer text = { 0 };

	text_append_printable(&text, error->message);
	fprintf(stderr, "heapwatch: %s\n", buffer_text(&text));
	if (status == EXIT_USAGE)
		fprintf(stderr, "Try 'heapwatch %s%s--help'.\n", command ? command->name : "",
			command ? " " : "");
	error_destroy(error);
	return status;
}

static struct error *check_operands(const struct command *command, char **operands)
{
	int count = 0;

	while (operands[count])
		count++;
	if (count < command->min_operands)
		return error_new(ERROR_INVALID, "%s needs %s", command->name, command->operands);
	if (count > command->max_operands)
		return error_new(ERROR_INVALID, "%s does not expect \"%s\"", command->name,
				 operands[command->max_operands]);
	return NULL;
}

static int run_command(const struct command *command, char **arguments)
{
	_cleanup_(settings_deinit) struct settings settings = settings_default();
	struct error *error =
		settings_load(&settings, command->groups, command->operands_end_flags, arguments);
	int status = 0;

	if (!error && settings.help) {
		help_print_command(command, stdout);
		return 0;
	}
	if (error || (error = check_operands(command, arguments)))
		return fail(error, command, EXIT_USAGE);
	log_set_level(settings.verbose ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO);
	error = command->run(&settings, arguments, &status);
	return error ? fail(error, command, status ?: EXIT_FAILURE) : status;
}

/* Otherwise a socket or a token's file could come to stand where the log is written. */
static void fill_standard_descriptors(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
		;
	closep(&fd);
}

/* More threads would only spend the quota sooner, and then stand still, an image's guard among them. */
static void fit_threads_to_cpu_limit(void)
{
	_cleanup_process_ struct process self = PROCESS_INIT;
	struct cgroup cgroup;
	_cleanup_error_ struct error *unknown =
		process_open(getpid(), 0, &self) ?: cgroup_locate_controller(&self, "cpu", &cgroup);

	if (!unknown)
		parallel_limit_threads(cpu_quota_processors(cgroup_read_cpu_quota(&cgroup)));
}

int main(int argc, char **argv)
{
	fit_threads_to_cpu_limit();
	helper_run_if_asked(helpers, argc, argv);
	fill_standard_descriptors();
	if (argc < 2) {
		help_print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("heapwatch " HEAPWATCH_VERSION);
		return 0;
	}

	bool help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
	const char *name = argv[help ? 2 : 1];
	if (!name) {
		help_print_overview(stdout);
		return 0;
	}
	const struct command *command = find_command(name);
	if (!command)
		return fail(error_new(ERROR_INVALID, "there is no command \"%s\"", name), NULL, EXIT_USAGE);
	return run_command(command, help ? (char *[]){ "--help", NULL } : argv + 2);
}
