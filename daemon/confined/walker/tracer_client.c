#include "walker/tracer_client.h"

#include <poll.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "tracer/protocol.h"

void pause_tally_add(struct pause_tally *tally, uint64_t duration_ns)
{
	tally->longest_ns = MAX(tally->longest_ns, duration_ns);
	tally->total_ns += duration_ns;
	tally->count++;
}

/* For a pause that the tracer did not report, our own clock gives an upper bound. */
static uint64_t tally_broken_pause(struct tracer_client *tracer)
{
	if (!tracer->asked_to_stop_ns)
		return 0;
	uint64_t duration = clock_monotonic_ns() - TAKE(tracer->asked_to_stop_ns, 0);
	pause_tally_add(tracer->tally, duration);
	return duration;
}

static enum attempt_outcome outcome_of(const struct tracer_client *tracer, const struct error *error)
{
	switch (error->code) {
	case ERROR_UNSUPPORTED:
	case ERROR_DENIED:
		return ATTEMPT_NEXT_SOURCE;
	case ERROR_TIMEOUT:
		return ATTEMPT_OVERRAN;
	case ERROR_INCONSISTENT:
		return ATTEMPT_RETRY;
	case ERROR_LIMIT:
	case ERROR_GONE:
		return tracer->has_image ? ATTEMPT_DROPPED : ATTEMPT_REFUSED;
	default:
		return ATTEMPT_REFUSED;
	}
}

static struct error *note_failure(struct tracer_client *tracer, struct error *error)
{
	if (tally_broken_pause(tracer) >= tracer->budget_ns && error->code == ERROR_GONE) {
		error_destroy(error);
		error = error_new(ERROR_TIMEOUT, "the tracer's timer ended it");
	}
	if (tracer->has_image && error->code == ERROR_GONE) {
		error_destroy(error);
		error = error_new(ERROR_GONE, "its image was lost");
	}
	tracer->outcome = outcome_of(tracer, error);
	return error;
}

static struct error *ask(struct tracer_client *tracer, enum tracer_message kind,
			 const struct record_type *type, const void *argument, struct message *answer)
{
	/* A tracer that has given up leaves its reason to be read, although nothing can be sent to it. */
	error_destroy(message_send(tracer->socket, kind, type, argument));
	struct error *error = message_receive(tracer->socket, TRACER_MESSAGE_LIMIT, -1, answer);
	return error ? note_failure(tracer, error) : NULL;
}

static struct error *ask_to_resume(struct tracer_client *tracer, enum tracer_message kind,
				   const struct record_type *type, const void *argument,
				   struct message *answer)
{
	_cleanup_arena_ struct arena arena = { 0 };
	struct tracer_pause pause;
	TRY(ask(tracer, kind, type, argument, answer));
	TRY(message_decode(answer, &tracer_pause_record, &arena, &pause));
	tracer->asked_to_stop_ns = 0;
	pause_tally_add(tracer->tally, pause.duration_ns);
	return NULL;
}

struct error *tracer_prepare(struct tracer_client *tracer, int *ret_copy)
{
	_cleanup_message_ struct message answer = { 0 };
	TRY(ask(tracer, TRACER_PREPARE, NULL, NULL, &answer));
	*ret_copy = answer.fd_count ? TAKE_FD(answer.fds[0]) : -1;
	return NULL;
}

struct error *tracer_stop(struct tracer_client *tracer, uint64_t *ret_at_ns, bool *ret_server_gc_awake)
{
	_cleanup_message_ struct message answer = { 0 };
	_cleanup_arena_ struct arena arena = { 0 };
	struct tracer_stop stop;
	tracer->asked_to_stop_ns = clock_monotonic_ns();
	TRY(ask(tracer, TRACER_STOP, NULL, NULL, &answer));
	TRY(message_decode(&answer, &tracer_stop_record, &arena, &stop));
	*ret_at_ns = stop.at_ns;
	*ret_server_gc_awake = stop.server_gc_awake;
	return NULL;
}

struct error *tracer_resume(struct tracer_client *tracer)
{
	_cleanup_message_ struct message answer = { 0 };
	return ask_to_resume(tracer, TRACER_RESUME, NULL, NULL, &answer);
}

struct error *tracer_fork(struct tracer_client *tracer, int *ret_memory, int *ret_maps)
{
	_cleanup_message_ struct message answer = { 0 };
	tracer->has_image = true;
	TRY(ask_to_resume(tracer, TRACER_FORK, NULL, NULL, &answer));
	if (answer.fd_count != 2)
		return error_new(ERROR_CORRUPT, "the tracer gave no image");
	*ret_memory = TAKE_FD(answer.fds[0]);
	*ret_maps = TAKE_FD(answer.fds[1]);
	return NULL;
}

struct error *tracer_copy(struct tracer_client *tracer, const struct heap_range *ranges, size_t count)
{
	_cleanup_message_ struct message answer = { 0 };
	struct tracer_ranges request = { ranges, count };
	return ask_to_resume(tracer, TRACER_COPY, &tracer_ranges_record, &request, &answer);
}

struct error *tracer_round(struct tracer_client *tracer, uint64_t *ret_bytes)
{
	_cleanup_message_ struct message answer = { 0 };
	_cleanup_arena_ struct arena arena = { 0 };
	struct tracer_round round;
	TRY(ask(tracer, TRACER_ROUND, NULL, NULL, &answer));
	TRY(message_decode(&answer, &tracer_round_record, &arena, &round));
	*ret_bytes = round.copied_bytes;
	return NULL;
}

struct error *tracer_last_round(struct tracer_client *tracer)
{
	_cleanup_message_ struct message answer = { 0 };
	return ask_to_resume(tracer, TRACER_LAST_ROUND, NULL, NULL, &answer);
}

struct error *tracer_contents(struct tracer_client *tracer, struct arena *arena, struct tracer_contents *ret)
{
	_cleanup_message_ struct message answer = { 0 };
	TRY(ask(tracer, TRACER_CONTENTS, NULL, NULL, &answer));
	return message_decode(&answer, &tracer_contents_record, arena, ret);
}

struct error *tracer_threads(struct tracer_client *tracer, struct arena *arena,
			     const struct thread_state **ret, size_t *ret_count)
{
	_cleanup_message_ struct message answer = { 0 };
	struct tracer_threads threads;
	TRY(ask(tracer, TRACER_THREADS, NULL, NULL, &answer));
	TRY(message_decode(&answer, &tracer_threads_record, arena, &threads));
	*ret = (const struct thread_state *)threads.bytes;
	*ret_count = threads.size / sizeof(**ret);
	return NULL;
}

void tracer_release(const struct tracer_client *tracer, const struct heap_range *ranges, size_t count)
{
	error_destroy(message_send(tracer->socket, TRACER_RELEASE, &tracer_ranges_record,
				   &(struct tracer_ranges){ ranges, count }));
}

struct error *tracer_confirm(struct tracer_client *tracer)
{
	_cleanup_message_ struct message answer = { 0 };
	return ask(tracer, TRACER_CONFIRM, NULL, NULL, &answer);
}

struct error *tracer_check_holding(struct tracer_client *tracer)
{
	struct pollfd news = { tracer->socket, POLLIN, 0 };
	if (poll(&news, 1, 0) <= 0)
		return NULL;
	_cleanup_message_ struct message reason = { 0 };
	struct error *error = message_receive(tracer->socket, 0, -1, &reason);
	return error ? note_failure(tracer, error) : NULL;
}

void tracer_close(struct tracer_client *tracer)
{
	closep(&tracer->socket);
	tally_broken_pause(tracer);
}
