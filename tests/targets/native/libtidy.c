/* Frees all that it takes, on several threads. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_THREADS = 64 };

struct work {
	long pairs, held; /* the second is a power of two */
};

long tidy(int threads, long pairs);
long tidy_wide(int threads, long pairs);

static void *allocate_and_free(void *argument)
{
	const struct work work = *(const struct work *)argument;
	void **held = calloc((size_t)work.held, sizeof(*held));
	for (long i = 0; i < work.pairs; i++) {
		void *volatile *block = &held[i & (work.held - 1)];
		free(*block);
		*block = malloc(16 + (size_t)(i % 8) * 24);
	}
	for (long i = 0; i < work.held; i++)
		free(held[i]);
	free(held);
	return NULL;
}

static long run(int threads, struct work work)
{
	pthread_t ids[MAX_THREADS];
	struct timespec start, end;
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 0; i < threads; i++)
		if (pthread_create(&ids[i], NULL, allocate_and_free, &work))
			abort();
	for (int i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
}

/* Each thread makes `pairs` calls of malloc and of free. These return the nanoseconds that it took. */
long tidy(int threads, long pairs)
{
	return run(threads, (struct work){ pairs, 256 });
}

/* Holds up to a million blocks on each thread. */
long tidy_wide(int threads, long pairs)
{
	return run(threads, (struct work){ pairs, 1 << 20 });
}
