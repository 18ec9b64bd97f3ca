/*
 * Room for the target's memory in ours: a memfd that the tracer fills, since it alone may use
 * process_vm_readv, and that the walker then reads.
 */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "heap/layered_memory.h"

struct copy {
	int fd;
	char *bytes;
	uint64_t capacity;
	pid_t pid; /* whose memory is read, and through what file if it must be so; else -1 */
	int memory_fd;
	atomic_bool is_dropped;
};

#define COPY_INIT ((struct copy){ .fd = -1, .memory_fd = -1 })

struct error *copy_init(struct copy *copy, uint64_t capacity);
/* Makes the first bytes resident now, so that the pause need not. */
void copy_populate(struct copy *copy, uint64_t bytes);
/* Frees its pages, whoever else has it open, and ends what is filling it. Any thread may call this. */
void copy_drop(struct copy *copy);
/* Once it is filled. It can still be dropped. */
void copy_unmap(struct copy *copy);
void copy_deinit(struct copy *copy);

/* Names the process or thread that copy_read() reads. */
void copy_aim(struct copy *copy, pid_t pid);
/* Gives the bytes read, which are fewer where a page cannot be. Thread-safe. */
uint64_t copy_read(const struct copy *copy, struct memory_extent extent);

/*
 * Reads the ranges of a stopped target, one after another, with several processors. Fails with ERROR_TIMEOUT
 * at the deadline, and with ERROR_INCONSISTENT when the ranges no longer fit or cannot all be read.
 */
struct error *copy_fill(struct copy *copy, pid_t pid, const struct heap_range *ranges, size_t count);
