#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/starvation.h"
#include "base/util.h"

/* Below this, a part saves less than a thread costs. */
#define MIN_PART_SIZE ((size_t)50000)
#define LOW_PRIORITY_NICENESS 10

static size_t thread_limit = PARALLEL_MAX_THREADS;

size_t parallel_threads(void)
{
	cpu_set_t allowed;
	/* It fails where there are too many for the set. */
	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return thread_limit;
	return MIN((size_t)CPU_COUNT(&allowed), thread_limit);
}

void parallel_limit_threads(size_t count)
{
	thread_limit = MAX(MIN(count, (size_t)PARALLEL_MAX_THREADS), (size_t)1);
}

struct tasks {
	size_t count;
	parallel_task *task;
	void *context;
	atomic_size_t next;
};

/* For each of the threads of low priority that a run may have: until when it is not started. */
static _Atomic uint64_t rests_until_ns[PARALLEL_MAX_THREADS];
static _Thread_local _Atomic uint64_t *own_rest;

void parallel_end_stint(struct stint stint)
{
	uint64_t rest_ns = own_rest ? stint_end(stint) : 0;
	if (rest_ns)
		*own_rest = clock_monotonic_ns() + rest_ns;
}

bool parallel_nap(void)
{
	if (!own_rest || *own_rest < clock_monotonic_ns())
		return false;
	clock_sleep_ms(1);
	return true;
}

struct helper {
	pthread_t thread;
	struct tasks *tasks;
	_Atomic uint64_t *rest; /* NULL if it keeps the caller's priority */
};

static void take_tasks(struct tasks *tasks)
{
	for (size_t index; (index = tasks->next++) < tasks->count;)
		tasks->task(tasks->context, index);
}

/* Linux gives each thread a niceness of its own. */
static void *help(void *argument)
{
	const struct helper *helper = argument;
	struct tasks *tasks = helper->tasks;
	if (!(own_rest = helper->rest)) {
		take_tasks(tasks);
		return NULL;
	}
	setpriority(PRIO_PROCESS, 0, MAX(getpriority(PRIO_PROCESS, 0), LOW_PRIORITY_NICENESS));
	for (size_t index; (index = tasks->next++) < tasks->count;) {
		struct stint stint = stint_begin();
		tasks->task(tasks->context, index);
		parallel_end_stint(stint);
		while (tasks->next < tasks->count && parallel_nap())
			continue;
	}
	return NULL;
}

/* The first task is always the caller's. */
static void run(struct tasks tasks, size_t thread_count, bool is_humble)
{
	struct helper helpers[PARALLEL_MAX_THREADS];
	size_t started = 0;
	if (!tasks.count)
		return;
	tasks.next = 1;
	for (size_t i = 1; i < thread_count && started + 1 < tasks.count; i++) {
		struct helper *helper = &helpers[started];
		*helper = (struct helper){ .tasks = &tasks, .rest = is_humble ? &rests_until_ns[i] : NULL };
		started += (!is_humble || *helper->rest < clock_monotonic_ns()) &&
			   !pthread_create(&helper->thread, NULL, help, helper);
	}
	tasks.task(tasks.context, 0);
	take_tasks(&tasks);
	while (started)
		pthread_join(helpers[--started].thread, NULL);
}

void run_in_parallel(size_t count, parallel_task *task, void *context)
{
	run((struct tasks){ count, task, context, 0 }, parallel_threads(), true);
}

struct attempts {
	struct error *(*task)(void *context, size_t index);
	void *context;
	_Atomic(struct error *) error;
};

static void attempt(void *context, size_t index)
{
	struct attempts *attempts = context;
	struct error *error = attempts->error ? NULL : attempts->task(attempts->context, index);
	if (error && !atomic_compare_exchange_strong(&attempts->error, &(struct error *){ NULL }, error))
		error_destroy(error);
}

struct error *try_in_parallel(size_t count, struct error *(*task)(void *context, size_t index), void *context)
{
	struct attempts attempts = { task, context, NULL };
	run_in_parallel(count, attempt, &attempts);
	return attempts.error;
}

void run_urgently(size_t count, parallel_task *task, void *context)
{
	run((struct tasks){ count, task, context, 0 }, parallel_threads(), false);
}

void run_side_by_side(parallel_task *task, void *context)
{
	run((struct tasks){ 2, task, context, 0 }, 2, false);
}

struct division {
	void (*work)(void *context, struct part part);
	void *context;
	size_t count, part_count;
};

static void run_part(void *context, size_t index)
{
	const struct division *division = context;
	division->work(division->context,
		       (struct part){ index, division->count * index / division->part_count,
				      division->count * (index + 1) / division->part_count });
}

size_t run_in_parts(size_t count, void (*work)(void *context, struct part part), void *context)
{
	struct division division = { work, context, count,
				     MAX(MIN(count / MIN_PART_SIZE, (size_t)MAX_PARTS), (size_t)1) };
	run_in_parallel(division.part_count, run_part, &division);
	return division.part_count;
}

struct keeping {
	size_t (*keep)(void *context, struct part part, void *out);
	void *context;
	char *items;
	size_t item_size;
	size_t firsts[MAX_PARTS], kept[MAX_PARTS];
};

static void keep_part(void *context, struct part part)
{
	struct keeping *keeping = context;
	keeping->firsts[part.index] = part.first;
	keeping->kept[part.index] =
		keeping->keep(keeping->context, part, keeping->items + part.first * keeping->item_size);
}

size_t keep_in_parts(size_t count, size_t (*keep)(void *context, struct part part, void *out), void *context,
		     void *items, size_t item_size)
{
	struct keeping keeping = { .keep = keep, .context = context, .items = items, .item_size = item_size };
	size_t part_count = run_in_parts(count, keep_part, &keeping), total = 0;
	for (size_t i = 0; i < part_count; total += keeping.kept[i++]) {
		if (keeping.kept[i] && total != keeping.firsts[i])
			memmove(keeping.items + total * item_size,
				keeping.items + keeping.firsts[i] * item_size, keeping.kept[i] * item_size);
	}
	return total;
}
