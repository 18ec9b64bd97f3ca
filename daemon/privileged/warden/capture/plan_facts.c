/* What a plan is made from, besides the walker's word: the target's size, its limits and ours, and the probe.
 */
#include <sched.h>
#include <unistd.h>

#include "base/unknown.h"
#include "process/status.h"
#include "tracer/deadline.h"
#include "warden/capture/probe.h"
#include "warden/capture/supervisor.h"

#define MAX_PLANS 12

static struct error *read_quota(const struct process *process, struct cpu_quota *ret)
{
	struct cgroup cgroup;
	TRY(cgroup_locate_controller(process, "cpu", &cgroup));
	*ret = cgroup_read_cpu_quota(&cgroup);
	return NULL;
}

static struct error *read_processor_facts(const struct process *target, struct plan_facts *facts)
{
	_cleanup_process_ struct process self = PROCESS_INIT;
	struct process_stat stat;
	cpu_set_t allowed;
	TRY(process_open(getpid(), 0, &self));
	TRY(read_quota(&self, &facts->own_quota));
	TRY(read_quota(target, &facts->target_quota));
	TRY(process_read_stat(target, &stat));
	facts->threads = stat.threads;
	facts->processors = sched_getaffinity(target->pid, sizeof(allowed), &allowed) < 0
				    ? UNKNOWN
				    : (uint64_t)CPU_COUNT(&allowed);
	return NULL;
}

struct error *supervisor_plan(struct supervisor *supervisor, const struct heap_needs *needs,
			      struct arena *arena, struct capture_plan *ret)
{
	const struct capture_argument *argument = &supervisor->orders.argument;
	if (argument->observe_only || ++supervisor->plans > MAX_PLANS)
		return error_new(ERROR_DENIED, "the process may not be stopped");
	struct process_status status;
	TRY(process_read_status(supervisor->target, &status));
	uint64_t private_bytes = known_sum(known_sum(status.anonymous_bytes, known_or(status.swap_bytes, 0)),
					   status.page_table_bytes);
	if (!is_known(private_bytes))
		return error_new(ERROR_CONFLICT,
				 "the size of the process is unknown, since its first thread has exited");
	struct plan_facts facts = {
		.wanted = argument->method,
		.may_force_gc = argument->may_force_gc,
		.keeps_values = argument->values_bytes,
		.budget_ns = argument->max_pause_ms * NS_PER_MS,
		.needs = *needs,
		.private_bytes = private_bytes,
		.page_table_bytes = status.page_table_bytes,
		.loader_bytes = supervisor->loader_bytes,
		.writable_bytes = supervisor->writable_bytes,
	};
	for (enum capture_method method = CAPTURE_FORK; method < CAPTURE_METHOD_COUNT; method++) {
		_cleanup_error_ struct error *refusal = source_probe(supervisor->target, method);
		if (refusal)
			TRY_ALLOC(facts.refusals[method] = arena_strdup(arena, refusal->message));
	}
	TRY(read_processor_facts(supervisor->target, &facts));
	TRY(room_measure(&supervisor->room, &facts.room));
	return plan_choose(&facts, arena, ret);
}
