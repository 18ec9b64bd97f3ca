/* Each command lives in a file of its own, and registers itself with REGISTER(commands, ...). */
#pragma once

#include <jansson.h>

#include "base/registry.h"
#include "cli/settings.h"

enum {
	EXIT_USAGE = 2,
	EXIT_GREW = 3,
	EXIT_INCOMPLETE = 4,
	EXIT_CANNOT_RUN = 126,
	EXIT_NO_PROGRAM = 127,
	EXIT_SIGNAL_BASE = 128
};

struct command {
	const char *name;
	int rank;	      /* its place in the help */
	const char *operands; /* as the usage line shows them; "" for none */
	int min_operands, max_operands;
	bool operands_end_flags; /* they are another program's command line */
	unsigned groups;	 /* the enum setting_group values whose flags it takes */
	const char *summary, *description, *examples;
	/* `operands` ends with NULL. `status` starts as 0, which an error turns into 1. */
	struct error *(*run)(const struct settings *settings, char **operands, int *status);
};

REGISTRY(commands, struct command);

void help_print_overview(FILE *out);
void help_print_command(const struct command *command, FILE *out);

/* Gives `error` back, after making the status EXIT_USAGE if it is ERROR_INVALID. */
struct error *command_blame_usage(struct error *error, int *status);

/* Writes all of `text` to standard output. */
struct error *command_print(const struct buffer *text);
/* NULL stands for a value that memory did not suffice for. */
struct error *command_print_json(const json_t *value);
