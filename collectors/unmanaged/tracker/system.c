#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "unmanaged/tracker/tracker.h"

long system_call(long number, long a, long b, long c, long d)
{
	int saved = errno;
	long result = syscall(number, a, b, c, d, -1L, 0L);
	if (result == -1)
		result = -errno;
	errno = saved;
	return result;
}

void *system_map(size_t size)
{
	long start =
		system_call(SYS_mmap, 0, (long)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
	return start < 0 ? NULL : (void *)start;
}

void system_unmap(void *start, size_t size)
{
	if (start)
		system_call(SYS_munmap, (long)start, (long)size, 0, 0);
}

void system_clear(void *start, size_t size)
{
	size_t whole = size & ~(TRACKER_PAGE - 1);
	if (system_call(SYS_madvise, (long)start, (long)whole, MADV_DONTNEED, 0) < 0)
		whole = 0; /* the program has locked its memory */
	memset((char *)start + whole, 0, size - whole);
}

/*
 * The kernel copies the signal set in before it finds `how` invalid, so this tests the word and changes
 * nothing.
 */
bool system_readable(uintptr_t word)
{
	return word && system_call(SYS_rt_sigprocmask, -1, (long)word, 0, sizeof(uint64_t)) == -EINVAL;
}
