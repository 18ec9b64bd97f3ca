/*
 * The warden is the process that keeps privilege. It answers the requests of one table (warden/requests.c),
 * and ends when its client does. The client is in server/warden_client/.
 */
#pragma once

#include "process/confine.h"
#include "protocol/name_switch.h"

struct warden_handler;

/* Fixed before the server gives up privilege, so that it cannot change them. */
/* Where else to look for a runtime's DAC: see dac/find.h. */
struct dac_places {
	const char *const *folders;
	size_t folder_count;
	const char *symbol_server; /* a URL with no slash at its end, or NULL */
};

struct warden_options {
	struct confine_user server_user;
	struct name_switch observe_only; /* such a process may not be stopped, whatever the server asks */
	struct name_switch
		allow_values; /* only such a process's values are read; and a dump's, if it is on for all */
	char *const *run_command; /* the program of `heapwatch run`, or NULL */
	/* Each runtime beneath it waits, before any managed code runs, until it is told to resume. */
	bool run_suspended;
	/* Starts it with the tracker of unmanaged memory, and then lists its native processes too. */
	bool run_with_tracker;
	/* What the open_secret request may open. */
	const char *const *secret_paths;
	size_t secret_count;
	struct dac_places dac;
	/* The only addresses that notices go to. */
	const char *const *webhooks;
	size_t webhook_count;
};

/*
 * Forks the warden, and gives its pid and the client's socket. `handlers` ends with an empty row. Call it
 * while the process has one thread.
 */
struct error *warden_spawn(const struct warden_options *options, const struct warden_handler *handlers,
			   pid_t *ret_pid, int *ret_socket);
