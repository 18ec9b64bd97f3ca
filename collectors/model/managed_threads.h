/* The `threads` section: the managed call stack of each thread that the runtime knows. */
#pragma once

#include "model/section.h"

#include <stdbool.h>
#include <stdint.h>

struct managed_thread {
	uint32_t tid;	  /* as the target sees it */
	const char *name; /* the kernel keeps 15 bytes of it */
	bool has_stack;	  /* else it could not be read, as when the thread ran on under `copy` */
	uint32_t *frames; /* indexes of methods, innermost first */
	size_t frame_count;
};

struct managed_threads {
	struct managed_thread *threads;
	size_t thread_count;
	const char **methods; /* "Shop.Cart.Add" */
	size_t method_count;
};

extern const struct record_type managed_threads_record;
extern const struct section_type threads_section;
