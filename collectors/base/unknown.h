/* Unknown is not zero: a uint64_t figure is UNKNOWN, a real is NAN and a string is NULL. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define UNKNOWN UINT64_MAX

static inline bool is_known(uint64_t figure)
{
	return figure != UNKNOWN;
}

static inline uint64_t known_or(uint64_t figure, uint64_t fallback)
{
	return is_known(figure) ? figure : fallback;
}

/* A sum is unknown if either part is. */
static inline uint64_t known_sum(uint64_t a, uint64_t b)
{
	return is_known(a) && is_known(b) ? a + b : UNKNOWN;
}

/* part / whole, or NAN. */
static inline double known_share(uint64_t part, uint64_t whole)
{
	return is_known(part) && is_known(whole) && whole ? (double)part / (double)whole : NAN;
}
