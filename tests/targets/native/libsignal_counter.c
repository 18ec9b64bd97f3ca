/*
 * Preloaded into any program, it counts signal 50, a real-time one, in the first 8 bytes of
 * $SIGNAL_COUNT_FILE.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define COUNTED_SIGNAL 50

static atomic_ulong *count;

static void count_signal(int signal)
{
	(void)signal;
	++*count;
}

__attribute__((constructor)) static void start_counting(void)
{
	int fd = open(getenv("SIGNAL_COUNT_FILE") ?: "", O_RDWR | O_CLOEXEC);
	count = mmap(NULL, sizeof(*count), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (count == MAP_FAILED)
		abort();
	close(fd);
	sigaction(COUNTED_SIGNAL, &(struct sigaction){ .sa_handler = count_signal, .sa_flags = SA_RESTART },
		  NULL);
}
