/*
 * Labelled ranges of addresses, apart from each other. They are kept in blocks of address space, so that a
 * change costs only what lies near it. A zeroed map is empty. Every address is below RANGE_MAP_END.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/vector.h"
#include "model/identity.h"

#define RANGE_MAP_END (UINT64_C(1) << 57)
/* A range is split where it crosses a multiple of this. */
#define RANGE_BLOCK_BYTES (UINT64_C(1) << 20)

struct range_list {
	struct labelled_range *items;
	size_t count, capacity;
};

/* Appends a range, or lengthens the last one if this continues both its addresses and its labels. */
struct error *range_list_append(struct range_list *list, struct labelled_range range);
void range_list_deinit(struct range_list *list);

struct range_block {
	uint64_t base;
	struct range_list ranges;
};

struct range_map {
	VECTOR(struct range_block) blocks; /* by base */
	size_t count;
};

void range_map_deinit(struct range_map *map);

/* These two take ranges in order of address. After a failure the map is valid, but partly changed. */
struct error *range_map_set(struct range_map *map, const struct labelled_range *ranges, size_t count);
struct error *range_map_erase(struct range_map *map, const struct labelled_range *ranges, size_t count);

/*
 * Appends to `list` whatever lies in the `length` bytes at `address`, as if that had moved to `destination`.
 */
struct error *range_map_copy(const struct range_map *map, uint64_t address, uint64_t length,
			     uint64_t destination, struct range_list *list);

bool range_map_overlaps(const struct range_map *map, uint64_t address, uint64_t length);
