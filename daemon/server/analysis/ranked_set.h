/* A set of small integers, as bits, that can number its members in order. Arrays by that rank stay short. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

struct ranked_set {
	struct ranked_word {
		uint32_t bits, members_before;
	} * words;
	size_t word_count;
};

/* An empty set for numbers below `end`. False when memory runs out. */
static inline bool ranked_set_init(struct ranked_set *set, struct arena *arena, size_t end)
{
	set->word_count = end / 32 + 1;
	return (set->words = arena_new(arena, struct ranked_word, set->word_count));
}

static inline void ranked_set_add(const struct ranked_set *set, uint32_t number)
{
	set->words[number / 32].bits |= UINT32_C(1) << number % 32;
}

static inline bool ranked_set_has(const struct ranked_set *set, uint32_t number)
{
	return set->words[number / 32].bits >> number % 32 & 1;
}

static inline void ranked_set_prefetch(const struct ranked_set *set, uint32_t number)
{
	__builtin_prefetch(&set->words[number / 32]);
}

/* Call it after the last addition. Gives the number of members. */
static inline uint32_t ranked_set_count(const struct ranked_set *set)
{
	uint32_t count = 0;
	for (struct ranked_word *word = set->words; word < set->words + set->word_count; word++) {
		word->members_before = count;
		count += (uint32_t)__builtin_popcount(word->bits);
	}
	return count;
}

/* How many members are below a number. */
static inline uint32_t ranked_set_rank(const struct ranked_set *set, uint32_t number)
{
	struct ranked_word word = set->words[number / 32];
	return word.members_before +
	       (uint32_t)__builtin_popcount(word.bits & ((UINT32_C(1) << number % 32) - 1));
}
