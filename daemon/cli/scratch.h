/*
 * A store that lasts for one command, so that `snapshot` and `diff` examine and report just as the daemon
 * does.
 */
#pragma once

#include "cli/settings.h"
#include "store/snapshot.h"

struct confine_user;

/*
 * Makes a temporary directory and forks. It returns only in the child. The parent waits, removes the
 * directory however the child ended, gives `output` its name if the child's status is 0 or
 * EXIT_INCOMPLETE, and exits as the child did. `ret_output_fd` is -1 if `output` is NULL.
 */
struct error *scratch_begin(const char *output, int *ret_directory_fd, int *ret_output_fd);

/* Confines this process as a server, and opens a store in that directory. Closes `*directory_fd`. */
struct error *scratch_open_store(int *directory_fd, struct confine_user user, struct store **ret);
DEFINE_CLEANUP(struct store *, store_close)

/* Copies the rest of `from`, which may be a pipe. */
struct error *scratch_copy(int from, int to);

/* Prints the report, as text or as JSON. `baseline` may be NULL. */
struct error *scratch_print(struct snapshot *snapshot, struct snapshot *baseline, bool json);
