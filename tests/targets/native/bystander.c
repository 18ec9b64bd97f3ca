/* Prints END_US:LENGTH_US for each time that it could not run for 5 ms. At real-time priority, that is the
 * machine's doing. */
#include <sched.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static long long now_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

int main(void)
{
	/* At any other priority, its gaps could be the doing of what is measured. */
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 50 }) < 0) {
		puts("refused");
		return 0;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts("ready");
	for (long long last = now_us(), now;; last = now) {
		usleep(1000);
		if ((now = now_us()) - last > 5000)
			printf("%lld:%lld\n", now, now - last);
	}
}
