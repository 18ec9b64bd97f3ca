#pragma once

#include "process/cgroup.h"

/*
 * Stops nothing and takes none of the target's memory locks. Gives its cgroup too, unless `ret_cgroup` is
 * NULL.
 */
struct error *process_take_sample(const struct process *process, struct process_sample *ret,
				  struct cgroup *ret_cgroup);
