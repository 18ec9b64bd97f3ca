/* The hash map, from one 64-bit number to another. Not thread-safe. The zero value is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
	uint64_t key, value;
	bool used;
};

struct map {
	struct map_entry *entries;
	size_t count, capacity;
};

void map_deinit(struct map *map);
#define _cleanup_map_ __attribute__((cleanup(map_deinit)))

/* The key's value, or NULL. It stays valid until the map next changes. */
uint64_t *map_find(const struct map *map, uint64_t key);
/* Likewise, but adds a missing key with the value 0. NULL when memory runs out. */
uint64_t *map_slot(struct map *map, uint64_t key);
/* False when memory runs out. */
__attribute__((warn_unused_result)) bool map_put(struct map *map, uint64_t key, uint64_t value);
/* False if the key was not there. */
bool map_remove(struct map *map, uint64_t key);

/* Seeded anew in each process, so that foreign keys cannot be chosen to collide. Never store one. */
uint64_t map_hash(const void *bytes, size_t size);

struct map_entry *map_next(const struct map *map, const struct map_entry *previous);
/* In no particular order. Only values may change meanwhile. */
#define map_for_each(entry, map)                                                                             \
	for (struct map_entry * (entry) = map_next(map, NULL); (entry); (entry) = map_next(map, entry))
