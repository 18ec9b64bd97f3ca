/*
 * Putting the daemon together, for `serve` and `run`. This process forks the warden, opens what takes
 * privilege to open, gives privilege up, and becomes the server.
 */
#pragma once

#include <signal.h>

#include "cli/listener.h"
#include "cli/secrets.h"

struct daemon {
	const struct settings *settings;
	struct arena arena;
	const char *state_path;
	const char *secret_paths[SECRET_COUNT];
	struct api_secrets secrets;
	char hostname[256];
	int lock_fd, notify_fd;
	struct listener listener;
	struct warden *warden;
	struct store *store;
	struct watch *watch;
	struct notifier *notifier;
	struct api *api;
};

#define DAEMON_INIT ((struct daemon){ .lock_fd = -1, .notify_fd = -1, .listener.fd = -1 })

/* `program` is that of `run`, or NULL. Call daemon_deinit() even if it fails. */
struct error *daemon_start(struct daemon *daemon, const struct settings *settings, char **program);
/* Where users reach the dashboard. */
const char *daemon_url(const struct daemon *daemon);
/* Tells the log, a terminal and the service manager that the daemon is ready. */
void daemon_announce(struct daemon *daemon);

/* Gives the next signal, after acting on it if it is SIGHUP; or 0 after `timeout_ms`. */
int daemon_next_signal(struct daemon *daemon, int timeout_ms, bool *ret_from_terminal);

/* Returns once a signal asks it to stop. */
void daemon_await_stop(struct daemon *daemon);

/* Ends every capture and recording. The API goes on answering. */
void daemon_stop_watching(struct daemon *daemon);
void daemon_deinit(struct daemon *daemon);
