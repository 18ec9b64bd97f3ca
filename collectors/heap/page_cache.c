#include "heap/page_cache.h"

#include "base/util.h"

#include <string.h>

enum { PAGE = 4096, MAX_PAGES = 8192, LARGE_READ = 4 * PAGE };

static const char *find_page(struct page_cache *cache, uint64_t address)
{
	const uint64_t *known = map_find(&cache->pages, address);
	if (known)
		return (const char *)(uintptr_t)*known;
	if (cache->pages.count == MAX_PAGES)
		page_cache_clear(cache);
	char *bytes = arena_alloc(&cache->arena, 1, PAGE);
	if (bytes && !memory_peek(cache->source, address, bytes, PAGE))
		bytes = NULL;
	return map_put(&cache->pages, address, (uintptr_t)bytes) ? bytes : NULL;
}

static size_t cached_read(const struct memory_reader *reader, uint64_t address, void *out, size_t size)
{
	struct page_cache *cache = CONTAINER_OF(reader, struct page_cache, reader);
	if (size >= LARGE_READ)
		return cache->source->read(cache->source, address, out, size);
	size_t done = 0;
	while (done < size) {
		size_t offset = (address + done) % PAGE;
		const char *page = find_page(cache, address + done - offset);
		if (!page)
			break;
		size_t part = MIN(size - done, PAGE - offset);
		memcpy((char *)out + done, page + offset, part);
		done += part;
	}
	return done;
}

struct page_cache page_cache_over(const struct memory_reader *source)
{
	return (struct page_cache){ .reader = { .read = cached_read }, .source = source };
}

void page_cache_clear(struct page_cache *cache)
{
	map_deinit(&cache->pages);
	arena_deinit(&cache->arena);
	*cache = page_cache_over(cache->source);
}
