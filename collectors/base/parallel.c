#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>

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

static void *take_tasks(void *argument)
{
	struct tasks *tasks = argument;
	for (size_t index; (index = tasks->next++) < tasks->count;)
		tasks->task(tasks->context, index);
	return NULL;
}

/* Linux gives each thread a niceness of its own. */
static void *take_tasks_humbly(void *argument)
{
	setpriority(PRIO_PROCESS, 0, MAX(getpriority(PRIO_PROCESS, 0), LOW_PRIORITY_NICENESS));
	return take_tasks(argument);
}

/* The first task is always the caller's. */
static void run(struct tasks tasks, size_t thread_count, void *(*helper)(void *tasks))
{
	pthread_t threads[PARALLEL_MAX_THREADS];
	size_t started = 0;
	if (!tasks.count)
		return;
	tasks.next = 1;
	while (started + 1 < MIN(thread_count, tasks.count) &&
	       !pthread_create(&threads[started], NULL, helper, &tasks))
		started++;
	tasks.task(tasks.context, 0);
	take_tasks(&tasks);
	while (started)
		pthread_join(threads[--started], NULL);
}

void run_in_parallel(size_t count, parallel_task *task, void *context)
{
	run((struct tasks){ count, task, context, 0 }, parallel_threads(), take_tasks_humbly);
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
	run((struct tasks){ count, task, context, 0 }, parallel_threads(), take_tasks);
}

void run_side_by_side(parallel_task *task, void *context)
{
	run((struct tasks){ 2, task, context, 0 }, 2, take_tasks);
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
