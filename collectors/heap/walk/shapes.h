/* How to size and scan the objects of each type, learnt from method tables as the walk meets them. */
#pragma once

#include "base/vector.h"
#include "heap/layout/protocol.h"
#include "heap/page_cache.h"

#include <pthread.h>

enum { MIN_OBJECT = 24 };

/* Scanners keep copies, two to a cache line. */
struct shape {
	uint64_t method_table;
	/* Where they are, in words from the start of the object or, in an array, of each element. */
	const uint32_t *references;
	uint32_t reference_count;
	uint32_t id; /* its index in `all`; the free object has none */
	uint32_t base_size;
	uint16_t component_size;
	bool is_free : 1, is_array : 1, is_string : 1, finalizable : 1, may_be_collectible : 1;
};

struct shapes {
	pthread_mutex_t lock;
	struct page_cache memory;
	uint64_t string_type;
	struct shape free;
	const struct shape *object_array;
	struct map by_method_table; /* 0 for an address that is none */
	VECTOR(const struct shape *) all;
	struct arena arena;
	bool exhausted; /* out of memory, so some NULL answer was wrong */
};

/* Borrows `memory`. ERROR_UNSUPPORTED if the runtime's best-known types do not read as they should. */
struct error *shapes_init(struct shapes *shapes, const struct memory_reader *memory,
			  const struct layout_runtime *runtime);
/* Accepts the zero value. */
void shapes_deinit(struct shapes *shapes);

/* NULL if no object can have this method table. Thread-safe. */
const struct shape *shapes_find(struct shapes *shapes, uint64_t method_table);
/* Appends the method tables of the types whose id is `first` or more. Thread-safe. */
struct error *shapes_list_from(struct shapes *shapes, size_t first, address_list *out);
