#include "base/arena.h"

#include "base/util.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_BLOCK (2 * KIB)
#define LARGEST_SHARED_BLOCK (64 * KIB)
#define OWN_MAPPING (256 * KIB)
#define HUGE_PAGES_FROM (8 * MIB)

struct arena_block {
	struct arena_block *next;
	size_t size, used; /* both include this header */
	_Alignas(max_align_t) unsigned char data[];
};

static struct arena_block *block_create(size_t size)
{
	struct arena_block *block;
	if (size < OWN_MAPPING) {
		block = calloc(1, size);
	} else {
		block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
			     -1, 0);
		if (block == MAP_FAILED)
			return NULL;
		if (size >= HUGE_PAGES_FROM)
			madvise(block, size, MADV_HUGEPAGE);
	}
	if (block)
		*block = (struct arena_block){ .size = size, .used = sizeof(*block) };
	return block;
}

static void block_destroy(struct arena_block *block)
{
	if (block->size < OWN_MAPPING)
		free(block);
	else
		munmap(block, block->size);
}

void arena_deinit(struct arena *arena)
{
	for (struct arena_block *block = arena->blocks, *next; block; block = next) {
		next = block->next;
		block_destroy(block);
	}
	*arena = (struct arena){ .limit = arena->limit };
}

/* Small allocations share the first block; one that needs a block of its own goes behind it. */
static struct arena_block *add_block(struct arena *arena, size_t bytes)
{
	size_t shared = MIN(MAX(arena->bytes, FIRST_BLOCK), LARGEST_SHARED_BLOCK);
	bool own = bytes > shared / 2;
	size_t size = own ? bytes + sizeof(struct arena_block) : shared;
	if (arena->limit && size > subtract_or_zero(arena->limit, arena->bytes))
		return NULL;
	struct arena_block *block = block_create(size);
	if (!block)
		return NULL;
	struct arena_block **place = own && arena->blocks ? &arena->blocks->next : &arena->blocks;
	block->next = *place;
	*place = block;
	arena->bytes += size;
	return block;
}

void *arena_alloc(struct arena *arena, size_t count, size_t item_size)
{
	size_t bytes;
	if (__builtin_mul_overflow(count, item_size, &bytes) || bytes > SIZE_MAX / 2)
		return NULL;
	bytes = align_up(bytes, _Alignof(max_align_t));
	struct arena_block *block = arena->blocks;
	if (!block || bytes > block->size - block->used)
		block = add_block(arena, bytes);
	if (!block)
		return NULL;
	block->used += bytes;
	return (unsigned char *)block + block->used - bytes;
}

void arena_trim(struct arena *arena, void *allocation, size_t bytes)
{
	struct arena_block *block = arena->blocks;
	while (block && block->data != allocation)
		block = block->next;
	size_t size = align_up(MAX(bytes + sizeof(*block), OWN_MAPPING), (size_t)getpagesize());
	if (!block || size >= block->size || munmap((char *)block + size, block->size - size) < 0)
		return;
	arena->bytes -= block->size - size;
	block->size = block->used = size;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t item_size)
{
	void *copy = arena_alloc(arena, count, item_size);
	if (copy && count)
		memcpy(copy, items, count * item_size);
	return copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_alloc(arena, length + 1, 1);
	if (copy && length)
		memcpy(copy, text, length);
	return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	int length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	char *text = length < 0 ? NULL : arena_alloc(arena, (size_t)length + 1, 1);
	if (!text)
		return NULL;
	va_start(arguments, format);
	vsnprintf(text, (size_t)length + 1, format, arguments);
	va_end(arguments);
	return text;
}

void arena_adopt(struct arena *arena, struct arena *from)
{
	struct arena_block **end = &arena->blocks;
	while (*end)
		end = &(*end)->next;
	*end = from->blocks;
	arena->bytes += from->bytes;
	*from = (struct arena){ .limit = from->limit };
}
