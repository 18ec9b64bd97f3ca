/* A view of the heap that slides along one segment. A failed read is remembered, and reads as zeros. */
#pragma once

#include "base/memory_reader.h"

#include <stdbool.h>
#include <string.h>

enum { WINDOW_BYTES = 128 << 10, WINDOW_MAX_SPAN = 4096 };

struct window {
	uint64_t start, size;
	const char *bytes;
	const struct memory_reader *memory;
	uint64_t limit; /* nothing past this is read */
	uint64_t failed_at;
	char buffer[WINDOW_BYTES];
};

void window_move(struct window *window, uint64_t address, size_t size);

/* The `size` bytes at `address`, at most WINDOW_MAX_SPAN. Valid until the next call. */
static inline const char *window_span(struct window *window, uint64_t address, size_t size)
{
	if (__builtin_expect(address < window->start || address - window->start + size > window->size, 0))
		window_move(window, address, size);
	return window->bytes + (address - window->start);
}

static inline uint64_t load_word(const char *bytes)
{
	uint64_t word;
	memcpy(&word, bytes, sizeof(word));
	return word;
}

static inline uint64_t window_word(struct window *window, uint64_t address)
{
	return load_word(window_span(window, address, sizeof(uint64_t)));
}
