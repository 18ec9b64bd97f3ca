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
__attribute__((no_sanitize("thread"))) static inline uint32_t packed_bits_at(const uint8_t *place,
									     size_t shift, unsigned width)
{
	typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned;
	return (uint32_t)(*(const unaligned *)place >> shift & ((UINT64_C(1) << width) - 1));
}

static inline uint32_t packed_get(const struct packed *packed, size_t index)
{
	unsigned width;
	const uint8_t *place = packed_place(packed, index, &width);
	return packed->blocks[index / PACKED_BLOCK].least + packed_bits_at(place, index * width % 8, width);
}

/* A number and the next, which is much quicker than one at a time. */
static inline void packed_get_pair(const struct packed *packed, size_t index, uint32_t *ret,
				   uint32_t *ret_next)
{
	unsigned width;
	const uint8_t *place = packed_place(packed, index, &width);
	uint32_t least = packed->blocks[index / PACKED_BLOCK].least;
	size_t shift = index * width % 8;
	*ret = least + packed_bits_at(place, shift, width);
	*ret_next = __builtin_expect((index + 1) % PACKED_BLOCK && width <= 28, 1)
			    ? least + packed_bits_at(place, shift + width, width)
			    : packed_get(packed, index + 1);
}

static inline void packed_prefetch(const struct packed *packed, size_t index)
{
	__builtin_prefetch(packed_place(packed, index, &(unsigned){ 0 }));
}

/* All of the block that starts at `first`. A last block repeats its last number. */
void packed_get_block(const struct packed *packed, size_t first, uint32_t out[PACKED_BLOCK]);

/* For reading much of a column in order, which is quicker so. Start it with only `packed` set. */
struct packed_reader {
	const struct packed *packed;
	size_t end; /* of the block in `numbers` */
	uint32_t numbers[PACKED_BLOCK];
};

/* No index may be lower than the one before. */
static inline uint32_t packed_read(struct packed_reader *reader, size_t index)
{
	if (__builtin_expect(index >= reader->end, 0)) {
		packed_get_block(reader->packed, index - index % PACKED_BLOCK, reader->numbers);
		reader->end = index - index % PACKED_BLOCK + PACKED_BLOCK;
	}
	return reader->numbers[index % PACKED_BLOCK];
}

/* Fills a column in order. A number can be read once its block is full, or the packer has finished. */
struct packer {
	struct packed packed;
	size_t count;
	uint32_t pending[PACKED_BLOCK];
};

/* Only the part of the room that gets used costs memory. */
struct error *packer_init(struct packer *packer, struct arena *arena, size_t capacity);
/* Packs `pending`, which `count` includes. Only packer_commit() needs to. */
void packer_seal(struct packer *packer);
void packer_finish(struct packer *packer);
/* Afterwards, gives the unused room back. */
void packer_trim(const struct packer *packer, struct arena *arena);

/* To add many numbers at once: write at most packer_room() of them from packer_next() on, and commit those.
 */
static inline size_t packer_room(const struct packer *packer)
{
	return PACKED_BLOCK - packer->count % PACKED_BLOCK;
}

static inline uint32_t *packer_next(struct packer *packer)
{
	return &packer->pending[packer->count % PACKED_BLOCK];
}

/* One or more. */
static inline void packer_commit(struct packer *packer, size_t count)
{
	packer->count += count;
	if (packer->count % PACKED_BLOCK == 0)
		packer_seal(packer);
}

static inline void packer_add(struct packer *packer, uint32_t number)
{
	*packer_next(packer) = number;
	packer_commit(packer, 1);
}

/* Of the blocks that are sealed. */
size_t packer_bytes(const struct packer *packer);
