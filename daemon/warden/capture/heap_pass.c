#include "warden/capture/heap_pass.h"

#include "base/units.h"
#include "base/unknown.h"
#include "heap/freeze/deadline.h"
#include "warden/capture/frozen_walk.h"

#define MAX_ATTEMPTS 3

void heap_pass_deinit(struct heap_pass *pass)
{
	heap_reader_destroy(TAKE_PTR(pass->reader));
}

void heap_pass_report(const struct heap_pass *pass, enum capture_phase phase, double fraction)
{
	struct capture_news news = { .phase = phase, .permille = (uint32_t)(MIN(fraction, 1) * 1000) };
	/* If the supervisor has gone, SIGKILL is on its way. */
	error_destroy(message_send(pass->supervisor, WALKER_NEWS, &capture_news_record, &news));
}

static struct error *ask_supervisor(const struct heap_pass *pass, enum walker_message kind,
				    const struct record_type *type, const void *argument,
				    struct message *answer)
{
	TRY(message_send(pass->supervisor, kind, type, argument));
	return message_receive(pass->supervisor, WALKER_MESSAGE_LIMIT, -1, answer);
}

static struct error *start_layout_reader(void *context, int *ret_channel)
{
	_cleanup_message_ struct message answer = { 0 };
	TRY(ask_supervisor(context, WALKER_LAYOUT_READER, NULL, NULL, &answer));
	*ret_channel = TAKE_FD(answer.fds[0]);
	return NULL;
}

static struct error *report_walk(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
	heap_pass_report(context, PHASE_WALKING, total_bytes ? (double)done_bytes / (double)total_bytes : 0);
	return NULL;
}

/* An image would lack such memory, or hold zeros in its place, or take huge pages that the target needs. */
static const char *find_unforkable_heap(const struct heap_pass *pass)
{
	const struct heap_range *ranges;
	size_t count, next = 0;
	heap_reader_ranges(pass->reader, &ranges, &count);
	const struct maps *maps = &pass->source->maps;
	for (const struct mapping *mapping = maps->items; mapping < maps->items + maps->count; mapping++) {
		if (mapping->flags & MAPPING_HUGETLB && !mapping->shared)
			return "it has private hugetlb pages, which cannot safely be copied on write";
		while (next < count && ranges[next].end <= mapping->start)
			next++;
		bool holds_heap = next < count && ranges[next].start < mapping->end;
		if (holds_heap && mapping->flags & (MAPPING_DONT_FORK | MAPPING_WIPE_ON_FORK))
			return "its heap is marked to be left out of a fork";
	}
	return NULL;
}

static struct error *ask_for_plan(struct heap_pass *pass, const char *fork_refusal, struct capture_plan *ret)
{
	struct heap_estimate estimate;
	TRY(heap_reader_prepare(pass->reader, &estimate));
	struct heap_needs needs = {
		.heap_bytes = estimate.heap_bytes,
		.committed_bytes = estimate.committed_bytes,
		.walker_bytes = estimate.walker_bytes,
		.layout_ns = estimate.layout_ns,
		.fork_refusal = fork_refusal ?: find_unforkable_heap(pass),
	};
	_cleanup_message_ struct message answer = { 0 };
	TRY(ask_supervisor(pass, WALKER_PLAN, &heap_needs_record, &needs, &answer));
	TRY(message_decode(&answer, &capture_plan_record, pass->arena, ret));
	pass->estimated_pause_ns = ret->estimated_pause_ns;
	if (ret->method == CAPTURE_NONE)
		return error_new(ERROR_LIMIT, "%s", ret->reason ?: "No method fits.");
	pass->tracer = (struct tracer_client){
		.socket = TAKE_FD(answer.fds[0]),
		.budget_ns = pass->orders->argument.max_pause_ms * NS_PER_MS,
		.tally = &pass->pauses,
	};
	return NULL;
}

static struct error *explain_overrun(struct heap_pass *pass, struct error *cause)
{
	_cleanup_error_ struct error *overrun = cause;
	uint64_t budget_ns = pass->tracer.budget_ns;
	return error_new(
		ERROR_TIMEOUT,
		"The process was let go when its pause reached the budget of %s: %s. The estimate was %s. %s",
		units_duration((double)budget_ns / NS_PER_MS).text, overrun->message,
		units_duration((double)pass->estimated_pause_ns / NS_PER_MS).text,
		plan_retry_advice(pass->arena, 2 * budget_ns) ?: "");
}

static struct error *read_by_stopping(struct heap_pass *pass)
{
	const char *fork_refusal = NULL;
	for (int attempts = 1;; attempts++) {
		struct capture_plan plan;
		TRY(ask_for_plan(pass, fork_refusal, &plan));
		struct error *error = frozen_walk(pass, plan.method);
		if (!error) {
			pass->method = plan.method;
			pass->method_reason = plan.reason;
			return NULL;
		}
		if (error->code == ERROR_TIMEOUT && pass->tracer.overran)
			return explain_overrun(pass, error);
		if (error->code == ERROR_UNSUPPORTED && pass->tracer.refused && plan.method == CAPTURE_FORK)
			fork_refusal = arena_strdup(pass->arena, error->message);
		else if ((error->code != ERROR_INCONSISTENT && error->code != ERROR_BUSY) ||
			 attempts >= MAX_ATTEMPTS)
			return error;
		error_destroy(error);
		TRY(heap_reader_set_memory(pass->reader, pass->source->memory_fd));
	}
}

static struct error *open_reader(struct heap_pass *pass)
{
	if (pass->orders->heap_refusal)
		return error_new(ERROR_UNSUPPORTED, "%s", pass->orders->heap_refusal);
	pass->host = (struct heap_reader_host){
		.context = pass,
		.start_layout_reader = start_layout_reader,
		.progress = report_walk,
		.environment = (const char *)pass->orders->settings,
		.environment_size = pass->orders->settings_size,
		.container_limit_bytes = pass->source->container.limit_bytes,
		.host_total_bytes = pass->orders->host_total_bytes,
	};
	return heap_reader_create(&pass->host, pass->source->memory_fd, pass->orders->runtime_base,
				  &pass->reader);
}

static struct error *read_heap(struct heap_pass *pass)
{
	heap_pass_report(pass, PHASE_PREPARING, 0);
	if (pass->orders->argument.observe_only) {
		/* This stops nothing, and lets the regions be told apart. */
		struct heap_estimate estimate;
		error_destroy(open_reader(pass) ?: heap_reader_prepare(pass->reader, &estimate));
		return error_new(ERROR_DENIED,
				 "This process is only observed, and reading its heap would pause it. "
				 "Watch it without --observe-only to have its heap read.");
	}
	TRY(open_reader(pass));
	return read_by_stopping(pass);
}

struct error *heap_pass_run(struct heap_pass *pass)
{
	pass->method = CAPTURE_NONE;
	pass->frozen_at_ns = pass->estimated_pause_ns = UNKNOWN;
	pass->tracer.socket = -1;
	if (pass->orders->process.kind == PROCESS_NATIVE) {
		pass->part = (struct capture_part){
			"heap", PART_NOT_APPLICABLE,
			"This is not a .NET process, or its runtime has not loaded yet."
		};
		return NULL;
	}
	_cleanup_error_ struct error *error = read_heap(pass);
	pass->part = (struct capture_part){ "heap", error ? PART_MISSING : PART_COMPLETE, NULL };
	if (!error)
		return NULL;
	pass->frozen_at_ns = UNKNOWN;
	/* Some messages are whole sentences, and the rest are clauses. */
	bool is_sentence = error->message[0] && error->message[strlen(error->message) - 1] == '.';
	TRY_ALLOC(pass->part.reason = is_sentence
					      ? arena_strdup(pass->arena, error->message)
					      : arena_printf(pass->arena, "The heap could not be read: %s.",
							     error->message));
	return NULL;
}
