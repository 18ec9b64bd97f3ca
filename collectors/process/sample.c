#include "process/sample.h"

#include "base/unknown.h"
#include "process/status.h"

struct error *process_take_sample(const struct process *process, const struct cgroup *cgroup,
				  struct process_sample *ret)
{
	struct process_status status;
	struct process_stat stat;

	TRY(process_read_status(process, &status));
	/* Last, since the figures above are those of a husk if the process has begun to exit. */
	TRY(process_read_stat(process, &stat));
	if (stat.exiting)
		return process_gone_error(process->pid);
	*ret = (struct process_sample){
		.program_id = stat.program_id ?: UNKNOWN,
		.resident_bytes = status.resident_bytes,
		.anonymous_bytes = status.anonymous_bytes,
		.swap_bytes = status.swap_bytes,
	};
	cgroup_read_memory(cgroup, &ret->container);
	return NULL;
}
