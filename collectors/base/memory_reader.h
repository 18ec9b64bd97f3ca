/* The one way to read a target's memory, whether it is live, an image, a copy or a test's array. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Embed one as the first member of a struct that holds its state. */
struct memory_reader {
	/* Returns the bytes read: fewer than `size` where memory ends or the process is gone. */
	size_t (*read)(const struct memory_reader *reader, uint64_t address, void *out, size_t size);
	/* Optional, for bytes that we hold already: those at `address`, and how many follow; or NULL. */
	const void *(*view)(const struct memory_reader *reader, uint64_t address, size_t *ret_size);
};

/* All of it or an ERROR_CORRUPT that gives the address and `what` was being read. */
struct error *memory_read(const struct memory_reader *reader, uint64_t address, void *out, size_t size,
			  const char *what);

/* Over /proc/PID/mem, which leaves copy-on-write pages shared. Borrows the descriptor. */
struct memory_file {
	struct memory_reader reader;
	int fd;
};
struct memory_file memory_file(int fd);

/* Over local bytes that stand for those at `address`. Borrows them. */
struct memory_array {
	struct memory_reader reader;
	uint64_t address;
	const void *bytes;
	size_t size;
};
struct memory_array memory_array(uint64_t address, const void *bytes, size_t size);
