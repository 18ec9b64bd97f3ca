#include "cli/command.h"

#include "base/io.h"

struct error *command_blame_usage(struct error *error, int *status)
{
	if (error && error->code == ERROR_INVALID)
		*status = EXIT_USAGE;
	return error;
}

struct error *command_print(const struct buffer *text)
{
	TRY(buffer_check(text));
	return error_wrap(io_write_all(STDOUT_FILENO, buffer_text(text), text->size), "writing the output");
}

struct error *command_print_json(const json_t *value)
{
	_cleanup_free_ char *json =
		value ? json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) : NULL;
	_cleanup_buffer_ struct buffer text = { 0 };

	TRY_ALLOC(json);
	buffer_printf(&text, "%s\n", json);
	return command_print(&text);
}
