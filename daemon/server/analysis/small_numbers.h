/* A number for each object, set in any order. Most fit in 16 bits, and the rest cost more only where they
 * lie. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

enum { SMALL_NUMBERS_GROUP = 64 };

struct small_numbers {
	uint16_t *low_bits;
	uint32_t **high_bits; /* for each group, or NULL */
};

/* All are 0. False when memory runs out, here and below. */
static inline bool small_numbers_init(struct small_numbers *numbers, struct arena *arena, size_t count)
{
	return (numbers->low_bits = arena_new(arena, uint16_t, count)) &&
	       (numbers->high_bits = arena_new(arena, uint32_t *, count / SMALL_NUMBERS_GROUP + 1));
}

/* Once for each index, with a number of at most 48 bits. */
static inline bool small_numbers_set(const struct small_numbers *numbers, struct arena *arena, size_t index,
				     uint64_t number)
{
	numbers->low_bits[index] = (uint16_t)number;
	if (__builtin_expect(number <= UINT16_MAX, 1))
		return true;
	uint32_t **group = &numbers->high_bits[index / SMALL_NUMBERS_GROUP];
	if (!*group && !(*group = arena_new(arena, uint32_t, SMALL_NUMBERS_GROUP)))
		return false;
	(*group)[index % SMALL_NUMBERS_GROUP] = (uint32_t)(number >> 16);
	return true;
}

static inline uint64_t small_numbers_get(const struct small_numbers *numbers, size_t index)
{
	const uint32_t *group = numbers->high_bits[index / SMALL_NUMBERS_GROUP];
	return numbers->low_bits[index] | (group ? (uint64_t)group[index % SMALL_NUMBERS_GROUP] << 16 : 0);
}
