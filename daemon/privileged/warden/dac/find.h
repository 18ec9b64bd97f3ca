/*
 * Finding the data access library (DAC) that belongs to a runtime. It is foreign code that will read a
 * target's memory, so it comes from the target itself, from root, or from the symbol server that the operator
 * named. The places, in order:
 *
 *   1. beside its runtime, and beside its program, as the process itself sees them
 *   2. what is held for this process from an earlier search (held.h)
 *   3. under each --dac-dir, and among the runtimes that are installed on this host
 *   4. what is held for other processes, if root owned it
 *   5. the --symbol-server
 */
#pragma once

#include "protocol/identifier.h"
#include "warden/warden.h"

struct build;

struct dac_library {
	int fd; /* a sealed copy, for the caller to close */
	uint64_t runtime_base;
};

/* For a dump, by places 3 to 5 alone. Also gives the folder that it lay in, or NULL. */
struct error *dac_find_for_build(const struct warden_options *options, const struct build *runtime,
				 struct arena *arena, int *ret_fd, const char **ret_folder);

enum dac_search {
	DAC_SEARCH_QUICK, /* waits a few seconds for a symbol server */
	DAC_SEARCH_ALL,
};

/* ERROR_UNSUPPORTED says which file is wanted, and how to get it. */
struct error *dac_find_for_process(const struct warden_options *options, const struct process *process,
				   const struct maps *maps, enum dac_search how, struct dac_library *ret);
