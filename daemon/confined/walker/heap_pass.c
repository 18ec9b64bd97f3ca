#include "walker/heap_pass.h"

#include "base/clock.h"
#include "base/units.h"
#include "base/unknown.h"
#include "tracer/deadline.h"
#include "walker/source.h"

#define MAX_ATTEMPTS 3
#define MAX_DROPS 4
/* After a drop, the image has to finish exiting, and the GC that spoiled it to end. */
#define REST_AFTER_DROP_MS 250
#define GC_WAIT_AFTER_DROP_MS 10000

static const struct walker_source *const sources[CAPTURE_METHOD_COUNT] = {
	[CAPTURE_PRECOPY] = &precopy_source,
	[CAPTURE_FORK] = &fork_source,
	[CAPTURE_COPY] = &copy_source,
	[CAPTURE_EVENTS] = &events_source,
};

void heap_pass_deinit(struct heap_pass *pass)
{
	heap_reader_destroy(TAKE_PTR(pass->reader));
	layered_memory_close(&pass->memory.memory);
	heap_dump_destroy(TAKE_PTR(pass->dump));
}

void heap_pass_report(const struct heap_pass *pass, enum capture_phase phase, double fraction)
{
	struct capture_news news = { .phase = phase,
				     .permille = (uint32_t)(MIN(fraction, 1) * 1000),
				     .paused_ns = pass->pauses.total_ns,
				     .charged_target = pass->charged_target };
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

struct error *heap_pass_ask_for_fd(const struct heap_pass *pass, enum walker_message kind,
				   const struct record_type *type, const void *argument, int *ret)
{
	_cleanup_message_ struct message answer = { 0 };
	TRY(ask_supervisor(pass, kind, type, argument, &answer));
	*ret = TAKE_FD(answer.fds[0]);
	return NULL;
}

static struct error *start_layout_reader(void *context, int *ret_channel)
{
	return heap_pass_ask_for_fd(context, WALKER_LAYOUT_READER, NULL, NULL, ret_channel);
}

static struct error *report_walk(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
	struct heap_pass *pass = context;
	heap_pass_report(pass, PHASE_WALKING, total_bytes ? (double)done_bytes / (double)total_bytes : 0);
	/* To read on in a copy that has been dropped would take its memory again. */
	return pass->tracer.has_image ? NULL : tracer_check_holding(&pass->tracer);
}

/* An image would lack such memory, or hold zeros in its place. */
static const char *find_unforkable_heap(const struct heap_pass *pass)
{
	const struct heap_range *ranges;
	size_t count, next = 0;
	heap_reader_ranges(pass->reader, &ranges, &count);
	const struct maps *maps = &pass->source->maps;
	for (const struct mapping *mapping = maps->items; mapping < maps->items + maps->count; mapping++) {

		while (next < count && ranges[next].end <= mapping->start)
			next++;
		bool holds_heap = next < count && ranges[next].start < mapping->end;
		if (holds_heap && mapping->flags & (MAPPING_DONT_FORK | MAPPING_WIPE_ON_FORK))
			return "its heap is marked to be left out of a fork";
	}
	return NULL;
}

/* An image would take huge pages that the target needs, and the kernel leaves them out of the size of a copy.
 */
static const char *find_huge_pages(const struct heap_pass *pass)
{
	const struct maps *maps = &pass->source->maps;
	for (const struct mapping *mapping = maps->items; mapping < maps->items + maps->count; mapping++) {
		if (mapping->flags & MAPPING_HUGETLB && !mapping->shared)
			return "it has private hugetlb pages";
	}
	return NULL;
}

struct error *heap_pass_attach(struct heap_pass *pass, int memory_fd)
{
	layered_memory_close(&pass->memory.memory);
	pass->memory.release = NULL;
	pass->memory.runtime_base = pass->orders->runtime_base;
	pass->memory.types_may_change = memory_fd == pass->source->memory_fd;
	TRY(layered_memory_push(&pass->memory.memory, memory_fd, NULL, 0));
	return pass->reader ? heap_reader_attach(pass->reader, &pass->memory)
			    : heap_reader_create(&pass->host, &pass->memory, &pass->reader);
}

/* Stops nothing. */
static struct error *survey(struct heap_pass *pass)
{

	TRY(heap_pass_attach(pass, pass->source->memory_fd));
	struct heap_estimate estimate;
	TRY(heap_reader_prepare(pass->reader, &estimate));
	const char *name_refusal =
		estimate.has_many_collectible
			? "it has too many collectible assemblies to read their names in the pause"
			: NULL;
	pass->needs = (struct heap_needs){
		.heap_bytes = estimate.heap_bytes,
		.committed_bytes = estimate.committed_bytes,
		.young_bytes = estimate.young_bytes,
		.layout_ns = estimate.layout_ns,
		.precopy_refusal = pass->needs.precopy_refusal ?: find_huge_pages(pass) ?: name_refusal,
		.fork_refusal = pass->needs.fork_refusal ?: find_huge_pages(pass) ?: find_unforkable_heap(pass),
	};
	return NULL;
}

static struct error *ask_for_plan(struct heap_pass *pass)
{
	_cleanup_message_ struct message answer = { 0 };
	TRY(ask_supervisor(pass, WALKER_PLAN, &heap_needs_record, &pass->needs, &answer));
	TRY(message_decode(&answer, &capture_plan_record, pass->arena, &pass->plan));
	if (pass->plan.method == CAPTURE_NONE)
		return error_new(ERROR_LIMIT, "%s", pass->plan.reason ?: "No method fits.");
	pass->plan.walker_bytes = MAX(pass->plan.walker_bytes, 1);
	pass->tracer.socket = answer.fd_count ? TAKE_FD(answer.fds[0]) : -1;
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
		units_duration((double)pass->plan.estimated_pause_ns / NS_PER_MS).text,
		plan_retry_advice(pass->arena, 2 * budget_ns) ?: "");
}

struct attempt heap_pass_rule_out(struct heap_pass *pass, const char **refusal, struct error *error)
{
	bool is_new = !*refusal && (*refusal = arena_strdup(pass->arena, error->message));
	return (struct attempt){ is_new ? ATTEMPT_NEXT_SOURCE : ATTEMPT_REFUSED, error };
}

struct attempt heap_pass_judge_reader(struct heap_pass *pass, struct error *error)
{
	if (!error)
		return (struct attempt){ ATTEMPT_DONE, NULL };
	switch (error->code) {
	case ERROR_INCONSISTENT:
		return (struct attempt){ ATTEMPT_RETRY, error };
	case ERROR_UNSUPPORTED:
	case ERROR_DENIED:
		return heap_pass_rule_out(pass, &pass->needs.stop_refusal, error);
	case ERROR_GONE:
		return (struct attempt){ ATTEMPT_TARGET_GONE, error };
	default:
		return (struct attempt){ ATTEMPT_REFUSED, error };
	}
}

static struct attempt try_once(struct heap_pass *pass)
{
	pass->tracer = (struct tracer_client){
		.socket = -1,
		.budget_ns = pass->orders->argument.max_pause_ms * NS_PER_MS,
		.tally = &pass->pauses,
	};
	struct error *error = pass->needs.stop_refusal ? NULL : survey(pass);
	if (error)
		return heap_pass_judge_reader(pass, error);
	error = ask_for_plan(pass);
	if (error)
		return (struct attempt){ ATTEMPT_REFUSED, error };
	const struct walker_source *source = sources[pass->plan.method];
	pass->charged_target |= source->charges_target;
	return source->read(pass);
}

/* The last drop rules `fork` out, so that the plan turns to the next source. */
static void recover_from_drop(struct heap_pass *pass, int drops, const struct error *error)
{
	if (drops >= MAX_DROPS)
		pass->needs.fork_refusal =
			arena_printf(pass->arena, "in each of %d tries, %s", drops, error->message);
	clock_sleep_ms(REST_AFTER_DROP_MS * drops);
	pass->avoid_gcs_until_ms = clock_monotonic_ms() + GC_WAIT_AFTER_DROP_MS;
}

static struct error *read_heap(struct heap_pass *pass)
{
	for (int retries = 0, drops = 0;;) {
		struct attempt attempt = try_once(pass);
		pass->outcome = attempt.outcome;
		if (attempt.outcome == ATTEMPT_OVERRAN)
			return explain_overrun(pass, attempt.error);
		if (attempt.outcome == ATTEMPT_DROPPED)
			recover_from_drop(pass, ++drops, attempt.error);
		else if (attempt.outcome != ATTEMPT_NEXT_SOURCE &&
			 (attempt.outcome != ATTEMPT_RETRY || ++retries == MAX_ATTEMPTS))
			return attempt.error;
		error_destroy(attempt.error);
		heap_pass_report(pass, PHASE_PREPARING, 0);
	}
}

static struct error *observe(struct heap_pass *pass)
{
	/* It lets the regions be told apart. */
	if (!pass->needs.stop_refusal)
		error_destroy(survey(pass));
	if (!pass->orders->argument.observe_only)
		return error_new(ERROR_DENIED, "%s", pass->orders->argument.rest_reason);
	return error_new(ERROR_DENIED, "This process is only observed, and reading its heap would pause it. "
				       "Watch it without --observe-only to have its heap read.");
}

static struct error *report_gaps(struct heap_pass *pass)
{
	_cleanup_buffer_ struct buffer gaps = { 0 };
	sources[pass->plan.method]->describe_gaps(pass, &gaps);
	TRY(buffer_check(&gaps));
	if (!gaps.size)
		return NULL;
	pass->part.state = PART_PARTIAL;
	TRY_ALLOC(pass->part.reason = arena_strdup(pass->arena, buffer_text(&gaps)));
	return NULL;
}

struct error *heap_pass_write(struct heap_pass *pass, struct snapshot_writer *writer)
{
	return pass->outcome == ATTEMPT_DONE ? sources[pass->plan.method]->write(pass, writer) : NULL;
}

struct error *heap_pass_run(struct heap_pass *pass)
{
	pass->outcome = ATTEMPT_REFUSED;
	pass->needs.stop_refusal = pass->orders->heap_refusal;
	pass->frozen_at_ns = pass->plan.estimated_pause_ns = UNKNOWN;
	pass->host = (struct heap_reader_host){
		.context = pass,
		.start_layout_reader = start_layout_reader,
		.progress = report_walk,
		.environment = (const char *)pass->orders->settings,
		.environment_size = pass->orders->settings_size,
		.container_limit_bytes = pass->orders->container_limit_bytes,
		.host_total_bytes = pass->orders->host_total_bytes,
		.values_bytes = pass->orders->argument.values_bytes,
		.values_fd = pass->values_fd,
		.runtime_major = (uint32_t)strtoul(pass->orders->process.runtime_version ?: "", NULL, 10),
	};
	if (pass->orders->process.kind == PROCESS_NATIVE) {
		pass->part = (struct capture_part){
			"heap", PART_NOT_APPLICABLE,
			"This is not a .NET process, or its runtime has not loaded yet."
		};
		return NULL;
	}

	heap_pass_report(pass, PHASE_PREPARING, 0);
	const struct capture_argument *argument = &pass->orders->argument;
	_cleanup_error_ struct error *error =
		argument->observe_only || argument->rest_reason ? observe(pass) : read_heap(pass);
	pass->part = (struct capture_part){ "heap", error ? PART_MISSING : PART_COMPLETE, NULL };
	if (!error)
		return report_gaps(pass);
	pass->frozen_at_ns = UNKNOWN;
	/* Some messages are whole sentences, and the rest are clauses. */
	bool is_sentence = error->message[0] && error->message[strlen(error->message) - 1] == '.';
	TRY_ALLOC(pass->part.reason = is_sentence
					      ? arena_strdup(pass->arena, error->message)
					      : arena_printf(pass->arena, "The heap could not be read: %s.",
							     error->message));
	return NULL;
}
