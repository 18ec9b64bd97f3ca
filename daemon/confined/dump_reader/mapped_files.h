/* A dump may leave out pages that were mapped from files. Those of the runtime and of assemblies come from
 * this host. */
#pragma once

#include "dump_reader/reading.h"
#include "heap/dumps/core_file.h"

/* Adds a layer with those pages. Counts the files that served, and gives the first one that is lacking, or
 * NULL. */
struct error *mapped_files_restore(const struct reading *reading, const struct core_file *core,
				   struct layered_memory *memory, size_t *ret_used, const char **ret_lacking);
