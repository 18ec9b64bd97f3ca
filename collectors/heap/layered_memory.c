#include "heap/layered_memory.h"

#include "base/cleanup.h"
#include "base/util.h"
#include "heap/page_cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { PAGE = 4096 };

static bool read_page(int fd, uint64_t address, char *page)
{
	struct memory_file file = memory_file(fd);
	return fd >= 0 && memory_peek(&file.reader, address, page, PAGE);
}

static bool is_blank(const char *page)
{
	return !page[0] && !memcmp(page, page + 1, PAGE - 1);
}

static bool find_page(const struct layered_memory *memory, uint64_t address, char *page)
{
	return (read_page(memory->fds[LAYER_SAVED], address, page) && !is_blank(page)) ||
	       read_page(memory->fds[LAYER_TARGET], address, page);
}

static size_t layered_read(const struct memory_reader *reader, uint64_t address, void *out, size_t size)
{
	const struct layered_memory *memory = CONTAINER_OF(reader, struct layered_memory, reader);
	struct memory_file target = memory_file(memory->fds[LAYER_TARGET]);
	if (memory->fds[LAYER_SAVED] < 0)
		return target.reader.read(&target.reader, address, out, size);
	char page[PAGE];
	size_t done = 0;
	while (done < size && find_page(memory, align_down(address + done, PAGE), page)) {
		size_t offset = (address + done) % PAGE, part = MIN(size - done, PAGE - offset);
		memcpy((char *)out + done, page + offset, part);
		done += part;
	}
	return done;
}

struct layered_memory layered_memory_empty(void)
{
	return (struct layered_memory){ { .read = layered_read }, { -1, -1 } };
}

void layered_memory_close(struct layered_memory *memory)
{
	for (int i = 0; i < LAYER_COUNT; i++)
		closep(&memory->fds[i]);
}

uint64_t layered_memory_save(struct layered_memory *memory, uint64_t start, uint64_t end)
{
	int *saved = &memory->fds[LAYER_SAVED];
	struct rlimit file_size;
	/* The file is sparse and vast, and writing past a limit is fatal. */
	if (*saved < 0 && !getrlimit(RLIMIT_FSIZE, &file_size) && file_size.rlim_cur == RLIM_INFINITY)
		*saved = memfd_create("collectible types", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	char page[PAGE];
	uint64_t first = align_down(start, PAGE), at = first;
	while (at < end && read_page(memory->fds[LAYER_TARGET], at, page) && !is_blank(page) &&
	       pwrite(*saved, page, PAGE, (off_t)at) == PAGE)
		at += PAGE;
	return at - first;
}

void layered_memory_seal(struct layered_memory *memory)
{
	int *saved = &memory->fds[LAYER_SAVED];
	if (*saved >= 0 && fcntl(*saved, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) < 0)
		closep(saved);
}
