#include "base/map.h"

#include <stdlib.h>
#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t seed;

/* Before main, since a confined process may not ask for random bytes later. */
static __attribute__((constructor)) void choose_seed(void)
{
	if (getrandom(&seed, sizeof(seed), GRND_NONBLOCK) != sizeof(seed))
		seed = (uintptr_t)&seed;
}

uint64_t map_hash(const void *bytes, size_t size)
{
	return XXH3_64bits_withSeed(bytes, size, seed);
}

void map_deinit(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}

static size_t home_of(const struct map *map, uint64_t key)
{
	return XXH3_64bits_withSeed(&key, sizeof(key), seed) & (map->capacity - 1);
}

/* The key's entry, or the empty one where it belongs. */
static struct map_entry *probe(const struct map *map, uint64_t key)
{
	size_t i = home_of(map, key);
	while (map->entries[i].used && map->entries[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return &map->entries[i];
}

static bool grow(struct map *map)
{
	struct map larger = { .count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16 };
	larger.entries = calloc(larger.capacity, sizeof(*larger.entries));
	if (!larger.entries)
		return false;
	map_for_each(entry, map)
		*probe(&larger, entry->key) = *entry;
	free(map->entries);
	*map = larger;
	return true;
}

uint64_t *map_find(const struct map *map, uint64_t key)
{
	struct map_entry *entry = map->count ? probe(map, key) : NULL;
	return entry && entry->used ? &entry->value : NULL;
}

uint64_t *map_slot(struct map *map, uint64_t key)
{
	uint64_t *value = map_find(map, key);
	if (value)
		return value;
	if (map->count >= map->capacity / 4 * 3 && !grow(map))
		return NULL;
	struct map_entry *entry = probe(map, key);
	*entry = (struct map_entry){ .key = key, .used = true };
	map->count++;
	return &entry->value;
}

bool map_put(struct map *map, uint64_t key, uint64_t value)
{
	uint64_t *slot = map_slot(map, key);
	if (slot)
		*slot = value;
	return slot != NULL;
}

bool map_remove(struct map *map, uint64_t key)
{
	if (!map_find(map, key))
		return false;
	size_t mask = map->capacity - 1, hole = (size_t)(probe(map, key) - map->entries);
	/* Pull back each later entry that the hole would cut off from its home. */
	for (size_t i = (hole + 1) & mask; map->entries[i].used; i = (i + 1) & mask) {
		if (((i - home_of(map, map->entries[i].key)) & mask) >= ((i - hole) & mask)) {
			map->entries[hole] = map->entries[i];
			hole = i;
		}
	}
	map->entries[hole].used = false;
	map->count--;
	return true;
}

struct map_entry *map_next(const struct map *map, const struct map_entry *previous)
{
	for (size_t i = previous ? (size_t)(previous - map->entries) + 1 : 0; i < map->capacity; i++)
		if (map->entries[i].used)
			return &map->entries[i];
	return NULL;
}
