#include "base/parallel.h"

#include <pthread.h>
#include <string.h>

/* Below this, starting a thread costs more than it saves. */
#define MIN_SPLIT_COUNT 100000

void run_in_parallel(void *(*work)(void *argument), void *here, void *there)
{
	pthread_t thread;
	int failed = pthread_create(&thread, NULL, work, there);
	work(here);
	if (failed)
		work(there);
	else
		pthread_join(thread, NULL);
}

struct task {
	void (*work)(void *context, struct half half);
	void *context;
	struct half half;
};

static void *run_task(void *argument)
{
	const struct task *task = argument;
	task->work(task->context, task->half);
	return NULL;
}

void run_in_halves(size_t count, void (*work)(void *context, struct half half), void *context)
{
	if (count < MIN_SPLIT_COUNT)
		work(context, (struct half){ 0, 0, count });
	else
		run_in_parallel(run_task, &(struct task){ work, context, { 0, 0, count / 2 } },
				&(struct task){ work, context, { 1, count / 2, count } });
}

struct keeping {
	size_t (*keep)(void *context, struct half half, void *out);
	void *context;
	char *items;
	size_t item_size;
	size_t firsts[2], kept[2];
};

static void keep_half(void *context, struct half half)
{
	struct keeping *keeping = context;
	keeping->firsts[half.index] = half.first;
	keeping->kept[half.index] =
		keeping->keep(keeping->context, half, keeping->items + half.first * keeping->item_size);
}

size_t keep_in_halves(size_t count, size_t (*keep)(void *context, struct half half, void *out), void *context,
		      void *items, size_t item_size)
{
	struct keeping keeping = { .keep = keep, .context = context, .items = items, .item_size = item_size };
	run_in_halves(count, keep_half, &keeping);
	if (keeping.kept[1] && keeping.kept[0] != keeping.firsts[1])
		memmove(keeping.items + keeping.kept[0] * item_size,
			keeping.items + keeping.firsts[1] * item_size, keeping.kept[1] * item_size);
	return keeping.kept[0] + keeping.kept[1];
}
