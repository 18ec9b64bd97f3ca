/* Work for two threads. More would take processors from the application that we watch. */
#pragma once

#include <pthread.h>

/* Calls `work` with each argument, side by side if a thread can be had, else one after the other. */
static inline void run_in_parallel(void *(*work)(void *argument), void *here, void *there)
{
	pthread_t thread;
	int failed = pthread_create(&thread, NULL, work, there);
	work(here);
	if (failed)
		work(there);
	else
		pthread_join(thread, NULL);
}
