/* Frees all that it takes, on several threads. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_THREADS = 64, HELD = 256 };

long tidy(int threads, long pairs);

static void *allocate_and_free(void *pairs)
{
	void *volatile held[HELD] = { NULL };
	for (long i = 0; i < *(const long *)pairs; i++) {
		free(held[i % HELD]);
		held[i % HELD] = malloc(16 + (size_t)(i % 8) * 24);
	}
	for (int i = 0; i < HELD; i++)
		free(held[i]);
	return NULL;
}

/* Each thread makes `pairs` calls of malloc and of free. Returns the nanoseconds that it took. */
long tidy(int threads, long pairs)
{
	pthread_t ids[MAX_THREADS];
	struct timespec start, end;
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 0; i < threads; i++)
		if (pthread_create(&ids[i], NULL, allocate_and_free, &pairs))
			abort();
	for (int i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
}
