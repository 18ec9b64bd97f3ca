/*
 * Our own sub-processes. A helper is this same executable started afresh, so it inherits no memory. It is
 * dispatched before main(), so any program that links an entry point can start it.
 *
 *	static int walker_main(void) { ... confine(...); read from HELPER_FD(0) ... }
 *	HELPER(walker_helper, "walker", walker_main);
 *
 *	_cleanup_helper_ struct helper walker = HELPER_INIT;
 *	TRY(helper_start(&walker_helper, fds, 2, &walker));
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/registry.h"

struct helper_entry {
	const char *name;  /* ps shows "heapwatch-NAME" */
	int (*main)(void); /* returns the exit status */
};

REGISTRY(helpers, struct helper_entry);

#define HELPER(variable, helper_name, function)                                                              \
	const struct helper_entry variable = { helper_name, function };                                      \
	REGISTER(helpers, variable)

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
 * The helper keeps our privilege until it confines itself. It has a process group of its own, default signal
 * handling (but SIGPIPE is ignored), an empty environment, our stderr and `fds`; SIGKILL reaches it when the
 * calling thread ends.
 */
struct error *helper_start(const struct helper_entry *entry, const int *fds, size_t fd_count,
			   struct helper *ret);

/* Waits for its end, and kills it after `timeout_ms`. Fails, saying how it ended, unless it returned 0. */
struct error *helper_wait(struct helper *helper, int timeout_ms);

/* Kills it and waits, unless it has been waited for already. */
void helper_kill(struct helper *helper);
