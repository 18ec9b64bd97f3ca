#include "base/log.h"
#include "cli/command.h"
#include "cli/daemon.h"

static struct error *serve(const struct settings *settings, char **operands, int *status)
{
	_cleanup_(daemon_deinit) struct daemon daemon = DAEMON_INIT;

	(void)operands;
	TRY(command_blame_usage(daemon_start(&daemon, settings, NULL), status));
	daemon_announce(&daemon);
	daemon_await_stop(&daemon);
	log_info("stopping");
	return NULL;
}

static const struct command serve_command = {
	.name = "serve",
	.rank = 0,
	.operands = "",
	.groups = FOR_SERVE,
	.summary = "watch running processes, and serve the dashboard and the API",
	.description =
		"Watches running processes, and serves the dashboard and the API. With no --pid or --name, "
		"it "
		"watches every .NET process that has lived for ten seconds, unless HEAPWATCH_IGNORE=1 is in "
		"its environment. SIGHUP reloads the tokens and the certificate.",
	.examples = "  sudo heapwatch serve\n"
		    "  sudo heapwatch serve --name 'Orders.*' --interval 1m\n"
		    "  sudo heapwatch serve --listen :7878 --tls-cert host.pem --tls-key host.key\n",
	.run = serve,
};
REGISTER(commands, serve_command);
