/* Whole reads and writes on blocking descriptors. EINTR is retried. */
#pragma once

#include "base/buffer.h"
#include "base/util.h"

struct error *io_write_all(int fd, const void *bytes, size_t size);

struct error *io_pread_exactly(int fd, void *out, size_t size, uint64_t offset);

/* Appends everything up to the end of input; more than `limit` bytes is ERROR_LIMIT. */
struct error *io_read_all(int fd, size_t limit, struct buffer *out);
/* Likewise for a file that we trust to be what its path says, such as one in /proc. */
struct error *io_read_file(int dir_fd, const char *path, size_t limit, struct buffer *out);

/* Waits for poll's `events`, a hang-up or an error; else ERROR_TIMEOUT. A negative timeout is none. */
struct error *io_wait(int fd, short events, int timeout_ms);

/* Maps a file, shared, at an address where the kernel can use huge pages. NULL on failure, with errno set. */
void *io_map_for_huge_pages(int fd, size_t size, int protection);
