#include "base/clock.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

uint64_t clock_monotonic_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

double clock_monotonic_ms(void)
{
	return (double)clock_monotonic_ns() / 1e6;
}

int64_t clock_wall_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void clock_sleep_ms(double ms)
{
	int64_t ns = ms > 0 ? (int64_t)(ms * 1e6) : 0;
	struct timespec left = { ns / 1000000000, ns % 1000000000 };
	while (nanosleep(&left, &left) && errno == EINTR)
		continue;
}

const char *clock_format(int64_t wall_ms, char out[CLOCK_TEXT_SIZE])
{
	int ms = (int)((wall_ms % 1000 + 1000) % 1000);
	time_t seconds = wall_ms / 1000 - (wall_ms % 1000 < 0);
	struct tm utc = { 0 };
	gmtime_r(&seconds, &utc);
	size_t length = strftime(out, CLOCK_TEXT_SIZE, "%Y-%m-%dT%H:%M:%S", &utc);
	snprintf(out + length, CLOCK_TEXT_SIZE - length, ".%03dZ", ms);
	return out;
}
