/* Telling .NET processes from others, and naming them. */
#pragma once

#include "base/arena.h"
#include "process/maps.h"

/* `maps` needs only MAPS_RANGES. */
enum process_kind process_detect_kind(const struct process *process, const struct maps *maps);

/* Fills in all but `capabilities` and `from_run`. Where access is denied, it gives what anyone may see. */
struct error *process_describe(const struct process *process, struct arena *arena,
			       struct process_description *ret);

/* Every pid in /proc, in ascending order. Free `*ret`. */
struct error *process_list_pids(pid_t **ret, size_t *ret_count);
