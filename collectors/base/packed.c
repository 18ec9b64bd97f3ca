#include "base/packed.h"

#include "base/util.h"

/* Numbers are read and written as whole words. */
enum { SLACK_BYTES = 16 };

void packed_get_block(const struct packed *packed, size_t first, uint32_t out[PACKED_BLOCK])
{
	unsigned width;
	const uint8_t *bits = packed_place(packed, first, &width);
	uint64_t word, mask = (UINT64_C(1) << width) - 1;
	uint32_t least = packed->blocks[first / PACKED_BLOCK].least;
#pragma GCC unroll 8
	for (size_t i = 0; i < PACKED_BLOCK; i++) {
		memcpy(&word, bits + i * width / 8, sizeof(word));
		out[i] = least + (uint32_t)(word >> i * width % 8 & mask);
	}
}

struct error *packer_init(struct packer *packer, struct arena *arena, size_t capacity)
{
	size_t blocks = capacity / PACKED_BLOCK + 1;
	packer->count = 0;
	/* With that many, a sum of widths still fits. */
	if (capacity > UINT32_MAX)
		return error_new(ERROR_LIMIT, "a column has over four billion numbers");
	TRY_ALLOC(packer->packed.blocks = arena_new(arena, struct packed_block, blocks + 1));
	TRY_ALLOC(packer->packed.bits =
			  arena_new(arena, uint8_t, blocks * sizeof(packer->pending) + SLACK_BYTES));
	return NULL;
}

void packer_seal(struct packer *packer)
{
	const uint32_t *numbers = packer->pending;
	uint32_t least = UINT32_MAX, spread = 0;
	for (size_t i = 0; i < PACKED_BLOCK; i++)
		least = numbers[i] < least ? numbers[i] : least;
	for (size_t i = 0; i < PACKED_BLOCK; i++)
		spread |= numbers[i] - least;
	unsigned width = spread ? 32 - (unsigned)__builtin_clz(spread) : 0;

	struct packed_block *block = &packer->packed.blocks[(packer->count - 1) / PACKED_BLOCK];
	block->least = least;
	block[1].width_sum = block->width_sum + width;
	uint8_t *out = packer->packed.bits + (size_t)block->width_sum * (PACKED_BLOCK / 8);
	/* Narrow numbers go in four at a time, since each step waits for the one before. */
	size_t step = width <= 14 ? 4 : 1;
	uint64_t word = 0;
	for (size_t i = 0, filled = 0; width && i < PACKED_BLOCK; i += step, filled %= 8) {
		uint64_t group = numbers[i] - least;
		if (step > 1)
			group |= (uint64_t)(numbers[i + 1] - least) << width |
				 (uint64_t)(numbers[i + 2] - least) << 2 * width |
				 (uint64_t)(numbers[i + 3] - least) << 3 * width;
		word |= group << filled;
		filled += step * width;
		memcpy(out, &word, sizeof(word));
		out += filled / 8;
		word >>= filled & ~7U;
	}
}

void packer_finish(struct packer *packer)
{
	size_t used = packer->count % PACKED_BLOCK;
	if (!used)
		return;
	for (size_t i = used; i < PACKED_BLOCK; i++)
		packer->pending[i] = packer->pending[used - 1];
	packer_seal(packer);
}

static size_t bits_bytes(const struct packer *packer, size_t blocks)
{
	return (size_t)packer->packed.blocks[blocks].width_sum * (PACKED_BLOCK / 8);
}

void packer_trim(const struct packer *packer, struct arena *arena)
{
	arena_trim(arena, packer->packed.bits,
		   bits_bytes(packer, align_up(packer->count, PACKED_BLOCK) / PACKED_BLOCK) + SLACK_BYTES);
}

size_t packer_bytes(const struct packer *packer)
{
	size_t blocks = packer->count / PACKED_BLOCK;
	return blocks * sizeof(struct packed_block) + bits_bytes(packer, blocks);
}
