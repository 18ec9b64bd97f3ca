/*
 * The state directory. It belongs to whoever starts heapwatch, and holds the tokens, `lock`, and `daemon`,
 * which says how to reach the daemon. Only data/ belongs to the server's user.
 */
#pragma once

#include "cli/settings.h"
#include "process/confine.h"

/* The absolute path of --state-dir, or of the default. */
struct error *state_path(const struct settings *settings, struct arena *arena, const char **ret);
/* `path` made absolute, without following links. NULL if memory runs out. */
const char *state_absolute_path(const char *path, struct arena *arena);

/* Creates the directory if need be, and locks it for as long as `ret_lock` is open. */
struct error *state_claim(const char *path, int *ret_directory, int *ret_lock);

/* What `heapwatch link` and `heapwatch token` need to know of a daemon. */
struct daemon_notice {
	bool running;
	const char *url;
	const char *token_files[TOKEN_KINDS];
};

struct error *state_write_notice(int directory_fd, int lock_fd, const struct daemon_notice *notice);
/* Gives NULLs if no daemon has run there. */
struct error *state_read_notice(const char *path, struct arena *arena, struct daemon_notice *ret);

/*
 * Makes data/ the working directory, and the root too where that is permitted; then confines this process as
 * the server. Closes `*directory_fd`, which would lead back out.
 */
struct error *state_enter_as_server(int *directory_fd, const char *path, struct confine_user user);
