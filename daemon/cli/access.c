/* `heapwatch link` and `heapwatch token`: the only ways that a token is ever printed, but for a terminal. */
#include <fcntl.h>

#include "cli/command.h"
#include "cli/secrets.h"
#include "cli/state.h"

static struct error *read_token(const struct settings *settings, const char *state,
				const struct daemon_notice *notice, struct arena *arena,
				char token[TOKEN_SIZE])
{
	enum token_kind kind = settings->read_token	 ? TOKEN_READ
			       : settings->metrics_token ? TOKEN_METRICS
			       : settings->values_token	 ? TOKEN_VALUES
							 : TOKEN_ADMIN;
	const char *paths[SECRET_COUNT];

	TRY(secrets_locate(settings, state, arena, paths));
	const char *path = settings->token_files[kind] ?: notice->token_files[kind] ?: paths[kind];
	if (!path)
		return error_new(ERROR_NOT_FOUND,
				 "there is no values token: start heapwatch with --allow-values");
	_cleanup_close_ int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		return error_new(ERROR_NOT_FOUND,
				 "there is no %s: start heapwatch once, or give the --state-dir that it uses",
				 path);
	return fd < 0 ? error_os(errno, "opening %s", path) : token_read(fd, path, token);
}

static struct error *print_access(const struct settings *settings, bool as_link, int *status)
{
	_cleanup_arena_ struct arena arena = { 0 };
	_cleanup_buffer_ struct buffer text = { 0 };
	struct daemon_notice notice;
	char token[TOKEN_SIZE];
	const char *state;

	if (settings->read_token + settings->metrics_token + settings->values_token > 1) {
		*status = EXIT_USAGE;
		return error_new(ERROR_INVALID, "give only one of --read, --metrics and --values");
	}
	TRY(state_path(settings, &arena, &state));
	TRY(state_read_notice(state, &arena, &notice));
	if (as_link && !(notice.running && notice.url))
		return error_new(ERROR_NOT_FOUND,
				 "no heapwatch is running with the state directory %s: start one, %sor give "
				 "its --state-dir",
				 state, geteuid() ? "use sudo if root started it, " : "");
	TRY(read_token(settings, state, &notice, &arena, token));
	if (as_link)
		buffer_printf(&text, SIGN_IN_LINK "\n", settings->external_url ?: notice.url, token);
	else
		buffer_printf(&text, "%s\n", token);
	return command_print(&text);
}

static struct error *print_link(const struct settings *settings, char **operands, int *status)
{
	(void)operands;
	return print_access(settings, true, status);
}

static struct error *print_token(const struct settings *settings, char **operands, int *status)
{
	(void)operands;
	return print_access(settings, false, status);
}

static const struct command link_command = {
	.name = "link",
	.rank = 8,
	.operands = "",
	.groups = FOR_LINK,
	.summary = "print a link that signs a browser in",
	.description = "Prints a link that opens the running daemon's dashboard and signs the browser in. "
		       "Whoever has "
		       "the link has its token.",
	.examples = "  sudo heapwatch link\n"
		    "  sudo heapwatch link --read --external-url http://localhost:8000\n",
	.run = print_link,
};
REGISTER(commands, link_command);

static const struct command token_command = {
	.name = "token",
	.rank = 9,
	.operands = "",
	.groups = FOR_TOKEN,
	.summary = "print a token for the API",
	.description = "Prints a bearer token for the API: the admin token, unless a flag chooses another.",
	.examples = "  curl -H \"Authorization: Bearer $(sudo heapwatch token --read)\" "
		    "localhost:7878/api/v1/targets\n",
	.run = print_token,
};
REGISTER(commands, token_command);
