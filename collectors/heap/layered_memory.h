/*
 * The memory that the runtime keeps its types in. With `copy` that is the running target's, which wipes
 * collectible types as they unload. So those are saved during the pause, and a saved page is read in
 * place of the target's.
 */
#pragma once

#include "base/memory_reader.h"

enum memory_layer { LAYER_SAVED, LAYER_TARGET, LAYER_COUNT };

struct layered_memory {
	struct memory_reader reader;
	int fds[LAYER_COUNT]; /* files whose offsets are addresses; -1 for none */
};

/* With no layers yet. */
struct layered_memory layered_memory_empty(void);
void layered_memory_close(struct layered_memory *memory);

/* Copies the target's pages of a range to the saved layer, up to the first blank one. Returns their bytes. */
uint64_t layered_memory_save(struct layered_memory *memory, uint64_t start, uint64_t end);
/* Makes the saved layer read-only for good, before others get it. */
void layered_memory_seal(struct layered_memory *memory);
