/*
 * A column of 32-bit numbers in few bits each, of which any one can be read at once. Numbers come in blocks.
 * A block keeps its least, and the others' distances from that in as many bits as the farthest needs.
 */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/arena.h"

enum { PACKED_BLOCK = 128 };

struct packed_block {
	uint32_t least;
	uint32_t width_sum; /* of the blocks before it, which tells where its bits start */
};

struct packed {
	struct packed_block *blocks; /* one more follows the last */
	uint8_t *bits;
};

static inline const uint8_t *packed_place(const struct packed *packed, size_t index, unsigned *ret_width)
{
	const struct packed_block *block = &packed->blocks[index / PACKED_BLOCK];
	*ret_width = block[1].width_sum - block->width_sum;
	return packed->bits + (size_t)block->width_sum * (PACKED_BLOCK / 8) +
	       index % PACKED_BLOCK * *ret_width / 8;
}

/* It loads, and discards, a few bytes of the next block, which a packer may be writing. */
__attribute__((no_sanitize("thread"))) static inline uint32_t packed_get(const struct packed *packed,
									 size_t index)
{
	typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned;
	unsigned width;
	uint64_t word = *(const unaligned *)packed_place(packed, index, &width);
	return packed->blocks[index / PACKED_BLOCK].least +
	       (uint32_t)(word >> index * width % 8 & ((UINT64_C(1) << width) - 1));
}

static inline void packed_prefetch(const struct packed *packed, size_t index)
{
	__builtin_prefetch(packed_place(packed, index, &(unsigned){ 0 }));
}

/* All of the block that starts at `first`. A last block repeats its last number. */
void packed_get_block(const struct packed *packed, size_t first, uint32_t out[PACKED_BLOCK]);

/* Fills a column in order. A number can be read once its block is full, or the packer has finished. */
struct packer {
	struct packed packed;
	size_t count;
	uint32_t pending[PACKED_BLOCK];
};

/* Only the part of the room that gets used costs memory. */
struct error *packer_init(struct packer *packer, struct arena *arena, size_t capacity);
/* Packs `pending`, which `count` includes. */
void packer_seal(struct packer *packer);
void packer_finish(struct packer *packer);
/* Afterwards, gives the unused room back. */
void packer_trim(const struct packer *packer, struct arena *arena);

static inline void packer_add(struct packer *packer, uint32_t number)
{
	packer->pending[packer->count++ % PACKED_BLOCK] = number;
	if (packer->count % PACKED_BLOCK == 0)
		packer_seal(packer);
}

/* Of the blocks that are sealed. */
size_t packer_bytes(const struct packer *packer);
