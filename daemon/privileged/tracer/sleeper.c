#include "tracer/sleeper.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "process/threads.h"
#include "tracer/deadline.h"

#define ROUNDS 20
#define ROUND_GAP_MS 5

struct loan {
	const struct sleeper_terms *terms;
	sleeper_use *use;
	void *context;
	bool is_done;
};

static bool is_in_call(const struct process *process, pid_t tid, long call)
{
	char path[48];
	snprintf(path, sizeof(path), "task/%d/syscall", tid);
	_cleanup_buffer_ struct buffer text = { 0 };
	_cleanup_error_ struct error *unreadable = process_read_entry(process, path, &text);
	return !unreadable && strtol(buffer_text(&text), NULL, 10) == call;
}

static struct error *stop_and_use(struct loan *loan, struct tracee *thread)
{
	const struct process *process = loan->terms->injector->process;
	bool exists;
	TRY(tracee_interrupt(process, thread->tid, &exists));
	if (!exists)
		return NULL;
	TRY(tracee_await_interrupt(process, thread));
	if (!inject_prefers(thread, NULL))
		return NULL;
	TRY(process_check_identity(process, loan->terms->identity));
	loan->is_done = true;
	return loan->use(loan->terms->injector, thread, loan->context);
}

static struct error *try_threads_in_call(struct loan *loan, long call)
{
	const struct process *process = loan->terms->injector->process;
	_cleanup_free_ pid_t *tids = NULL;
	size_t count;
	TRY(process_list_tids(process, &tids, &count));
	for (size_t i = 0; i < count && !loan->is_done; i++) {
		if (!is_in_call(process, tids[i], call))
			continue;
		struct tracee thread = { .tid = tids[i] };
		deadline_arm(loan->terms->budget_ns, loan->terms->grace_ns);
		struct error *error = stop_and_use(loan, &thread);
		tracee_release(&thread);
		/* After a failure the thread may be yet to stop, so the timers stay until we exit. */
		if (error)
			return error;
		deadline_disarm();
	}
	return NULL;
}

struct error *sleeper_borrow(const struct sleeper_terms *terms, sleeper_use *use, void *context)
{
	struct loan loan = { terms, use, context, false };
	TRY(tracee_check_untouched(terms->injector->process));
	for (int round = 0; round < ROUNDS; round++) {
		TRY(try_threads_in_call(&loan, SYS_futex));
		if (!loan.is_done)
			TRY(try_threads_in_call(&loan, SYS_restart_syscall));
		if (loan.is_done)
			return NULL;
		clock_sleep_ms(ROUND_GAP_MS);
	}
	return error_new(ERROR_UNSUPPORTED, "it has no sleeping thread");
}
