#include "process/sample.h"

#include "base/unknown.h"
#include "process/status.h"

struct error *process_take_sample(const struct process *process, struct process_sample *ret,
				  struct cgroup *ret_cgroup)
{
	struct process_status status;
	struct process_stat stat;
	struct host_memory host;
	struct cgroup cgroup;

	TRY(cgroup_locate(process, &cgroup));
	TRY(process_read_status(process, &status));
	/* Last, since the figures above are those of a husk if the process has begun to exit. */
	TRY(process_read_stat(process, &stat));
	if (stat.exiting)
		return process_gone_error(process->pid);
	TRY(host_memory_read(&host));
	*ret = (struct process_sample){
		.program_id = stat.program_id ?: UNKNOWN,
		.resident_bytes = status.resident_bytes,
		.anonymous_bytes = status.anonymous_bytes,
		.file_bytes = status.file_bytes,
		.shared_bytes = status.shared_bytes,
		.swap_bytes = status.swap_bytes,
		.virtual_bytes = status.virtual_bytes,
		.threads = stat.threads,
		.cpu_ms = stat.cpu_ms,
		.host_total_bytes = host.total_bytes,
		.host_available_bytes = host.available_bytes,
	};
	cgroup_read_memory(&cgroup, &ret->container);
	if (ret_cgroup)
		*ret_cgroup = cgroup;
	return NULL;
}
