/* Memory for data that dies together. Not thread-safe. The zero value is an empty arena. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct arena_block;

struct arena {
	struct arena_block *blocks;
	size_t bytes; /* taken from the system so far */
	size_t limit; /* allocations fail past this many bytes; 0 for no limit */
};

/* Frees everything, and leaves an empty arena with the same limit. */
void arena_deinit(struct arena *arena);
#define _cleanup_arena_ __attribute__((cleanup(arena_deinit)))

/*
 * Zeroed and aligned for any type; NULL only on failure, even for no items. A large block is its
 * own mapping, so it costs only the pages that are touched, and goes back to the system at the end.
 */
void *arena_alloc(struct arena *arena, size_t count, size_t item_size);
#define arena_new(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* Gives back what a large allocation has beyond its first `bytes`. It searches all of the arena's blocks. */
void arena_trim(struct arena *arena, void *allocation, size_t bytes);

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t item_size);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);

/* Moves everything that `from` owns into `arena`. */
void arena_adopt(struct arena *arena, struct arena *from);
