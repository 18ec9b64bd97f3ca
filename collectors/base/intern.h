/* Numbers distinct byte strings 0, 1, 2... in order of arrival: names, stacks, composite keys. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

struct interned {
	const void *bytes; /* a copy, aligned for any type and followed by a NUL */
	size_t size;
};

/* The zero value is empty. */
struct intern {
	VECTOR(struct interned) keys;
	struct map by_hash;
	struct arena arena;
};

void intern_deinit(struct intern *set);
#define _cleanup_intern_ __attribute__((cleanup(intern_deinit)))

struct error *intern_add(struct intern *set, const void *bytes, size_t size, uint32_t *ret);
bool intern_find(const struct intern *set, const void *bytes, size_t size, uint32_t *ret);
/* The set's own copy of a string, or NULL when memory runs out. */
const char *intern_string(struct intern *set, const char *text);
