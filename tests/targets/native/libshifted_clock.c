/* Preloaded, it moves the wall clock by the seconds written in the file that CLOCK_SHIFT_FILE names. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *shift_seconds;

__attribute__((constructor)) static void map_shift(void)
{
	const char *path = getenv("CLOCK_SHIFT_FILE");
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return;
	void *mapped = mmap(NULL, sizeof(int64_t), PROT_READ, MAP_SHARED, fd, 0);
	shift_seconds = mapped == MAP_FAILED ? NULL : mapped;
	close(fd);
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
	if (result == 0 && clock_id == CLOCK_REALTIME && shift_seconds)
		tp->tv_sec += *shift_seconds;
	return result;
}
