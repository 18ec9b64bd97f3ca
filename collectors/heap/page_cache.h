/*
 * Keeps the pages of a target that small reads touch. Runtime structures are read a few words at a
 * time, and a system call for each would cost more than all else. Not thread-safe.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/memory_reader.h"

struct page_cache {
	struct memory_reader reader;
	const struct memory_reader *source;
	struct map pages; /* address -> local bytes, or 0 where the source has none */
	struct arena arena;
};

/* Borrows `source`. */
struct page_cache page_cache_over(const struct memory_reader *source);
/* Forgets every page, and frees all. The cache stays usable. */
void page_cache_clear(struct page_cache *cache);

/* False unless all of it could be read. */
static inline bool memory_peek(const struct memory_reader *reader, uint64_t address, void *out, size_t size)
{
	return reader->read(reader, address, out, size) == size;
}

/* The word at `address`, or 0 where there is none. */
static inline uint64_t memory_word(const struct memory_reader *reader, uint64_t address)
{
	uint64_t word = 0;
	return memory_peek(reader, address, &word, sizeof(word)) ? word : 0;
}
