#include "tracer/copy.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "base/cleanup.h"
#include "base/io.h"
#include "base/parallel.h"
#include "base/util.h"
#include "base/vector.h"
#include "tracer/deadline.h"

#define PIECE_BYTES MIB
#define POPULATE_BYTES (8 * MIB)
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

struct population {
	const struct copy *copy;
	uint64_t size;
};

static void touch(char *bytes, uint64_t size, uint64_t step)
{
	for (uint64_t at = 0; at < size; at += step)
		((volatile char *)bytes)[at] = 0;
}

/* Huge pages are far quicker to map and to free. The kernel makes one only where there is a page already. */
static void populate(void *context, size_t index)
{
	const struct population *all = context;
	char *bytes = all->copy->bytes + index * POPULATE_BYTES;
	uint64_t size = MIN(all->size - index * POPULATE_BYTES, POPULATE_BYTES);
	if (all->copy->is_dropped)
		return;
	if (size == POPULATE_BYTES) {
		touch(bytes, size, HUGE_PAGE_BYTES);
		madvise(bytes, size, MADV_COLLAPSE);
	}
	if (madvise(bytes, size, MADV_POPULATE_WRITE) < 0)
		touch(bytes, size, 4 * KIB);
}

struct error *copy_init(struct copy *copy, uint64_t capacity)
{
	_cleanup_close_ int fd = memfd_create("heapwatch-copy", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	/* Sealed, or the walker could shrink it under our mapping, or grow it. */
	if (fd < 0 || ftruncate(fd, (off_t)capacity) < 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
		return error_os(errno, "making room for a copy of the heap");
	char *bytes = io_map_for_huge_pages(fd, capacity, PROT_READ | PROT_WRITE);
	if (!bytes)
		return error_os(errno, "mapping room for a copy of the heap");
	*copy = (struct copy){ TAKE_FD(fd), bytes, capacity, .memory_fd = -1 };
	return NULL;
}

void copy_populate(struct copy *copy, uint64_t bytes)
{
	struct population all = { copy, MIN(bytes, copy->capacity) };
	run_in_parallel(align_up(all.size, POPULATE_BYTES) / POPULATE_BYTES, populate, &all);
}

/* In pieces, since the kernel first unmaps all of a range, and only then frees any of it. */
void copy_drop(struct copy *copy)
{
	copy->is_dropped = true;
	for (uint64_t at = 0; at < copy->capacity; at += POPULATE_BYTES)
		fallocate(copy->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)at, POPULATE_BYTES);
}

void copy_unmap(struct copy *copy)
{
	if (copy->bytes)
		munmap(TAKE_PTR(copy->bytes), copy->capacity);
}

void copy_deinit(struct copy *copy)
{
	copy_unmap(copy);
	closep(&copy->fd);
	closep(&copy->memory_fd);
	*copy = COPY_INIT;
}

/* Some containers' seccomp profiles allow ptrace, but not process_vm_readv. The file is slower. */
void copy_aim(struct copy *copy, pid_t pid)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	closep(&copy->memory_fd);
	copy->pid = pid;
	copy->memory_fd =
		process_vm_readv(pid, NULL, 0, NULL, 0, 0) < 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

uint64_t copy_read(const struct copy *copy, struct memory_extent extent)
{
	struct iovec local = { copy->bytes + extent.offset, extent.size };
	struct iovec remote = { (void *)(uintptr_t)extent.address, extent.size };
	ssize_t done = copy->memory_fd < 0
			       ? process_vm_readv(copy->pid, &local, 1, &remote, 1, 0)
			       : pread(copy->memory_fd, local.iov_base, extent.size, (off_t)extent.address);
	return done < 0 ? 0 : (uint64_t)done;
}

struct job {
	struct copy *copy;
	VECTOR(struct memory_extent) pieces;
	atomic_size_t done;
	atomic_bool unreadable;
};

static struct error *split_into_pieces(struct job *job, const struct heap_range *ranges, size_t count)
{
	uint64_t offset = 0;
	for (const struct heap_range *range = ranges; range < ranges + count; range++) {
		if (range->end < range->start || range->end - range->start > job->copy->capacity - offset)
			return error_new(ERROR_INCONSISTENT, "the heap outgrew the room made for its copy");
		for (uint64_t at = range->start, size; at < range->end; at += size, offset += size) {
			size = MIN(range->end - at, PIECE_BYTES);
			TRY_ALLOC(vector_push(&job->pieces, (struct memory_extent){ at, size, offset }));
		}
	}
	return NULL;
}

static void copy_piece(void *context, size_t index)
{
	struct job *job = context;
	if (deadline_has_passed() || job->unreadable || job->copy->is_dropped)
		return;
	if (copy_read(job->copy, job->pieces.items[index]) != job->pieces.items[index].size)
		job->unreadable = true;
	job->done++;
}

static struct error *run(struct job *job)
{
	run_urgently(job->pieces.count, copy_piece, job);
	if (job->unreadable)
		return error_new(ERROR_INCONSISTENT, "part of the heap could not be read");
	size_t done = job->done;
	if (done < job->pieces.count)
		return error_new(ERROR_TIMEOUT, "%zu%% of what it needed had been copied",
				 done * 100 / MAX(job->pieces.count, (size_t)1));
	return NULL;
}

struct error *copy_fill(struct copy *copy, pid_t pid, const struct heap_range *ranges, size_t count)
{
	struct job job = { .copy = copy };
	copy_aim(copy, pid);
	struct error *error = split_into_pieces(&job, ranges, count) ?: run(&job);
	vector_deinit(&job.pieces);
	return error;
}
