/*
 * A store that lasts for one command, so that it examines and reports just as the daemon does.
 */
#pragma once

#include <limits.h>

#include "cli/settings.h"
#include "store/snapshot.h"
#include "watch/job.h"

#define NO_DISK_LIMIT (1024 * GIB)

struct confine_user;

/*
 * Makes a temporary directory and forks. It returns only in the child. The parent waits, removes the
 * directory however the child ended, gives `output` its name if the child's status is 0, EXIT_GREW or
 * EXIT_INCOMPLETE, and exits as the child did. `ret_output_fd` is -1 if `output` is NULL.
 */
struct error *scratch_begin(const char *output, int *ret_directory_fd, int *ret_output_fd);

/* The same with no output, for a command that wants the directory's path. */
struct error *scratch_begin_named(char ret[PATH_MAX]);

/* Confines this process as a server, and opens a store in that directory. Closes `*directory_fd`. */
struct error *scratch_open_store(int *directory_fd, struct confine_user user, struct store **ret);
DEFINE_CLEANUP(struct store *, store_close)
DEFINE_CLEANUP(struct watch *, watch_destroy)

/* Waits for a job, with its progress on standard error if that is a terminal, and gives its result. */
struct error *scratch_await(struct job *job, char ret[ID_SIZE]);

/* Writes the snapshot's file. */
struct error *scratch_save(struct snapshot *snapshot, int output_fd);

/* Prints the report, as --json or --format says. `baseline` may be NULL. */
struct error *scratch_print(struct snapshot *snapshot, struct snapshot *baseline,
			    const struct settings *settings);
