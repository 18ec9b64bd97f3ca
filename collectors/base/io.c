#include "base/io.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/units.h"
#include "base/util.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

struct error *io_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
		if (count < 0)
			return error_os(errno, "writing");
		done += (size_t)count;
	}
	return NULL;
}

/* `offset` is NULL to read at the descriptor's own position. */
static struct error *read_exactly(int fd, char *out, size_t size, const uint64_t *offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = offset ? pread(fd, out + done, size - done, (off_t)(*offset + done))
				       : read(fd, out + done, size - done);
		if (count < 0 && errno == EINTR)
			continue;
		if (count < 0)
			return error_os(errno, "reading");
		if (!count)
			return error_new(ERROR_GONE, "the input ended after %zu of %zu bytes", done, size);
		done += (size_t)count;
	}
	return NULL;
}

struct error *io_pread_exactly(int fd, void *out, size_t size, uint64_t offset)
{
	return read_exactly(fd, out, size, &offset);
}

struct error *io_read_all(int fd, size_t limit, struct buffer *out)
{
	for (size_t total = 0; total <= limit;) {
		size_t chunk = MIN(MAX(total, 4 * KIB), MIB);
		char *room = buffer_reserve(out, chunk);
		TRY_ALLOC(room);
		ssize_t count = TEMP_FAILURE_RETRY(read(fd, room, chunk));
		buffer_commit(out, count < 0 ? 0 : (size_t)count);
		if (count <= 0)
			return count ? error_os(errno, "reading") : NULL;
		total += (size_t)count;
	}
	return error_new(ERROR_LIMIT, "it is larger than the limit of %s", units_size(limit).text);
}

struct error *io_read_file(int dir_fd, const char *path, size_t limit, struct buffer *out)
{
	_cleanup_close_ int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		return error_os(errno, "opening %s", path);
	return error_wrap(io_read_all(fd, limit, out), "%s", path);
}

struct error *io_wait(int fd, short events, int timeout_ms)
{
	struct pollfd wanted = { .fd = fd, .events = events };
	double deadline = clock_monotonic_ms() + timeout_ms;
	for (int left = timeout_ms;;) {
		int ready = poll(&wanted, 1, left);
		if (ready > 0)
			return NULL;
		if (!ready)
			return error_new(ERROR_TIMEOUT, "no answer within %s",
					 units_duration(timeout_ms).text);
		if (errno != EINTR)
			return error_os(errno, "waiting");
		if (timeout_ms > 0)
			left = (int)MAX(deadline - clock_monotonic_ms(), 0);
	}
}

void *io_map_for_huge_pages(int fd, size_t size, int protection)
{
	size = align_up(size, (size_t)sysconf(_SC_PAGESIZE));
	char *room = mmap(NULL, size + HUGE_PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (room == MAP_FAILED)
		return NULL;
	size_t before = -(uintptr_t)room % HUGE_PAGE_BYTES;
	if (mmap(room + before, size, protection, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED) {
		munmap(room, size + HUGE_PAGE_BYTES);
		return NULL;
	}
	if (before)
		munmap(room, before);
	munmap(room + before + size, HUGE_PAGE_BYTES - before);
	return room + before;
}
