#include "base/packed.h"

#include "base/util.h"

/* Numbers are read and written as whole words. */
enum { SLACK_BYTES = 16 };

/* Shifts by a constant are much the quicker, so each width gets a copy of the inner loops. */
#define FOUR_WIDTHS(step, from) step((from) + 1) step((from) + 2) step((from) + 3) step((from) + 4)
#define SIXTEEN_WIDTHS(step, from)                                                                           \
	FOUR_WIDTHS(step, from)                                                                              \
	FOUR_WIDTHS(step, (from) + 4) FOUR_WIDTHS(step, (from) + 8) FOUR_WIDTHS(step, (from) + 12)
#define EVERY_WIDTH(step) step(0) SIXTEEN_WIDTHS(step, 0) SIXTEEN_WIDTHS(step, 16)

/* Eight numbers fill whole bytes. */
static inline __attribute__((always_inline)) void unpack(const uint8_t *restrict bits, unsigned width,
							 uint32_t least, uint32_t *restrict out)
{
	for (size_t first = 0; first < PACKED_BLOCK; first += 8, bits += width) {
#pragma GCC unroll 8
		for (size_t i = 0; i < 8; i++)
			out[first + i] = least + packed_bits_at(bits + i * width / 8, i * width % 8, width);
	}
}

static inline __attribute__((always_inline)) void pack(const uint32_t *restrict distances, unsigned width,
						       uint8_t *restrict out)
{
	for (size_t first = 0; width && first < PACKED_BLOCK; first += 8) {
		uint64_t word = 0;
		unsigned filled = 0;
#pragma GCC unroll 8
		for (size_t i = 0; i < 8; i++, filled += width) {
			if (filled + width > 64) {
				memcpy(out, &word, sizeof(word));
				out += filled / 8;
				word = filled < 64 ? word >> (filled & ~7U) : 0;
				filled %= 8;
			}
			word |= (uint64_t)distances[first + i] << filled;
		}
		memcpy(out, &word, sizeof(word));
		out += filled / 8;
	}
}

void packed_get_block(const struct packed *packed, size_t first, uint32_t out[PACKED_BLOCK])
{
	unsigned width;
	const uint8_t *bits = packed_place(packed, first, &width);
	uint32_t least = packed->blocks[first / PACKED_BLOCK].least;
#define UNPACK(width)                                                                                        \
	case width:                                                                                          \
		unpack(bits, width, least, out);                                                             \
		break;
	switch (width) {
		EVERY_WIDTH(UNPACK)
	default:
		__builtin_unreachable();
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
	uint32_t least = UINT32_MAX, spread = 0, distances[PACKED_BLOCK];
	for (size_t i = 0; i < PACKED_BLOCK; i++)
		least = numbers[i] < least ? numbers[i] : least;
	for (size_t i = 0; i < PACKED_BLOCK; i++)
		spread |= distances[i] = numbers[i] - least;
	unsigned width = spread ? 32 - (unsigned)__builtin_clz(spread) : 0;

	struct packed_block *block = &packer->packed.blocks[(packer->count - 1) / PACKED_BLOCK];
	block->least = least;
	block[1].width_sum = block->width_sum + width;
	uint8_t *out = packer->packed.bits + (size_t)block->width_sum * (PACKED_BLOCK / 8);
#define PACK(width)                                                                                          \
	case width:                                                                                          \
		pack(distances, width, out);                                                                 \
		break;
	switch (width) {
		EVERY_WIDTH(PACK)
	default:
		__builtin_unreachable();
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
