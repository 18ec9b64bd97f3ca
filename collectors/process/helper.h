/*
 * Our own sub-processes. A helper is this same executable started afresh, so it inherits no memory. main()
 * finds it by name in a table (daemon/cli/helpers.c), confines the process as its row says, and only then
 * runs its code.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "process/confine.h"

struct helper_entry {
	const char *name;  /* ps shows "heapwatch-NAME" */
	int (*main)(void); /* returns the exit status */
	bool keeps_privilege;
	enum confine_profile profile; /* of one that does not */
	bool loads_library;	      /* its second descriptor is what dlopen(CONFINE_LIBRARY_PATH) loads */
	void (*prepare)(void);	      /* optional: loads libraries, before it is confined */
};

/* Returns only if this process was not started as a helper. `table` ends with an empty row. */
void helper_run_if_asked(const struct helper_entry *table, int argc, char **argv);

/* Makes this helper the OOM killer's first choice, as every confined one is. */
void helper_offer_to_oom_killer(void);

#define HELPER_MAX_FDS 16
/* Where the helper finds the descriptors that it was given. */
#define HELPER_FD(index) (3 + (index))

struct helper {
	pid_t pid;  /* 0 once it has been waited for */
	int status; /* as waitpid gives it */
	const char *name;
};

#define HELPER_INIT ((struct helper){ 0 })
#define _cleanup_helper_ __attribute__((cleanup(helper_kill)))

/*
 * Starts one that keeps privilege. Every helper has a process group of its own, default signal handling (but
 * SIGPIPE is ignored), an empty environment, our stderr and `fds`; SIGKILL reaches it when the calling thread
 * ends.
 */
struct error *helper_start(const char *name, const int *fds, size_t fd_count, struct helper *ret);

/*
 * Starts one that is confined as `user`. Its first descriptor is the other end of `ret_socket`, on which it
 * sends an error if it cannot be confined. Its second is `fd`, unless that is -1.
 */
struct error *helper_start_confined(const char *name, struct confine_user user, int fd, struct helper *ret,
				    int *ret_socket);

/* Waits for its end, and kills it after `timeout_ms`. Fails, saying how it ended, unless it returned 0. */
struct error *helper_wait(struct helper *helper, int timeout_ms);

/* Kills it and waits, unless it has been waited for already. */
void helper_kill(struct helper *helper);
